"""The figures, tables and sentences of a hardware study."""

from qstudy.report import CIRCUITS, COMPARED, Section, Settings, listed_in

COLLECTED: list[str] = ["runs.csv", "predictions.csv", "classes.csv", "outputs.csv", "jobs.csv"]

_CAPTIONS = {
    "device_accuracy": "Accuracy on the sampled test rows, in the exact simulation and on the "
    "device, with exact 95 % intervals. Depth is after transpiling.",
    "device_error": "The RMSE on the sampled test rows, in the exact simulation and on the device. "
    "Depth is after transpiling.",
    "measured_outputs": "Every measured output against its exact value, with the fitted line "
    "and, dotted, equality.",
}


def _shown(*names: str) -> dict[str, str]:
    return {name: _CAPTIONS[name] for name in names}


def sections(settings: Settings) -> list[Section]:
    has_classes = settings.get("task") != "regress"
    scores = _shown("device_accuracy" if has_classes else "device_error")
    found = [
        Section("device", "On the device", scores, ["hardware"]),
        Section("outputs", "Measured outputs", _shown("measured_outputs"), ["fits"]),
    ]
    if has_classes:
        found.append(Section("classes", "Disagreements", {}, ["agreement_by_class"], True))
    return [*found, Section("jobs", "Jobs", {}, ["jobs"], is_folded=True), CIRCUITS]


figures, tables = listed_in(sections)


def data_files(settings: Settings) -> list[str]:
    return ["settings.json", *COLLECTED, *COMPARED, "audit.json", "fits.csv"]

"""The figures, tables and sentences of a hardware study."""

from qstudy.report import Settings

COLLECTED: list[str] = ["runs.csv", "predictions.csv", "classes.csv", "outputs.csv", "jobs.csv"]

_CAPTIONS = {
    "device_accuracy": "Accuracy on the sampled rows, with exact 95 % intervals, and the "
    "difference. Depth is after transpiling.",
    "measured_outputs": "Every measured output against its exact value, with the fitted line "
    "and, dotted, equality.",
}


def figures(settings: Settings) -> dict[str, str]:
    names = _CAPTIONS
    return {name: _CAPTIONS[name] for name in names}


def tables(settings: Settings) -> list[str]:
    return ["hardware", "agreement_by_class", "fits", "jobs", "audit"]


def data_files(settings: Settings) -> list[str]:
    return ["settings.json", *COLLECTED, "summary.csv", "comparisons.csv", "audit.json", "fits.csv"]

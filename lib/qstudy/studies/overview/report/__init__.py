"""The figures, table and sentences of an overview, which reads other studies."""

from qstudy.report import Section, Settings, listed_in

COLLECTED: list[str] = []

_CAPTIONS = {
    "accuracy_bars": "The mean test score in each study, with its 95 % interval.",
    "first_learning_curves": "Learning curves with the first seed of the first study.",
    "variance_and_accuracy": "The mean test score in the first study, with its 95 % interval, "
    "against the gradient variance of the summed outputs.",
    "variance_scans": "Variance of the gradient of the summed outputs, against each size that"
    " is scanned, with 95 % bootstrap intervals.",
}


def _shown(*names: str) -> dict[str, str]:
    return {name: _CAPTIONS[name] for name in names}


def sections(settings: Settings) -> list[Section]:
    found = [Section("scores", "Scores", _shown("accuracy_bars"), ["overview"])]
    if settings["study"]["trainability"]:
        shown = _shown("variance_and_accuracy", "variance_scans")
        found.append(Section("variance", "Gradient variance", shown))
    return [
        *found,
        Section("training", "Training", _shown("first_learning_curves"), is_folded=True),
    ]


figures, tables = listed_in(sections)


def data_files(settings: Settings) -> list[str]:
    return ["settings.json"]

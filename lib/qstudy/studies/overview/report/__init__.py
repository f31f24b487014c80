"""The figures, table and sentences of an overview, which reads other studies."""

from qstudy.report import Settings

COLLECTED: list[str] = []

_CAPTIONS = {
    "accuracy_bars": "Mean test accuracy in each study, with the standard deviation over seeds.",
    "first_learning_curves": "Learning curves with the first seed of the first study.",
    "variance_and_accuracy": "Mean test accuracy in the first study, with the sample standard "
    "deviation over seeds, against the gradient variance of the summed "
    "outputs.",
    "variance_scans": "Variance of the gradient of the summed outputs, against each size that"
    " is scanned, with 95 % bootstrap intervals.",
}


def figures(settings: Settings) -> dict[str, str]:
    names = ["accuracy_bars", "first_learning_curves"]
    if settings["study"]["trainability"]:
        names += ["variance_and_accuracy", "variance_scans"]
    return {name: _CAPTIONS[name] for name in names}


def tables(settings: Settings) -> list[str]:
    return ["overview"]


def data_files(settings: Settings) -> list[str]:
    return ["settings.json"]

"""The figures, tables and sentences of a classify study."""

from qstudy.config.choices import listed
from qstudy.config.models import FITTED
from qstudy.report import Settings

COLLECTED: list[str] = [
    "runs.csv",
    "history.csv",
    "predictions.csv",
    "classes.csv",
    "tuning.csv",
    "draws.parquet",
]
KINDS = ("classify", "regress")

_CAPTIONS = {
    "accuracy": "Test accuracy: the mean with its 95 % interval, and a small dot for "
    "each seed. Controls are grey.",
    "learning_curves": "Learning curves, a line for each seed. A line ends where its run stopped.",
    "confusion": "Test rows by true and predicted class, as a percentage of each true "
    "class, over all seeds. In a sweep, each model is at its setting of "
    "best validation accuracy.",
}


def figures(settings: Settings) -> dict[str, str]:
    models = settings["study"]["models"]
    has_epochs = any(name in settings["circuits"] or name not in FITTED for name in models)
    names = ["accuracy", *(["learning_curves"] if has_epochs else []), "confusion"]
    return {name: _CAPTIONS[name] for name in names}


def tables(settings: Settings) -> list[str]:
    study = settings["study"]
    has_cnn = "cnn" in study["models"]
    shown = {
        "accuracy": True,
        "changes": listed(study["features"]),
        "controls": any(settings["controls"].values()),
        "differences": True,
        "choices": listed(study["training"]) or (has_cnn and listed(study["pretraining"])),
        "entanglement": True,
        "audit": True,
    }
    return [name for name, is_shown in shown.items() if is_shown]


def data_files(settings: Settings) -> list[str]:
    files = [
        "settings.json",
        *COLLECTED,
        "summary.csv",
        "comparisons.csv",
        "mcnemar.csv",
        "audit.json",
    ]
    return [*files, "changes.csv"] if listed(settings["study"]["features"]) else files

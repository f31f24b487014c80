"""The report of a classify or a regress study.

To add to it, put a module with `FIGURES`, `TABLES` or `SENTENCES` in this folder, and name them in
`sections`. The Snakefile imports this file, so it imports nothing heavy.
"""

from itertools import combinations

from qstudy.config.choices import listed
from qstudy.report import CIRCUITS, COMPARED, Section, Settings, listed_in

KINDS = ("classify", "regress")
COLLECTED = [
    *("runs.csv", "details.csv", "history.csv", "predictions.csv", "classes.csv", "tuning.csv"),
    "draws.parquet",
]
MOST_STEPS = 300  # of a forecast, past which its lines would merge

_SCORES = (
    "Each model's mean score on the test rows, with its 95 % interval, and a small dot for each "
    "seed and fold. Controls are grey."
)
_RANKS = "Each model's mean rank, with a small dot for each data set. Controls are grey."
_FEATURES = "The mean test score against the number of features, for each kind of data set."
_SIZES = "The mean test score against the number of training rows, with 95 % intervals."
_CONFUSION = (
    "Counts of test rows by true and predicted class, summed over seeds and folds. The shade is "
    "the share of the true class."
)
_ROC = (
    "ROC curves, averaged over seeds and folds, with their areas in brackets. Past two classes, "
    "each curve is the mean over each class against the rest."
)
_PREDICTIONS = "Predicted against true values, for the first seed's test rows. Dotted: equality."
_FORECAST = (
    "The test rows in the order of time: the true values, the first seed's predictions by the best "
    "of the listed models, and the last value before each."
)
_CONDITIONS = (
    "The mean test score under simulated noise or shots, with 95 % intervals. The grey line is the "
    "best classical model, if there is one."
)
_SPECTRA = (
    "The eigenvalues of each kernel's Gram matrix as shares of its trace, averaged over seeds and "
    "folds. A kernel with a flat spectrum finds all rows equally unlike, and cannot generalise."
)
_EPOCHS = "Training by epoch, with a line for each run. A line ends where its run stopped."


def _is_swept(values: object) -> bool:
    return isinstance(values, list) and len(values) > 1


def feature_counts(settings: Settings) -> dict[str, int]:
    """Of the data sets that are generated with a given number of features."""
    counts = {name: own.get("features") for name, own in settings.get("datasets", {}).items()}
    return {name: count for name, count in counts.items() if isinstance(count, int)}


def _has_epochs(settings: Settings) -> bool:
    kinds = settings.get("model_kinds", {})  # which results of 0.3.0 lack
    return any(kinds.get(name, {}).get("has_epochs", True) for name in settings["study"]["models"])


def _has_listed_pair(settings: Settings) -> bool:
    """Whether two of the study's models are compared, with neither as a control of the other."""
    controls = settings["controls"]
    return any(
        a not in controls.get(b, ()) and b not in controls.get(a, ())
        for a, b in combinations(settings["study"]["models"], 2)
    )


def _has_several(settings: Settings, key: str) -> bool:
    names = settings["study"].get(key) or []
    return len(names) > 1 or any(name in settings["curves"] for name in names)


def _conditions(settings: Settings) -> Section:
    figures = {"condition_curves": _CONDITIONS} if settings["curves"] else {}
    tables = []
    if _has_several(settings, "train_under") and settings["study"].get("test_under"):
        tables.append("training_effects")
    if len(settings["conditions"]) > 1:
        tables.append("conditions")
    if _has_several(settings, "test_under"):
        tables.append("testing_effects")
    return Section("conditions", "Noise and shots", figures, tables)


def sections(settings: Settings) -> list[Section]:
    study, has_datasets = settings["study"], _is_swept(settings["study"]["dataset"])
    is_regression, found = study["kind"] == "regress", []
    if has_datasets:
        figures = {"ranks": _RANKS}
        if len(set(feature_counts(settings).values())) > 1:
            figures["score_by_features"] = _FEATURES
        has_pair = _has_listed_pair(settings) or any(settings["controls"].values())
        tables = ["ranks", "rank_differences"] if has_pair else ["ranks"]
        found.append(Section("ranks", "Across data sets", figures, tables))
    name = "scores" if is_regression else "accuracy"
    found.append(Section("scores", "Scores", {name: _SCORES}, [], has_datasets))
    if settings.get("conditions"):
        found.append(_conditions(settings))
    if any(settings["controls"].values()):
        found.append(Section("controls", "What the controls show", {}, ["controls"], has_datasets))
    tables = [name, "differences"] if _has_listed_pair(settings) else [name]
    found.append(Section("differences", "Tables of scores", {}, tables, has_datasets))
    if _is_swept(study["split"]["limits"]["train"]):
        found.append(Section("sizes", "Training size", {"training_sizes": _SIZES}))
    if listed(study["features"]):
        found.append(Section("changes", "Changes to the features", tables=["changes"]))
    if has_datasets:
        found.append(Section("classes", "Classes", is_folded=True))
    elif is_regression:
        figures = {"forecast": _FORECAST} if settings["dataset"].get("time") is not None else {}
        found.append(Section("predictions", "Predictions", figures | {"predictions": _PREDICTIONS}))
    else:
        found.append(
            Section("classes", "Classes", {"confusion": _CONFUSION, "roc": _ROC}, ["classes"])
        )
    if any(own["kind"] == "kernel" for own in settings.get("model_kinds", {}).values()):
        found.append(
            Section("kernels", "Kernels", {"spectra": _SPECTRA}, ["kernels"], has_datasets)
        )
    curves = {"learning_curves": _EPOCHS} if _has_epochs(settings) else {}
    tables = ["choices", "entanglement"] if settings["circuits"] else ["choices"]
    found.append(Section("training", "Training", curves, tables, True))
    if any(own["kind"] == "circuit" for own in settings.get("model_kinds", {}).values()):
        is_folded = not settings.get("conditions")
        found.append(Section("device_cost", "The cost on a device", {}, ["device_cost"], is_folded))
    return [*found, CIRCUITS] if settings["circuits"] else found


figures, tables = listed_in(sections)


def data_files(settings: Settings) -> list[str]:
    files = ["settings.json", *COLLECTED, *COMPARED, "audit.json"]
    if settings["study"]["kind"] == "classify":
        files.append("mcnemar.csv")
    if listed(settings["study"]["features"]):
        files.append("changes.csv")
    return files

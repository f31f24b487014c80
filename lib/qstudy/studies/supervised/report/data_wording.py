"""How a report describes a study's data and features."""

from collections.abc import Sequence
from pathlib import PurePath

from qstudy.config.choices import Choices, candidates
from qstudy.config.datasets import parse_dataset
from qstudy.config.splits import Features
from qstudy.core.wording import listing
from qstudy.report import Record, Settings

_REDUCERS = {"pca": "reduced by PCA", "manifold": "reduced by quantum manifold learning"}


def data_sentences(settings: Settings) -> str:
    """Each source and each encoder, once."""
    given = settings.get("datasets", {}).values() or [settings["dataset"]]
    sources = "; ".join(dict.fromkeys(map(_source, given))).rstrip(".")
    steps = dict.fromkeys([*map(_eeg_sentence, given), *map(_encoder_sentence, given)])
    return " ".join([f"Data: {sources}.", *filter(None, steps)])


def _source(dataset: Settings) -> str:
    if "path" in dataset:  # parsing would look for the file
        return dataset["credit"] or PurePath(dataset["path"]).name
    credit = parse_dataset(dataset).credit
    if dataset.get("checksums"):  # which may be of a sample
        return f"{credit.rstrip('.')}, from a copy that was not checked against the official file"
    return credit


def _eeg_sentence(dataset: Settings) -> str:
    if dataset["kind"] != "eeg":
        return ""
    band = dataset.get("band")
    kept = f"kept {band[0]:g} to {band[1]:g} Hz" if band else "were not filtered"
    return (
        f"The trials of {len(dataset['subjects'])} subjects were resampled to "
        f"{dataset['rate']:g} samples a second, and {kept}."
    )


def _encoder_sentence(dataset: Settings) -> str:
    is_table = dataset["kind"] == "table"
    if not dataset.get("encoder") or (is_table and dataset["text"] is None):
        return ""
    precision = "bfloat16, where the hardware had it" if dataset["bfloat16"] else "float32"
    encoder = f"the frozen {dataset['encoder']}, computed in {precision}"
    if "max_tokens" not in dataset:
        return f"Each image became its pooled vector in {encoder}."
    sentence = (
        f"Each text, cut at {dataset['max_tokens']} tokens, became the first token's last-layer "
        f"vector in {encoder}."
    )
    if not is_table:
        sentence += " A text that recurs in a later part of the split was dropped from the earlier."
    return sentence


def feature_sentence(choices: Choices, runs: Sequence[Record]) -> str:
    first, *_ = every = candidates(Features, choices)
    steps = {True: ["standardised"], False: [], None: ["standardised unless they were pixels"]}[
        first.standardise
    ]
    # The reducer is decided from the data, so the records know it best.
    reducers = {run["features"]["reducer"] for run in runs if "reducer" in run.get("features", {})}
    for reducer in sorted(_REDUCERS.keys() & (reducers or {first.reducer or "pca"})):
        steps.append(_REDUCERS[reducer])
        if shares := [
            100 * run["explained_variance"] for run in runs if "explained_variance" in run
        ]:
            span = " to ".join(dict.fromkeys(f"{end:.1f}" for end in (min(shares), max(shares))))
            steps[-1] += f" ({span} % of the variance)"
        if "none" in reducers:
            steps[-1] += " where they outnumbered the inputs"
    if any(features.whiten for features in every):
        steps.append("whitened" if all(own.whiten for own in every) else "whitened or not")
    scalings = {
        "minmax": f"scaled to ±{first.max_angle:.3g}{'' if first.clip else ' without clipping'}",
        "sigmoid": "mapped by π sigmoid(x)",
        "none": "used as angles unscaled",
    }
    steps.append(" or ".join(dict.fromkeys(scalings[features.scaling] for features in every)))
    rows = "training rows before their limit" if first.fit_on == "all" else "training rows"
    return f"Columns were {listing(steps)}, with all of that fitted on the {rows}."

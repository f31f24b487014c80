"""How a report describes a study's data and features."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from qstudy.config.choices import Choices, candidates
from qstudy.config.datasets import parse_dataset
from qstudy.config.generated import Generated
from qstudy.config.splits import Features
from qstudy.core.wording import counted, listing
from qstudy.report import Record, Settings

_REDUCERS = {"pca": "reduced by PCA", "manifold": "reduced by quantum manifold learning"}


def data_sentences(settings: Settings) -> str:
    """Each source and each encoder, once."""
    given = settings.get("datasets", {}).values() or [settings["dataset"]]
    parsed = [parse_dataset(own) for own in given if "path" not in own]
    drawn = _generated([own for own in parsed if isinstance(own, Generated)])
    sources = "; ".join(dict.fromkeys([*filter(None, map(_source, given)), *drawn])).rstrip(".")
    steps = dict.fromkeys([*map(_eeg_sentence, given), *map(_encoder_sentence, given)])
    return " ".join([f"Data: {sources}.", *filter(None, steps)])


def _source(dataset: Settings) -> str:
    if "path" in dataset:  # parsing would look for the file
        return dataset["credit"] or PurePath(dataset["path"]).name
    if isinstance(parsed := parse_dataset(dataset), Generated):  # these share one credit
        return ""
    credit = parsed.credit
    if dataset.get("checksums"):  # which may be of a sample
        return f"{credit.rstrip('.')}, from a copy that was not checked against the official file"
    return credit


def _generated(datasets: Sequence[Generated]) -> Iterable[str]:
    """Each credit once, behind the sets that it covers."""
    credits: dict[str, dict[str, list[Generated]]] = defaultdict(lambda: defaultdict(list))
    for dataset in datasets:
        credits[dataset.credit.partition("), ")[2]][dataset.kind].append(dataset)
    for credit, kinds in credits.items():
        names = (f"{kind.replace('_', ' ')} ({_parameters(own)})" for kind, own in kinds.items())
        yield f"{listing(names)}, {credit}"


def _parameters(datasets: Sequence[Generated]) -> str:
    """Those that differ from set to set are listed in the order of the sets."""
    shared, varied = [], []
    for key in datasets[0].parameters:
        values = [f"{dataset.parameters[key]:g}" for dataset in datasets]
        if len(set(values)) == 1:
            shared.append(f"{key} {values[0]}")
        else:
            varied.append(f"{key} {listing(values)}")
    return "; ".join(filter(None, [*varied, ", ".join(shared)]))


def target_sentences(settings: Settings) -> Iterable[str]:
    """What was predicted from a user's table and, in a series, from what."""
    dataset = settings.get("dataset") or {}
    if settings.get("datasets") or dataset.get("kind") != "table":
        return
    yield f"The models predicted the column {dataset['label']!r}."
    if not (lags := dataset.get("lags")):
        return
    yield (f"Each prediction was one step ahead, from the true {counted(lags, 'value')} before it.")
    if known := dataset.get("known_ahead"):
        names = listing(repr(name) for name in known)
        yield f"Of the row to be predicted it saw only {names}, taken as known in advance."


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
        counts = {
            own["count"]
            for run in runs
            if (own := run.get("features", {})).get("reducer") == reducer and "count" in own
        }
        if len(counts) > 1:
            steps[-1] += f" to between {min(counts)} and {max(counts)} features"
        elif counts:
            steps[-1] += f" to {counted(min(counts), 'feature')}"
        if shares := [
            100 * run["explained_variance"] for run in runs if "explained_variance" in run
        ]:
            span = " to ".join(dict.fromkeys(f"{end:.1f}" for end in (min(shares), max(shares))))
            steps[-1] += f" ({span} % of the variance)"
        if "none" in reducers:
            steps[-1] += " where they outnumbered the inputs"
    if any(features.whiten for features in every):
        steps.append("whitened" if all(own.whiten for own in every) else "whitened or not")
    angle = {math.pi / 2: "π/2", math.pi: "π"}.get(first.max_angle, f"{first.max_angle:.3g}")
    scalings = {
        "minmax": f"scaled to ±{angle} {'with' if first.clip else 'without'} clipping",
        "sigmoid": "mapped by π sigmoid(x)",
        "none": "used as angles unscaled",
    }
    steps.append(" or ".join(dict.fromkeys(scalings[features.scaling] for features in every)))
    rows = "training rows before their limit" if first.fit_on == "all" else "training rows"
    return f"Columns were {listing(steps)}, with all of that fitted on the {rows}."

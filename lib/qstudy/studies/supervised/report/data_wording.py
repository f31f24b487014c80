"""How a report describes a study's data and features."""

from collections.abc import Mapping, Sequence
from typing import Any

from qstudy.config.choices import Choices, candidates
from qstudy.config.splits import Features


def data_sentence(dataset: Any) -> str:
    return f"Data: {dataset.credit or dataset.path.name}."


def feature_sentence(choices: Choices, dataset: Any, runs: Sequence[Mapping[str, Any]]) -> str:
    first, *_ = every = candidates(Features, choices)
    scalings = {
        "minmax": f"scaled to ±{first.max_angle:.3g}",
        "sigmoid": "mapped by π sigmoid(x)",
        "none": "used as angles unscaled",
    }
    scaled = " or ".join(dict.fromkeys(scalings[features.scaling] for features in every))
    whitenings = {features.whiten for features in every}
    whitened = ", whitened" * (True in whitenings) + " or not," * (len(whitenings) > 1)
    shares = sorted(100 * run["explained_variance"] for run in runs if "explained_variance" in run)
    span = " to ".join(dict.fromkeys(f"{share:.1f}" for share in shares[:1] + shares[-1:]))
    reducer = "PCA" if first.reducer == "pca" else "quantum manifold learning"
    embedded = (
        f"Each text, cut at {dataset.max_tokens} tokens, became the first token's last-layer "
        f"vector in the frozen {dataset.encoder}, computed in "
        f"{'bfloat16' if dataset.bfloat16 else 'float32'}. "
        + "A text that recurs in a later part of the split was dropped from the earlier one. "
        * (dataset.kind != "table")
        if dataset.form == "texts"
        else ""
    )
    return (
        f"{embedded}Columns were {'standardised, ' * bool(first.standardise)}reduced by {reducer}"
        + f" ({span} % of the variance)" * bool(shares)
        + f"{whitened} and {scaled}, all fitted on the training rows"
        + f"{' before their limit' * (first.fit_on == 'all')}."
    )

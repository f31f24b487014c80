"""The sentences of a manifold study's report."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from qstudy.config.manifold import OURS, Manifold
from qstudy.core.wording import listing
from qstudy.report import Record
from qstudy.report.collecting import stacked
from qstudy.report.designs import Design
from qstudy.report.results import Results, at
from qstudy.report.tables import Scale, between, digits_for
from qstudy.studies.manifold.report.tabulating import score_means

_CAVEAT = (
    "The quantum methods are classical simulations of wave packets. Times are from single runs "
    "beside other jobs, and include compiling; they are a rough guide."
)
_SCORES = [
    Scale("distance_error", "mean distance error", 2, is_share=True, sign=-1),
    Scale("procrustes_disparity", "disparity from the true shape", sign=-1),
    Scale("trustworthiness", "trustworthiness", 4),
]


class Clouds(Design):
    is_paired = True  # a seed draws one cloud for all methods

    def bounds(self, metric: str) -> tuple[float, float]:
        return 0, 1 if metric in ("trustworthiness", "procrustes_disparity") else np.inf


def _rankings(means: pd.DataFrame) -> Iterator[tuple[Scale, pd.Series]]:
    """Of one cloud, for each score that it has, with the best method first."""
    for scale in _SCORES:
        if scale.metric in means and len(values := means.droplevel(0)[scale.metric].dropna()):
            digits = max(scale.digits, min(8, digits_for(scale.factor * values.nsmallest(1), 2)))
            yield scale._replace(digits=digits), values.sort_values(ascending=scale.sign < 0)


def _verdict(results: Results, dataset: str, scale: Scale, values: pd.Series) -> str:
    labels, tests = results.labels, at(results.comparisons, dataset=dataset, metric=scale.metric)
    best, value = values.index[0], scale.text(values.iloc[0])
    if len(values) == 1:
        return f"{labels[best]} has a {scale.name} of {value}."
    name = labels[best] if best in results.listed else f"{labels[best]}, a control,"
    sentence = f"{name} has the best {scale.name}: {value}."
    others = [other for other in values.index[1:] if between(tests, best, other)]
    # If a peer wins, the reader wants to know how far behind ours is.
    for other in sorted(others, key=lambda other: best in OURS or other not in OURS)[:1]:
        test = between(tests, best, other)
        sentence += (
            f" {labels[other]} has {scale.text(values[other])}: "
            f"{scale.gap(abs(test.difference))} behind, {scale.sureness(test)}."
        )
    return sentence


def headline(results: Results) -> str:
    found = []
    for dataset, means in list(score_means(results).groupby("dataset", sort=False))[:3]:
        if ranking := next(_rankings(means), None):
            found.append(f"On {dataset}, {_verdict(results, dataset, *ranking)}")
        else:
            found.append(f"On {dataset} the true distances are unknown, so they have no score.")
    return " ".join(found)


def findings(results: Results) -> list[str]:
    found, notes, labels = [], results.table("notes"), results.labels
    for dataset, means in score_means(results).groupby("dataset", sort=False):
        lines = [_verdict(results, dataset, *ranking) for ranking in _rankings(means)]
        first, *_ = (seconds := means.droplevel(0)["seconds"]).index
        if len(faster := seconds.index[seconds < seconds[first]]):
            lines.append(f"Faster than {labels[first]}: {listing(faster.map(labels))}.")
        remarks = at(notes, dataset=dataset)
        for note, methods in remarks.groupby("note", sort=False)["model"].unique().items():
            lines.append(f"{note} ({listing(labels[method] for method in methods)})")
        found.append("\n".join([f"On {dataset}:", *lines]))
    return found


def methods(results: Results, runs: Sequence[Record]) -> list[str]:
    study = Manifold(**results.study)
    layout = (
        "classical scaling of those distances" if study.layout == "distances" else "a graph layout"
    )
    described = {
        "quantum": "is qstudy's variant of the method of Kumar and Sarovar (arXiv:2212.00682): "
        "distances are the lengths of wave packets' tracks, joined by shortest paths, and the "
        f"embedding is {layout}.",
        "published": "is the method of Kumar and Sarovar, with the parameters under Provenance; "
        "shortest paths over its arrival times fill in the pairs that no packet joined.",
        "dijkstra": "takes shortest paths over the nearest neighbours. It tried several numbers of "
        "them, and kept the one that scored best, which favours it.",
        "isomap": f"had {study.neighbours} neighbours.",
        "laplacian": f"had {study.neighbours} neighbours.",
    }
    sentences = [
        f"Seeds: {', '.join(map(str, study.seeds))}.",
        *(
            f"{label} {described[name]}"
            for name, label in results.labels.items()
            if name in described
        ),
        "Any other peer kept its library's defaults.",
        "Distance errors, where the truth is known, are from up to 200 random points to all "
        "others. Trustworthiness is at 10 neighbours, on up to 3,000 points.",
        "Tests are paired by seed, which draws a generated cloud, and are Holm-corrected.",
    ]
    return [" ".join(sentences), _CAVEAT]


DESIGN, HEADLINE, METHODS = Clouds, headline, methods
SENTENCES = {"scores": findings}
GATHER = {
    "notes": lambda records: stacked(
        records, lambda record: {"note": pd.array(record["notes"], "str")}
    )
}

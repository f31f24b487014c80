"""The sentences of a manifold study's report."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from qstudy.config.manifold import OURS, Manifold
from qstudy.core.wording import listing
from qstudy.report import Record, Settings
from qstudy.report.collecting import stacked
from qstudy.report.designs import Design
from qstudy.report.phrases import seeds_sentence
from qstudy.report.results import Results, at
from qstudy.report.tables import Scale, between, digits_for
from qstudy.studies.manifold.report.tabulating import score_means

_CAVEAT = (
    "The quantum methods are classical simulations of wave packets. Times are from single runs "
    "beside other jobs, and include compiling; they are a rough guide."
)
_SCORES = [
    Scale("distance_error", "mean distance error", 2, is_share=True, sign=-1),
    Scale("procrustes_disparity", "Procrustes disparity from the true shape", sign=-1),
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


def _verdict(
    results: Results, dataset: str, scale: Scale, values: pd.Series, opening: str = ""
) -> str:
    tests = at(results.comparisons, dataset=dataset, metric=scale.metric)
    best, value = values.index[0], scale.text(values.iloc[0])
    name = f"{opening}, {results.phrase(best)}" if opening else results.subject(best)
    if len(values) == 1:
        return f"{name} had a {scale.name} of {value}."
    others = [other for other in values.index[1:] if between(tests, best, other)]
    # If a peer wins, the reader wants to know how far behind ours is.
    rival = min(others, key=lambda other: best in OURS or other not in OURS, default=None)
    claim = f"the {scale.best} {scale.name} ({value})"
    if rival and scale.text(values[rival]) == value:
        return f"{name} and {results.phrase(rival)} tied, to these digits, for {claim}."
    sentence = f"{name}{'' if best in results.listed else ', a control,'} had {claim}"
    if not rival:
        return f"{sentence}."
    return (
        f"{sentence}, against {scale.text(values[rival])} for {results.phrase(rival)}. "
        f"{scale.verdict(between(tests, best, rival))}"
    )


def headline(results: Results) -> str:
    found = []
    for dataset, means in list(score_means(results).groupby("dataset", sort=False))[:3]:
        if ranking := next(_rankings(means), None):
            found.append(_verdict(results, dataset, *ranking, f"On the cloud “{dataset}”"))
        else:
            found.append(f"The true distances of “{dataset}” are unknown, so they have no score.")
    return " ".join(found)


def findings(results: Results) -> list[str]:
    found, notes = [], results.table("notes")
    for dataset, means in score_means(results).groupby("dataset", sort=False):
        lines = [_verdict(results, dataset, *ranking) for ranking in _rankings(means)]
        first, *_ = (seconds := means.droplevel(0)["seconds"]).index
        if len(faster := seconds.index[seconds < seconds[first]]):
            lines.append(
                f"{results.subject(first)} was slower than {listing(map(results.phrase, faster))}."
            )
        remarks = at(notes, dataset=dataset)
        for note, methods in remarks.groupby("note", sort=False)["model"].unique().items():
            lines.append(f"{note} ({listing(map(results.label, methods))})")
        found.append("\n".join([f"On the cloud “{dataset}”:", *lines]))
    return found


def _cloud_sentence(name: str, cloud: Settings) -> str:
    if "noise" not in cloud:
        source = PurePath(cloud["path"]).name if "path" in cloud else cloud["kind"]
        return f"The cloud “{name}” was read from {source}."
    noise = (
        f"Gaussian noise of standard deviation {cloud['noise']:g}" if cloud["noise"] else "no noise"
    )
    shape = cloud["kind"].replace("_", " ")
    return (
        f"The cloud “{name}” was a generated {shape} of {cloud['points']:,} points, with {noise}."
    )


def methods(results: Results, runs: Sequence[Record]) -> list[str]:
    study = Manifold(**results.study)
    layout = (
        "classical scaling of those distances" if study.layout == "distances" else "a graph layout"
    )
    described = {
        "quantum": "is qstudy's variant of the method of Kumar and Sarovar (arXiv:2212.00682): "
        "distances are the lengths of wave packets' tracks, joined by shortest paths, and the "
        f"embedding is {layout}.",
        "published": "is that of Kumar and Sarovar, with the parameters under Provenance; "
        "shortest paths over its arrival times fill in the pairs that no packet joined.",
        "dijkstra": "takes shortest paths over the nearest neighbours. It tried several numbers of "
        "them, and kept the one that scored best, which favours it.",
        "isomap": f"had {study.neighbours} neighbours.",
        "laplacian": f"had {study.neighbours} neighbours.",
    }
    sentences = [
        *(_cloud_sentence(name, own) for name, own in results.settings["datasets"].items()),
        seeds_sentence(study.seeds),
        *(
            f"{results.subject(name)} {described[name]}"
            for name in results.labels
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

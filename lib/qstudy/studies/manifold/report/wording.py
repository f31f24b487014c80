"""The sentences of a manifold study's report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from qstudy.config.manifold import Manifold
from qstudy.core.wording import listing
from qstudy.report.results import Results
from qstudy.studies.manifold.report.tabulating import score_means

CAVEAT = (
    "The quantum methods are classical simulations of wave packets. Peers were not tuned. Times "
    "are from single runs beside other jobs, and include compiling; they are a rough guide."
)
_SCORES = {
    "distance_error": ("mean distance error", "{:.2%}", 1),
    "procrustes_disparity": ("Procrustes disparity", "{:.2g}", 1),
    "trustworthiness": ("trustworthiness", "{:.4f}", -1),
}


def headline(results: Results) -> str:
    dataset, means = next(iter(score_means(results).groupby("dataset", sort=False)))
    for metric, (name, style, sign) in _SCORES.items():
        if metric in means and len(values := means.droplevel(0)[metric].dropna()):
            method = (sign * values).idxmin()
            rank = "the best" if len(values) > 1 else "a"
            return f"On {dataset}, {method} has {rank} {name}: {style.format(values[method])}."
    return f"On {dataset} the true distances are unknown, so they have no score."


def findings(results: Results) -> list[str]:
    found, notes = [], results.table("notes")
    for dataset, means in score_means(results).groupby("dataset", sort=False):
        own = notes[notes["dataset"] == dataset].groupby("note", sort=False)["model"].unique()
        remarks = [f"{note} ({listing(methods)})" for note, methods in own.items()]
        found.append("\n".join([f"On {dataset}:", *_standing(means.droplevel(0)), *remarks]))
    return found


def _standing(means: pd.DataFrame) -> Iterator[str]:
    """How the first method stands, with every method that is as good or faster."""
    first = means.index[0]
    for metric, (name, style, sign) in _SCORES.items():
        if metric in means and pd.notna(own := means.loc[first, metric]):
            others = (sign * means[metric].drop(first).dropna()).sort_values()
            named = [f"{method} ({style.format(sign * value)})" for method, value in others.items()]
            sentence = f"The {name} of {first} is {style.format(own)}."
            if better := int((others <= sign * own).sum()):
                sentence += f" As good or better: {listing(named[:better])}."
            elif named:
                sentence += f" The next best is {named[0]}."
            yield sentence
    if len(faster := means.index[means["seconds"] < means.loc[first, "seconds"]]):
        yield f"Faster than {first}: {listing(faster)}."


def methods(settings: Mapping[str, Any], runs: Sequence[Mapping[str, Any]]) -> str:
    study = Manifold(**settings["study"])
    layout = (
        "classical scaling of those distances" if study.layout == "distances" else "a graph layout"
    )
    described = {
        "quantum": "quantum is qstudy's variant of the method of Kumar and Sarovar "
        "(arXiv:2212.00682): distances are the lengths of wave packets' tracks, joined by shortest "
        f"paths, and the embedding is {layout}.",
        "published": "published is the method of Kumar and Sarovar, with the parameters below; "
        "shortest paths over its arrival times fill in the pairs that no packet joined.",
        "isomap": f"isomap had {study.neighbours} neighbours.",
        "laplacian": f"laplacian had {study.neighbours} neighbours.",
    }
    return " ".join(
        [
            f"Seeds: {', '.join(map(str, study.seeds))}.",
            *(described[method] for method in study.methods if method in described),
            "Distance errors, where the truth is known, are from up to 200 random points to all "
            "others. Trustworthiness is at 10 neighbours, on up to 3,000 points.",
        ]
    )

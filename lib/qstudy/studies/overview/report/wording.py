"""The sentences of an overview."""

from collections.abc import Mapping, Sequence
from typing import Any

from qstudy.config.overview import Overview
from qstudy.core.wording import counted, listing
from qstudy.report.results import Results
from qstudy.studies.overview.report.sources import accuracies

CAVEAT = "Rankings are by the mean alone. Each study's own report has the tests and the controls."


def headline(results: Results) -> str:
    means = {name: scores["mean"].dropna() for name, scores in accuracies(results).items()}
    best = [
        f"{m.idxmax()} in {name} ({100 * m.max():.1f} %)" for name, m in means.items() if len(m)
    ]
    return f"The highest mean test accuracy is that of {listing(best)}."


def findings(results: Results) -> list[str]:
    lines = []
    for name, scores in accuracies(results).items():
        ranked = scores.dropna(subset="mean").sort_values("mean", ascending=False, kind="stable")
        if len(ranked):
            values = ", ".join(
                f"{model} {100 * mean:.1f} %" for model, mean in ranked["mean"].items()
            )
            lines.append(f"In {name}, over {counted(int(ranked['n'].min()), 'seed')}: {values}.")
    return lines


def methods(settings: Mapping[str, Any], runs: Sequence[Mapping[str, Any]]) -> str:
    sources = listing(Overview(**settings["study"]).sources)
    return f"This page reads the results of {sources}, whose reports give their methods."

"""What won, controls included, by how much, and how sure that is."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from qstudy.core.wording import ALPHA, counted
from qstudy.report.results import Results, at
from qstudy.report.tables import between, p_clause
from qstudy.studies.supervised.report.classes import majority_scores
from qstudy.studies.supervised.report.conditions import effect_sentences
from qstudy.studies.supervised.report.ranks import Ranks
from qstudy.studies.supervised.report.robustness import testing_sentences
from qstudy.studies.supervised.report.standing import Standing

ALL_COLUMNS = "all_columns"


def _rivals(standing: Standing, order: Sequence[str], tests: pd.DataFrame) -> dict[str, str]:
    """The models to set beside the winner, each with the words that introduce it."""
    winner, quantum = order[0], [name for name in order if name in standing.quantum]
    compared = [name for name in order[1:] if between(tests, winner, name) is not None]
    circuits = [name for name in compared if name in quantum]
    if circuits and winner not in quantum:
        is_best = circuits[0] == quantum[0]
        return {circuits[0]: "The best quantum model" if is_best else "The model that it checks"}
    others = [name for name in compared if name not in quantum]
    found = dict.fromkeys(compared[:1], "The next")
    if others and winner in quantum:
        has_controls = any(standing.results.controls.values())
        found[others[0]] = f"The best classical model{' or control' if has_controls else ''}"
    return found


def _sentences(
    standing: Standing,
    values: pd.Series,
    tests: pd.DataFrame,
    text: Callable[[float], str],
    gap: Callable[[Any], str],
) -> list[str]:
    """On the winner's rivals. `values` has the best first."""
    labels, winner = standing.results.labels, values.index[0]
    rivals, found = _rivals(standing, list(values.index), tests), []
    for name, role in rivals.items():
        clause = "the same" if values[name] == values[winner] else text(values[name])
        if values[name] != values[winner]:
            clause += gap(between(tests, winner, name))
        found.append(f"{role}, {labels[name]}, has {clause}.")
    if ALL_COLUMNS in values and ALL_COLUMNS not in [winner, *rivals]:
        found.append(f"{labels[ALL_COLUMNS]} has {text(values[ALL_COLUMNS])}.")
    return found


def _subject(results: Results, name: str) -> str:
    return results.labels[name] if name in results.listed else f"{results.labels[name]}, a control,"


def _across_datasets(standing: Standing) -> list[str]:
    ranks = Ranks(standing)

    def gap(test: Any) -> str:
        verdict = (
            "a clear difference"
            if test.p_holm < ALPHA
            else "which this study cannot tell from chance"
        )
        return f", {verdict} (Wilcoxon {p_clause(test.p_holm)})"

    first = (
        f"Over {counted(len(ranks.table), 'data set')}, "
        f"{_subject(standing.results, ranks.means.index[0])} has the best mean rank by test "
        f"{standing.scale.name}: {ranks.means.iloc[0]:.1f} among {len(ranks.means)} models."
    )
    return [first, *_sentences(standing, ranks.means, ranks.tests, "{:.1f}".format, gap)]


def _elsewhere(standing: Standing) -> list[str]:
    """The setting of the findings suits a circuit, so another model may do better at its own."""
    results, scale, rows = (
        standing.results,
        standing.scale,
        at(standing.everywhere, **standing.given),
    )
    chosen = rows.loc[rows.groupby("model", sort=False)["merit"].idxmax()]
    best = chosen.loc[(scale.sign * chosen["mean"]).idxmax()]
    if scale.sign * (best["mean"] - standing.means.iloc[0]) < 1e-9:
        return []
    name, setting = results.labels[best["model"]], results.setting_text(best)
    return [f"At its own best setting ({setting}), {name} reaches {scale.text(best['mean'])}."]


def headline(results: Results) -> str:
    standing = Standing(results)
    if "dataset" in results.swept:
        return " ".join(_across_datasets(standing))
    means, scale = standing.means, standing.scale
    winner = _subject(results, means.index[0])
    if len(means) > 1:
        first = f"{winner} has the best test {scale.name}: {scale.text(means.iloc[0])}"
    else:
        own = standing.here(at(results.summary, metric=scale.metric)).iloc[0]
        first = f"{winner} has a test {scale.name} of {scale.text(own['mean'])}"
        if pd.notna(own["ci_low"]):
            first += f", with a 95 % interval of {scale.interval(own['ci_low'], own['ci_high'])}"

    def gap(test: Any) -> str:
        return f": {scale.gap(abs(test.difference))} behind, {scale.sureness(test)}"

    found = [f"{first}{standing.where}."]
    found += _sentences(standing, means, standing.tests, scale.text, gap) + _elsewhere(standing)
    found += (effect_sentences(results) or testing_sentences(results))[:1]
    majority = majority_scores(standing, standing.given.get("dataset"))
    if majority and majority.is_unbalanced:
        value = scale.text(majority.scores[standing.score])
        found.append(f"Always predicting the commonest class gives {value}.")
    return " ".join(found)


HEADLINE = headline

"""What won, controls included, by how much, and how sure that is."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from qstudy.core.wording import counted, listing, upper_first
from qstudy.report.results import Results, at
from qstudy.report.tables import between, p_clause, significance
from qstudy.studies.supervised.report.classes import majority_scores
from qstudy.studies.supervised.report.conditions import effect_sentences
from qstudy.studies.supervised.report.ranks import Ranks
from qstudy.studies.supervised.report.robustness import testing_sentences
from qstudy.studies.supervised.report.scores import missing_score_sentences
from qstudy.studies.supervised.report.standing import Standing

ALL_COLUMNS = "all_columns"
MOST_TIES_NAMED = 4


def _rivals(standing: Standing, order: Sequence[str], tests: pd.DataFrame) -> dict[str, str]:
    """The models to set beside the winner, each with the words that introduce it."""
    winner, quantum = order[0], [name for name in order if name in standing.quantum]
    compared = [name for name in order[1:] if between(tests, winner, name) is not None]
    circuits = [name for name in compared if name in quantum]
    if circuits and winner not in quantum:
        if len(quantum) == 1:
            return {circuits[0]: "The quantum model"}
        is_best = circuits[0] == quantum[0]
        return {
            circuits[0]: "The best quantum model" if is_best else "The corresponding quantum model"
        }
    others = [name for name in compared if name not in quantum]
    found = dict.fromkeys(compared[:1], "The next best")
    if others and winner in quantum:
        has_controls = any(standing.results.controls.values())
        found[others[0]] = f"The best classical model{' or control' if has_controls else ''}"
    return found


def _winners(values: pd.Series) -> list[str]:
    """`values` has the best first."""
    return list(values.index[values == values.iloc[0]])


def _lead(results: Results, values: pd.Series, opening: str, claim: str) -> str:
    """Who had it, or shared it. `opening` is any phrase that comes first."""
    winners = _winners(values)
    first = f"{opening}, {results.phrase(winners[0])}" if opening else results.subject(winners[0])
    if len(winners) == 1:
        return f"{first}{'' if winners[0] in results.listed else ', a control,'} had {claim}."
    if len(winners) > MOST_TIES_NAMED:
        return f"{first} and {len(winners) - 1} other models tied for {claim}."
    names = [first, *map(results.phrase, winners[1:])]
    is_control = [name not in results.listed for name in winners]
    if all(is_control):
        return f"{listing(names)}, which are controls, tied for {claim}."
    names = [f"{n} (a control)" if own else n for n, own in zip(names, is_control, strict=True)]
    return f"{listing(names)} tied for {claim}."


def _sentences(
    standing: Standing,
    values: pd.Series,
    tests: pd.DataFrame,
    text: Callable[[float], str],
    verdict: Callable[[Any], str],
) -> list[str]:
    """On the winner's rivals. `values` has the best first."""
    results, winners = standing.results, _winners(values)
    rivals, found = _rivals(standing, list(values.index), tests), []
    for name, role in rivals.items():
        if name not in winners:
            found.append(f"{role}, {results.phrase(name)}, had {text(values[name])}.")
            found.append(verdict(between(tests, winners[0], name)))
        elif len(winners) > MOST_TIES_NAMED:
            found.append(f"{results.subject(name)} was among them.")
    if ALL_COLUMNS in values and ALL_COLUMNS not in [*winners, *rivals]:
        found.append(f"{results.subject(ALL_COLUMNS)} had {text(values[ALL_COLUMNS])}.")
    return found


def _across_datasets(standing: Standing, opening: str) -> list[str]:
    ranks = Ranks(standing)

    def verdict(test: Any) -> str:
        return (
            f"The difference was {significance(test.p_holm)} (Wilcoxon's signed-rank test, "
            f"{p_clause(test.p_holm)}, Holm-corrected)."
        )

    over = f"over {counted(len(ranks.table), 'data set')}"
    claim = (
        f"the best mean rank by test {standing.scale.name} ({ranks.means.iloc[0]:.2f} among "
        f"{counted(len(ranks.means), 'model')})"
    )
    opening = f"{opening}, {over}" if opening else upper_first(over)
    if len(ranks.means) == 1:
        median = standing.scale.text(ranks.scores.iloc[:, 0].median())
        claim = f"a median test {standing.scale.name} of {median}"
    first = _lead(standing.results, ranks.means, opening, claim)
    text = "a mean rank of {:.2f}".format
    return [first, *_sentences(standing, ranks.means, ranks.tests, text, verdict)]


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
    name, setting = results.phrase(best["model"]), results.setting_text(best)
    return [f"At its own best setting ({setting}), {name} had {scale.text(best['mean'])}."]


def headline(results: Results, opening: str = "") -> str:
    standing = Standing(results)
    if "dataset" in results.swept:
        return " ".join(_across_datasets(standing, opening) + missing_score_sentences(standing))
    means, scale = standing.means, standing.scale
    facts = [results.setting_text(standing.setting)]
    if len(means) > 1:
        claim = f"the {scale.best} test {scale.name}"
        facts.insert(0, scale.text(means.iloc[0]))
    else:
        own = standing.here(standing.everywhere).iloc[0]
        claim = f"a test {scale.name} of {scale.text(own['mean'])}"
        if pd.notna(own["ci_low"]):
            facts.insert(
                0, f"95 % CI {scale.number(own['ci_low'])} to {scale.number(own['ci_high'])}"
            )
    if any(facts):
        claim += f" ({'; '.join(filter(None, facts))})"
    found = [_lead(results, means, opening, claim)]
    found += _sentences(standing, means, standing.tests, scale.text, scale.verdict)
    found += _elsewhere(standing) + missing_score_sentences(standing)
    found += (effect_sentences(results) or testing_sentences(results))[:1]
    if majority := majority_scores(standing, standing.given.get("dataset")):
        floor = majority.scores[standing.score]
        best = means[means.index.isin(standing.quantum or results.listed)].max()
        if majority.is_unbalanced or best < floor + 1e-3:
            found.append(f"Always predicting the commonest class would give {scale.text(floor)}.")
    return " ".join(found)


HEADLINE = headline

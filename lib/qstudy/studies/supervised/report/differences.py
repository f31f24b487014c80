"""Tests between models, against controls, and of changes to the features."""

from typing import Any

import pandas as pd

from qstudy.core.wording import ALPHA, counted, listing, settings_text, upper_first
from qstudy.report.results import Results, at, control_label
from qstudy.report.tables import (
    CORRECTED,
    MINUS,
    NOTHING,
    TEST_HEADER,
    Scale,
    Table,
    notes_on,
    setting_cells,
    setting_header,
)
from qstudy.studies.supervised.report.standing import Standing

MOST_WINS_NAMED = 8
_QUESTIONS = {
    "no_entanglement": "A circuit without entanglement shows what its entangling gates add.",
    "frozen": "A circuit with frozen weights shows what training them adds.",
    "no_circuit": "The same model with no circuit shows what the circuit adds at all.",
    "all_columns": "A classical model on all columns shows what standard methods reach.",
}


def _tests(results: Results, scale: Scale, of_controls: bool) -> pd.DataFrame:
    tests = at(results.comparisons, metric=scale.metric, control=of_controls)
    return Standing(results).off_curves(tests)


def _caption(start: str, scale: Scale, tests: pd.DataFrame) -> str:
    unit = ", in percentage points" if scale.is_share else ""
    return f"{start} in test {scale.name}{unit}. {CORRECTED}{notes_on(tests)}"


def _seeds_needed(test: Any) -> str:
    if pd.notna(test.seeds_needed):
        return f"{test.seeds_needed:,.0f}"
    return "more data" if pd.notna(test.p) and test.n_a > 1 else NOTHING


def difference_table(results: Results) -> Table:
    scale = Standing(results).scale
    tests, labels = _tests(results, scale, of_controls=False), results.labels
    rows = [
        [
            *(labels[test.model_a], labels[test.model_b], *setting_cells(results, test)),
            *(*scale.test_cells(test), _seeds_needed(test)),
        ]
        for test in tests.itertuples()
    ]
    header = ["A", "B", *setting_header(results), f"A {MINUS} B", *TEST_HEADER, "Seeds needed"]
    caption = _caption("Differences", scale, tests) + (
        " “Seeds needed” is the number that would find a true gap of that size four times in "
        "five, before the correction."
        " Where it says more data, no number of seeds would."
    )
    return Table(caption, header, rows, 2)


def _control_name(results: Results, name: str) -> str:
    return upper_first(control_label(name).strip("()")) if "." in name else results.labels[name]


def control_table(results: Results) -> Table:
    scale = Standing(results).scale
    tests = _tests(results, scale, of_controls=True)
    rows = [
        [
            *(results.labels[test.model_a], _control_name(results, test.model_b)),
            *(*setting_cells(results, test), *scale.test_cells(test)),
        ]
        for test in tests.itertuples()
    ]
    header = ["Model", "Control", *setting_header(results), f"Model {MINUS} control", *TEST_HEADER]
    return Table(_caption("Each model against its controls,", scale, tests), header, rows, 2)


def change_table(results: Results) -> Table:
    scale, tests = Standing(results).scale, results.table("changes")
    others = [name for name in results.swept if name in tests]
    rows = [
        [
            results.labels[test.model],
            settings_text({name: getattr(test, name) for name in others}),
            settings_text({"scaling": test.scaling_a, "whiten": test.whiten_a}),
            settings_text({"scaling": test.scaling_b, "whiten": test.whiten_b}),
            *scale.test_cells(test),
        ]
        for test in tests.itertuples()
    ]
    header = ["Model", "Setting", "A", "B", f"A {MINUS} B", *TEST_HEADER]
    if not others:
        for row in [header, *rows]:
            del row[1]
    caption = _caption("What one change to the features at a time does,", scale, tests)
    return Table(caption, header, rows, 4 if others else 3)


def _on_controls(results: Results) -> list[str]:
    standing, found = Standing(results), []
    if "dataset" in results.swept:
        return []
    means, scale = standing.means, standing.scale

    def scored(names: pd.Series) -> str:
        return listing(f"{results.phrase(name)} ({scale.text(means[name])})" for name in names)

    for model, tests in at(standing.tests, control=True).groupby("model_a", sort=False):
        gains, is_clear = scale.sign * tests["difference"].round(12), tests["p_holm"] < ALPHA
        is_open = ~is_clear & tests["p_holm"].notna()
        verdicts = {
            "was significantly worse than": (gains < 0) & is_clear,
            "was worse, though not significantly, than": (gains < 0) & is_open,
            "was worse, by a gap that could not be tested, than": (gains < 0) & tests["p"].isna(),
            "tied with": gains == 0,
            "was better, by a gap that could not be tested, than": (gains > 0) & tests["p"].isna(),
            "was better, though not significantly, than": (gains > 0) & is_open,
            "was significantly better than": (gains > 0) & is_clear,
        }
        clauses = [
            f"{verdict} {scored(tests.loc[rows, 'model_b'])}."
            for verdict, rows in verdicts.items()
            if rows.any()
        ]
        found.append(
            f"{results.subject(model)} ({scale.text(means[model])}) {' It '.join(clauses)}"
        )
    kinds = {name.rpartition(".")[2] for own in results.controls.values() for name in own}
    questions = " ".join(text for kind, text in _QUESTIONS.items() if kind in kinds)
    return [*found, questions] if questions else found


def _on_differences(results: Results) -> list[str]:
    standing = Standing(results)
    tests = at(standing.tests, control=False)
    if tests.empty or "dataset" in results.swept:
        return []
    if tests["p"].isna().all():
        return [f"No difference could be tested: {', '.join(tests['note'].unique())}."]
    wins = []
    for test in tests[tests["p_holm"] < ALPHA].itertuples():
        a, b = results.phrase(test.model_a), results.phrase(test.model_b)
        wins.append(
            f"{a} beat {b}" if standing.scale.sign * test.difference > 0 else f"{b} beat {a}"
        )
    if not wins:
        return [
            f"No difference between the listed models was significant{standing.where}. That does "
            "not make them equal: the intervals show the gaps that remain possible."
        ]
    start = (
        f"Of {counted(len(tests), 'difference')} between the listed models{standing.where}, "
        f"{len(wins)} {'was' if len(wins) == 1 else 'were'} significant"
    )
    return [f"{start}." if len(wins) > MOST_WINS_NAMED else f"{start}: {'; '.join(wins)}."]


TABLES = {"differences": difference_table, "controls": control_table, "changes": change_table}
SENTENCES = {"controls": _on_controls, "differences": _on_differences}

"""The findings of a classify study's report."""

from collections.abc import Iterator

import pandas as pd

from qstudy.core.wording import ALPHA, counted, listing, setting_name
from qstudy.report.results import Results, settings_in
from qstudy.studies.supervised.report.methods import methods
from qstudy.studies.supervised.report.tabulating import accuracy_pairs

__all__ = ["CAVEAT", "findings", "headline", "methods"]

CAVEAT = (
    "The seeds split one data set in different ways, so their rows overlap. The intervals and "
    "tests describe this data set, and understate the uncertainty about new data."
)
MOST_WINS_NAMED = 8
_TEST = "at the 5 % level (paired t-test, Holm-corrected)"


def headline(results: Results) -> str:
    keys, scores = settings_in(results.summary), results.accuracy
    best = scores.loc[scores.loc[scores["model"].isin(results.listed), "mean"].idxmax()]
    model, setting = best["model"], list(best[keys])

    def here(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table[keys] == setting).all(axis=1)]

    means = here(scores).set_index("model")["mean"]
    score = f"{100 * best['mean']:.1f} % over {counted(int(best['n']), 'seed')}"
    score += f" at {setting_name(*setting)}" * (len(means) < len(scores))
    clauses = [f"{model} has a mean test accuracy of {score}"]
    if rivals := [name for name in results.listed if name != model]:
        second, tests = means[rivals].idxmax(), here(results.comparisons)
        tests = tests[tests["metric"] == "test_accuracy"]
        pair = tests[tests[["model_a", "model_b"]].isin([model, second]).all(axis=1)]
        is_clear = (pair["paired_p_holm"] < ALPHA).any()
        verdict = "significantly more than" if is_clear else "not shown to beat"
        clauses.append(f", {verdict} the next, {second} ({100 * means[second]:.1f} %)")
    controls = means[results.controls.get(model, [])]
    if len(controls) and controls.max() >= best["mean"] - 1e-12:
        name = controls.idxmax().rpartition(".")[2]
        clauses.append(
            f"; its control {name} does as well or better ({100 * controls.max():.1f} %)"
        )
    return "".join(clauses) + "."


def findings(results: Results) -> list[str]:
    """For each setting: the ranking, the differences that pass the test, and what controls show."""
    keys, sentences = settings_in(results.summary), []
    pairs, checks = (accuracy_pairs(results, of_controls) for of_controls in (False, True))
    for setting, means in results.accuracy.groupby(keys):
        listed = means[means["model"].isin(results.listed)]
        ranked = listed.sort_values("mean", ascending=False, kind="stable")
        scores = ", ".join(f"{row.model} {100 * row.mean:.1f} %" for row in ranked.itertuples())
        seeds = counted(int(ranked["n"].min()), "seed")
        own_pairs, own_checks = (t[(t[keys] == list(setting)).all(axis=1)] for t in (pairs, checks))
        sentences.append(
            f"At {setting_name(*setting)}, mean test accuracy over {seeds}: {scores}. "
            + _verdict(own_pairs)
        )
        if lines := list(_control_verdicts(own_checks, means.set_index("model")["mean"])):
            sentences.append("\n".join(lines))
    return sentences + _constant_runs(results)


def _constant_runs(results: Results) -> list[str]:
    rows = results.predictions[results.predictions["model"].isin(results.listed)]
    runs = rows.groupby(["model", *settings_in(rows), "seed"], sort=False)["prediction"]
    stuck = (runs.nunique() == 1).groupby("model", sort=False)
    names = [
        f"{model} ({own.sum()} of {counted(len(own), 'run')})" for model, own in stuck if own.any()
    ]
    if not names:
        return []
    return [
        f"One class is predicted for every test row by {listing(names)}; check the learning rates."
    ]


def _verdict(pairs: pd.DataFrame) -> str:
    if pairs.empty:
        return ""
    if pairs["paired_p"].isna().all():
        return f"No difference can be tested: {', '.join(pairs['paired_note'].unique())}."
    wins = [
        " over ".join((row.model_a, row.model_b)[:: 1 if row.difference > 0 else -1])
        for row in pairs[pairs["paired_p_holm"] < ALPHA].itertuples()
    ]
    if len(wins) > MOST_WINS_NAMED:
        return f"{len(wins)} of the {len(pairs)} differences are significant {_TEST}."
    if wins:
        return f"Significant {_TEST}: {'; '.join(wins)}."
    return f"No tested difference is significant {_TEST}; that does not make the models equal."


def _control_verdicts(checks: pd.DataFrame, means: pd.Series) -> Iterator[str]:
    def named(rows: pd.DataFrame) -> str:
        return listing(f"{b.rpartition('.')[2]} ({100 * means[b]:.1f} %)" for b in rows["model_b"])

    for model, rows in checks.groupby("model_a", sort=False):
        is_matched = rows["difference"] <= 1e-12
        is_beaten = ~is_matched & (rows["paired_p_holm"] < ALPHA)
        is_unclear = ~is_matched & ~is_beaten
        subject = f"{model} ({100 * means[model]:.1f} %)"
        if is_matched.any():
            count = "A control does" if is_matched.sum() == 1 else "Controls do"
            yield f"{count} as well as {subject} or better: {named(rows[is_matched])}."
        elif is_unclear.any():
            close = named(rows[is_unclear])
            yield f"{subject} leads its controls, but is not shown to beat {close}."
        else:
            yield f"{subject} beats every control that was run, {_TEST}."

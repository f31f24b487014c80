"""Models across several data sets (Demšar 2006; Benavoli et al. 2016)."""

from functools import cached_property

import pandas as pd
from matplotlib.figure import Figure

from qstudy.core.wording import ALPHA, counted
from qstudy.report.results import Results, at
from qstudy.report.style import (
    COLUMN_INCHES,
    PAGE_INCHES,
    add_grid,
    add_legend,
    name_rows,
    new_panels,
)
from qstudy.report.tables import MINUS, Table, number_text, p_clause, p_text
from qstudy.statistics.repeats import holm
from qstudy.statistics.samples import friedman_p, wilcoxon_p
from qstudy.studies.supervised.report import feature_counts
from qstudy.studies.supervised.report.scores import plot_dots
from qstudy.studies.supervised.report.standing import Standing


class Ranks:
    """On each data set, each model stands at the setting that did best on its validation rows."""

    def __init__(self, standing: Standing) -> None:
        self.standing, rows = standing, standing.everywhere
        if "train_rows" in rows:
            rows = rows[
                rows["train_rows"] == rows.groupby("dataset")["train_rows"].transform("max")
            ]
        rows = at(rows, **{k: own for k, own in standing.given.items() if k.endswith("_under")})
        best = rows.loc[rows.groupby(["dataset", "model"], sort=False)["merit"].idxmax()]
        scores = best.pivot_table("mean", "dataset", "model", sort=False).round(12)
        self.scores = scores.dropna(axis=1)  # only models that ran on all can be ranked
        self.table = self.scores.rank(axis=1, ascending=standing.scale.sign < 0)
        self.means = self.table.mean().sort_values(kind="stable")

    @cached_property
    def tests(self) -> pd.DataFrame:
        rows = []
        for a, b, is_control in self.standing.results.pairs:
            if a in self.scores and b in self.scores:
                gaps = self.standing.scale.sign * (self.scores[a] - self.scores[b])
                rows.append(
                    (a, b, is_control, (gaps > 0).sum(), (gaps < 0).sum(), wilcoxon_p(gaps))
                )
        tests = pd.DataFrame(rows, columns=["model_a", "model_b", "control", "wins", "losses", "p"])
        return tests.assign(p_holm=holm(tests["p"], [tests["control"]]))


def rank_figure(results: Results) -> Figure:
    ranks = Ranks(Standing(results))
    models = list(ranks.means.index)
    figure, (panel,) = new_panels(1, 1, COLUMN_INCHES, 0.2 + 0.24 * max(3, len(models)))
    colours = plot_dots(panel, results, models, ranks.table.melt())
    panel.scatter(ranks.means, range(len(models)), color=colours, zorder=3)
    name_rows(panel, [results.labels[model] for model in models], 0.24)
    panel.set_xlabel(f"Rank by {ranks.standing.scale.name} (1 is best)")
    panel.locator_params("x", integer=True, min_n_ticks=1)
    return figure


def feature_figure(results: Results) -> Figure:
    standing, counts = Standing(results), pd.Series(feature_counts(results.settings))
    scale, scores = standing.scale, Ranks(standing).scores.loc[counts.index]
    kinds = scores.groupby(lambda name: results.settings["datasets"][name]["kind"], sort=False)
    shape = (1, COLUMN_INCHES) if len(kinds) == 1 else (min(3, len(kinds)), PAGE_INCHES)
    figure, panels = new_panels(len(kinds), *shape, 2.2, 0, sharey=True)
    looks = {model: look for model, look in standing.looks.items() if model in scores}
    for panel, (kind, own) in zip(panels, kinds, strict=True):
        means = scale.factor * own.groupby(counts).mean()
        for model, look in looks.items():
            panel.plot(means[model], **look)
        panel.set(title=kind.replace("_", " ").capitalize(), xlabel="Features")
        panel.locator_params("x", integer=True, min_n_ticks=1)
        add_grid(panel, "y")
    figure.supylabel(scale.axis_label("Test"))
    add_legend(figure, {results.labels[model]: look for model, look in looks.items()})
    return figure


def rank_table(results: Results) -> Table:
    ranks = Ranks(standing := Standing(results))
    firsts = ranks.table.eq(ranks.table.min(axis=1), axis=0).sum()
    rows = [
        [
            *(results.labels[model], number_text(rank, 2), str(firsts[model])),
            standing.scale.number(ranks.scores[model].median()),
        ]
        for model, rank in ranks.means.items()
    ]
    caption = (
        f"Ranks by test {standing.scale.name} over {counted(len(ranks.table), 'data set')}. Models "
        "that tie share the mean of their ranks, and each counts as best."
    )
    header = ["Model", "Mean rank", "Best on", standing.scale.axis_label("Median")]
    return Table(caption, header, rows, 1)


def difference_table(results: Results) -> Table:
    ranks, labels = Ranks(Standing(results)), results.labels
    rows = [
        [
            *(labels[test.model_a], labels[test.model_b], str(test.wins), str(test.losses)),
            *(
                number_text(ranks.means[test.model_a] - ranks.means[test.model_b], 2),
                p_text(test.p_holm),
            ),
        ]
        for test in ranks.tests.itertuples()
    ]
    caption = (
        "Each pair over the data sets. The p is that of Wilcoxon's signed-rank test of the scores, "
        "corrected for the number of comparisons (Holm)."
    )
    return Table(caption, ["A", "B", "A wins", "B wins", f"Rank A {MINUS} B", "p"], rows, 2)


def _sentences(results: Results) -> list[str]:
    ranks, found = Ranks(Standing(results)), []
    if pd.notna(p := friedman_p(ranks.table)):
        verdict = "differed" if p < ALPHA else "did not differ"
        found.append(
            f"Taken together, the models {verdict} significantly (Friedman's test, {p_clause(p)})."
        )
    if len(tests := ranks.tests.dropna(subset="p")):
        # Wilcoxon's least p is that of one model winning on every data set.
        family = tests.groupby("control").size().min()
        if family * 2.0 ** (1 - len(ranks.table)) >= ALPHA:
            found.append(
                f"With only {counted(len(ranks.table), 'data set')}, no pair could differ "
                "significantly after the correction, whatever the scores."
            )
        else:
            clear = (tests["p_holm"] < ALPHA).sum() or "none"
            found.append(f"Of {counted(len(ranks.tests), 'pair')}, {clear} differed significantly.")
        found.append(
            "The tests take the data sets for independent samples of the problems of interest."
        )
    return [" ".join(found)] if found else []


FIGURES = {"ranks": rank_figure, "score_by_features": feature_figure}
TABLES = {"ranks": rank_table, "rank_differences": difference_table}
SENTENCES = {"ranks": _sentences}

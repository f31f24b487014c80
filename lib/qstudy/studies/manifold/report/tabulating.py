"""The table of a manifold study."""

import pandas as pd

from qstudy.report.results import Results
from qstudy.report.tables import NOTHING, Table

_COLUMNS = {
    "distance_error": ("Mean error (%)", 100, ".2f"),
    "distance_error_median": ("Median (%)", 100, ".2f"),
    "trustworthiness": ("Trustworthiness", 1, ".4f"),
    "procrustes_disparity": ("Procrustes", 1, ".2g"),
    "seconds": ("Seconds", 1, ".2f"),
}


def score_means(results: Results) -> pd.DataFrame:
    return results.summary.pivot_table("mean", ["dataset", "model"], "metric", sort=False)


def score_table(results: Results) -> Table:
    means, order = score_means(results), results.study["dataset"]
    shown = {name: column for name, column in _COLUMNS.items() if name in means}
    rows = [
        [
            *(key[0], results.labels[key[1]]),
            *(
                NOTHING if pd.isna(scores[name]) else format(factor * scores[name], style)
                for name, (_, factor, style) in shown.items()
            ),
        ]
        for key, scores in sorted(means.iterrows(), key=lambda row: order.index(row[0][0]))
    ]
    caption = (
        "Means over seeds. Errors are |estimate / true - 1|. Trustworthiness is 1 if neighbours in "
        "the embedding are true neighbours. The Procrustes disparity is 0 if it has the true shape."
    )
    return Table(caption, ["Cloud", "Method", *(title for title, *_ in shown.values())], rows, 2)


TABLES = {"scores": score_table}

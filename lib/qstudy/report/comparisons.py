"""From long-form runs to the tables of statistics."""

from itertools import combinations
from typing import Any

import pandas as pd

from qstudy import statistics
from qstudy.report.results import SETTINGS

_DESCRIPTIVE = [
    "validation_accuracy",
    "best_epoch",
    "weights",
    "circuit_weights",
    "expressibility_noise_floor",
]
_PAIR = ["model_a", "model_b"]
_COMPARISON_COLUMNS = [
    *(*SETTINGS, "metric", *_PAIR, "n_a", "n_b", "difference"),
    *(f"{test}_{field}" for test in ("welch", "paired") for field in statistics.TTest._fields),
    *statistics.Effect._fields,
]


def summary_table(runs: pd.DataFrame) -> pd.DataFrame:
    keys = ["model", *SETTINGS, "metric"]
    rows = [
        (*key, *statistics.summarise(group["value"]))
        for key, group in runs.groupby(keys, sort=False)
    ]
    return pd.DataFrame(rows, columns=[*keys, *statistics.Summary._fields])


def comparison_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Every pair of models at each setting. Holm's family is one metric's rows, for one test."""
    rows = []
    compared = runs[~runs["metric"].isin(_DESCRIPTIVE) & ~runs["metric"].str.endswith("_start")]
    for key, group in compared.groupby([*SETTINGS, "metric"], sort=False):
        by_seed = {
            name: g.set_index("seed")["value"] for name, g in group.groupby("model", sort=False)
        }
        for (name_a, a), (name_b, b) in combinations(by_seed.items(), 2):
            welch = statistics.welch_test(a, b)
            paired = statistics.paired_test(*a.align(b, join="inner"))
            sizes = len(a), len(b), a.mean() - b.mean()
            rows.append(
                (*key, name_a, name_b, *sizes, *welch, *paired, *statistics.effect_size(a, b))
            )
    table = pd.DataFrame(rows, columns=_COMPARISON_COLUMNS).astype({"seeds_needed": "Int64"})
    for column in ("welch_p", "paired_p"):
        corrected = table.groupby("metric")[column].transform(_holm)
        table.insert(table.columns.get_loc(column) + 1, f"{column}_holm", corrected)
    return table


def mcnemar_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Every pair of models on each seed's test rows, with Holm's correction over the table."""
    keys, rows = [*SETTINGS, "seed"], []
    scored = predictions.assign(right=predictions["label"] == predictions["prediction"])
    for key, group in scored.groupby(keys, sort=False):
        right = group.pivot(index="row", columns="model", values="right")
        for a, b in combinations(group["model"].unique(), 2):
            only = int((right[a] & ~right[b]).sum()), int((right[b] & ~right[a]).sum())
            note = "" if any(only) else "right on the same rows"
            rows.append((*key, a, b, *only, statistics.mcnemar_p(*only), note))
    table = pd.DataFrame(rows, columns=[*keys, *_PAIR, "only_a_right", "only_b_right", "p", "note"])
    table.insert(len(table.columns) - 1, "p_holm", _holm(table["p"]))
    return table


def _holm(column: Any) -> pd.Series:
    corrected = statistics.holm([None if pd.isna(p) else p for p in column])
    return pd.Series(corrected, index=column.index, dtype=float)

"""From long-form runs to the tables of statistics."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from qstudy import statistics
from qstudy.report.results import FEATURE_SETTINGS, SETTINGS, Pair, settings_in

_DESCRIPTIVE = [
    "validation_accuracy",
    "test_recall",  # the same as the accuracy
    "best_epoch",
    "seconds",
    "weights",
    "circuit_weights",
    "expressibility_noise_floor",
]
_PAIR = ["model_a", "model_b"]
_COMPARISON_COLUMNS = [
    *("metric", *_PAIR, "n_a", "n_b", "difference"),
    *(f"{test}_{field}" for test in ("welch", "paired") for field in statistics.TTest._fields),
    *statistics.Effect._fields,
]


def summary_table(runs: pd.DataFrame) -> pd.DataFrame:
    keys = ["model", *settings_in(runs), "metric"]
    rows = [
        (*key, *statistics.summarise(group["value"]))
        for key, group in runs.groupby(keys, sort=False)
    ]
    return pd.DataFrame(rows, columns=[*keys, *statistics.Summary._fields])


def comparison_table(runs: pd.DataFrame, pairs: Sequence[Pair]) -> pd.DataFrame:
    """Each pair at each setting. Holm's family is one metric's rows for one test, with the rows
    of controls as a family of their own."""
    keys, rows = settings_in(runs), []
    compared = runs[~runs["metric"].isin(_DESCRIPTIVE) & ~runs["metric"].str.endswith("_start")]
    for key, group in compared.groupby([*keys, "metric"], sort=False):
        by_seed = {name: g.set_index("seed")["value"] for name, g in group.groupby("model")}
        for pair in (pair for pair in pairs if pair.a in by_seed and pair.b in by_seed):
            a, b = by_seed[pair.a], by_seed[pair.b]
            welch = statistics.welch_test(a, b)
            paired = statistics.paired_test(*a.align(b, join="inner"))
            sizes, effect = (len(a), len(b), a.mean() - b.mean()), statistics.effect_size(a, b)
            rows.append((*key, pair.a, pair.b, *sizes, *welch, *paired, *effect, pair.is_control))
    table = pd.DataFrame(rows, columns=[*keys, *_COMPARISON_COLUMNS, "control"])
    for column in ("welch_p", "paired_p"):
        corrected = table.groupby(["metric", "control"])[column].transform(_holm)
        table.insert(table.columns.get_loc(column) + 1, f"{column}_holm", corrected)
    return table.astype({"seeds_needed": "Int64"})


def change_table(runs: pd.DataFrame) -> pd.DataFrame:
    """For each model, the test accuracy of features that differ in one setting, paired by seed."""
    rows, scores = [], runs[runs["metric"] == "test_accuracy"]
    for key, group in scores.groupby(["model", *SETTINGS], sort=False):
        by_seed = {
            features: own.set_index("seed")["value"]
            for features, own in group.groupby(FEATURE_SETTINGS, sort=False)
        }
        for (first, a), (second, b) in combinations(by_seed.items(), 2):
            if (first[0] == second[0]) != (first[1] == second[1]):
                test = statistics.paired_test(*a.align(b, join="inner"))
                rows.append((*key, *first, *second, a.mean() - b.mean(), *test))
    sides = [f"{setting}_{side}" for side in "ab" for setting in FEATURE_SETTINGS]
    columns = ["model", *SETTINGS, *sides, "difference", *statistics.TTest._fields]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(p_holm=_holm(table["p"]))


def mcnemar_table(predictions: pd.DataFrame, pairs: Sequence[Pair]) -> pd.DataFrame:
    """Each pair on each seed's test rows. Holm's families are the controls and the other rows."""
    keys, rows = [*settings_in(predictions), "seed"], []
    scored = predictions.assign(right=predictions["label"] == predictions["prediction"])
    for key, group in scored.groupby(keys, sort=False):
        right = group.pivot(index="row", columns="model", values="right")
        for a, b, is_control in pairs:
            only = int((right[a] & ~right[b]).sum()), int((right[b] & ~right[a]).sum())
            note = "" if any(only) else "right on the same rows"
            rows.append((*key, a, b, *only, statistics.mcnemar_p(*only), note, is_control))
    columns = [*keys, *_PAIR, "only_a_right", "only_b_right", "p", "note", "control"]
    table = pd.DataFrame(rows, columns=columns)
    table.insert(columns.index("note"), "p_holm", table.groupby("control")["p"].transform(_holm))
    return table


def _holm(column: Any) -> pd.Series:
    corrected = statistics.holm([None if pd.isna(p) else p for p in column])
    return pd.Series(corrected, index=column.index, dtype=float)

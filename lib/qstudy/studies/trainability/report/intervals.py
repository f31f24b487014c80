"""Gradient variances with their bootstrap intervals."""

import pandas as pd

from qstudy.report.results import SIZE, Results, at
from qstudy.report.tables import three_digits
from qstudy.studies.trainability.report import GRADIENT_LABELS

USUAL_SIZE = {"qubits": 8, "layers": 1}


def variances(results: Results, under_all: bool = False) -> pd.DataFrame:
    """The `mean` over seeds, and the `low` and `high` percentiles of that mean of replicates.
    They are those under the first condition, unless `under_all`."""
    keys = ["model", *results.axes, "metric"]
    replicates = results.draws.groupby([*keys, "draw"])["value"].mean().groupby(keys)
    ends = {"low": replicates.quantile(0.025), "high": replicates.quantile(0.975)}
    means = results.summary[results.summary["metric"].isin(GRADIENT_LABELS)]
    if "train_under" in means and not under_all:
        means = at(means, train_under=means["train_under"].iloc[0])
    return means[[*keys, "mean"]].join(pd.DataFrame(ends), on=keys)


def headline_size(table: pd.DataFrame) -> dict[str, int]:
    return {
        setting: int(min(table[setting], key=lambda value: abs(value - usual)))
        for setting, usual in USUAL_SIZE.items()
    }


def scans(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """For qubits and for layers, if they vary: the rows with the other at its usual value."""
    size = headline_size(table)
    return [
        (scanned, at(table, **{fixed: size[fixed]}).sort_values(scanned, kind="stable"))
        for scanned, fixed in (SIZE, SIZE[::-1])
        if table[scanned].nunique() > 1
    ]


def ratio(results: Results, a: pd.Series, b: pd.Series) -> tuple[float, float, float]:
    """Of two rows of `variances`, with its 95 % bootstrap interval."""
    top, bottom = (
        at(results.draws, **row[["model", *results.axes, "metric"]]).groupby("draw")["value"].mean()
        for row in (a, b)
    )
    low, high = (top / bottom).quantile([0.025, 0.975])
    return a["mean"] / b["mean"], low, high


def with_interval(value: float, low: float, high: float) -> str:
    return f"{three_digits(value)} (95 % CI {three_digits(low)} to {three_digits(high)})"

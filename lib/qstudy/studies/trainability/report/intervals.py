"""Gradient variances with their bootstrap intervals."""

import pandas as pd

from qstudy.report.results import SETTINGS, Results
from qstudy.studies.trainability.report import GRADIENT_LABELS

USUAL_SIZE = {"qubits": 8, "layers": 1}


def variances(results: Results) -> pd.DataFrame:
    """The `mean` over seeds, and the `low` and `high` percentiles of that mean of replicates."""
    keys = ["model", *SETTINGS, "metric"]
    replicates = results.draws.groupby([*keys, "draw"])["value"].mean().groupby(keys)
    ends = {"low": replicates.quantile(0.025), "high": replicates.quantile(0.975)}
    means = results.summary[results.summary["metric"].isin(GRADIENT_LABELS)]
    return means[[*keys, "mean"]].join(pd.DataFrame(ends), on=keys)


def headline_size(table: pd.DataFrame) -> dict[str, int]:
    return {
        setting: int(min(table[setting], key=lambda value: abs(value - usual)))
        for setting, usual in USUAL_SIZE.items()
    }


def at(table: pd.DataFrame, **settings: object) -> pd.DataFrame:
    return table[(table[[*settings]] == [*settings.values()]).all(axis=1)]

"""The greatest values that the metrics of a circuit can have, which no interval should pass."""

import numpy as np
import pandas as pd

from qstudy.statistics.repeats import Floats

_FIXED = {
    "meyer_wallach": 1,
    "concentratable": 1,
    "expressibility_js": 1,
    "predicted_fidelity": 1,
    "mutual_information": 2,  # bits, of two qubits
}


def ceilings(keys: pd.DataFrame, means: Floats) -> Floats:
    """For each series; `keys` has its model, its settings and its metric."""
    metrics = keys["metric"].str.removesuffix("_start")
    found = pd.Series(np.inf, keys.index)
    for prefix, ceiling in _FIXED.items():
        found[metrics.str.startswith(prefix)] = ceiling
    circuits = keys.groupby(list(keys.columns.drop("metric")), dropna=False).ngroup()

    # A circuit need not have as many wires as `qubits`, but it has a cut between each two.
    cuts = metrics.str.extract(r"^bipartite_entropy_k(\d+)$")[0].astype(float)
    wires = cuts.groupby(circuits).transform("max") + 1
    cuts = cuts.mask(metrics == "bipartite_entropy", wires // 2)
    entropies = np.minimum(cuts, wires - cuts)

    ranks = pd.Series(means, keys.index).where(metrics == "fisher_rank")
    ratios = np.sqrt(ranks.groupby(circuits).transform("max")).where(metrics == "fisher_ratio")
    # The rank is a mean over seeds, so a ratio may itself lie above its root.
    return np.fmax(np.fmin(found, np.fmin(entropies, ratios)).to_numpy(), means)

"""What each kind of study shows. The Snakefile reads this, so it imports nothing heavy."""

from qstudy.config.classify import Classify
from qstudy.config.metrics import Metrics

# The metrics that figures and findings lead with.
LABELS = {
    "meyer_wallach": "Meyer-Wallach",
    "concentratable": "Concentratable entanglement",
    "bipartite_entropy": "Half-cut entropy (bits)",
    "mutual_information_d1": "Local information (bits)",
    "mutual_information_global": "Global information (bits)",
    "expressibility_kl": "KL from Haar (nats)",
    "expressibility_js": "JS from Haar (bits)",
    "fisher_ratio": "Fisher ratio",
    "fisher_rank": "Fisher rank",
    "effective_dimension": "Effective dimension",
    "effective_volume": "Effective volume",
    "predicted_fidelity": "Predicted fidelity",
}

CAPTIONS = {
    "accuracy": "Test accuracy: the mean with its 95 % interval, and a small dot for each seed.",
    "learning_curves": "Learning curves, a line for each seed. A line ends where its run stopped.",
    "metrics": "Each metric against width, by circuit and depth, with 95 % intervals over seeds. "
    "Local and global are the mutual information of neighbours and of wires further apart.",
    "effect_sizes": "Cohen's d over seeds. A star marks a Holm-corrected Welch p below 0.05, and "
    "n/a a metric that does not vary by seed. More draws make d larger; see the intervals too.",
    "information_by_distance": "Mean mutual information of two wires against their distance, "
    "with 95 % intervals over seeds.",
    "information_matrices": "Mean mutual information of each pair of wires, at the greatest depth.",
    "fidelities": "Fidelities of independent pairs of states, from all seeds, against Haar-random "
    "states. The closer to Haar, the more expressible. Larger fidelities are off the axis.",
}


def figures_of(study: Classify | Metrics) -> list[str]:
    if isinstance(study, Classify):
        return ["accuracy", "learning_curves"]
    has_pairs = "mutual_information" in study.taken and max(study.qubits) > 1
    return [
        "metrics",
        *["effect_sizes"] * (len(study.circuits) > 1),
        *["information_by_distance", "information_matrices"] * has_pairs,
        *["fidelities"] * ("expressibility" in study.taken),
    ]


def tables_of(study: Classify | Metrics) -> list[str]:
    if isinstance(study, Classify):
        return ["accuracy", "differences", "entanglement", "audit"]
    return ["metrics", "metric_differences", "audit"]


def data_of(study: Classify | Metrics) -> list[str]:
    """The files that its figures and tables are made from."""
    own = ["history.csv", "mcnemar.csv"] if isinstance(study, Classify) else []
    return ["runs.csv", "summary.csv", "comparisons.csv", "audit.json", "draws.parquet", *own]

"""What each kind of study shows. The Snakefile reads this, so it imports nothing heavy."""

from collections.abc import Mapping
from typing import Any

from qstudy.config.choices import listed
from qstudy.config.manifold import EMBEDDERS
from qstudy.config.models import FITTED

Settings = Mapping[str, Any]  # as in settings.json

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

GRADIENT_LABELS = {
    "gradient_variance": "Summed outputs",
    "gradient_variance_live": "Live weights",
    "gradient_variance_on_data": "On real features",
    "loss_gradient_variance": "Loss",
    "loss_gradient_variance_near_zero": "Loss, near zero",
}

CAPTIONS = {
    "accuracy": "Test accuracy: the mean with its 95 % interval, and a small dot for each seed. "
    "Controls are grey.",
    "learning_curves": "Learning curves, a line for each seed. A line ends where its run stopped.",
    "first_learning_curves": "Learning curves with the first seed of the first study.",
    "confusion": "Test rows by true and predicted class, as a percentage of each true class, over "
    "all seeds. In a sweep, each model is at its setting of best validation accuracy.",
    "variance": "Gradient variance of each circuit, with 95 % bootstrap intervals, at the size "
    "nearest to 8 qubits and 1 layer.",
    "variance_scans": "Variance of the gradient of the summed outputs, against width and against "
    "depth, with 95 % bootstrap intervals.",
    "loss_variance_scans": "The same for the cross-entropy on real features.",
    "accuracy_bars": "Mean test accuracy in each study, with the standard deviation over seeds.",
    "variance_and_accuracy": "Mean test accuracy in the first study, with the sample standard "
    "deviation over seeds, against the gradient variance of the summed outputs.",
    "device_accuracy": "Accuracy on the sampled rows, with exact 95 % intervals, and the "
    "difference. Depth is after transpiling.",
    "measured_outputs": "Every measured output against its exact value, with the fitted line and, "
    "dotted, equality.",
    "embeddings": "Each cloud (past three columns, its principal components) and its embeddings.",
    "distance_errors": "Mean error of the distances from 200 random points, over seeds.",
    "paths": "Geodesic paths between the chosen rows.",
    "scan": "The scan of epsilon and h on the first cloud. The cross marks the pair that was used.",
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


def _has_epochs(settings: Settings) -> bool:
    return any(m in settings["circuits"] or m not in FITTED for m in settings["study"]["models"])


def _is_tuned(study: Settings) -> bool:
    has_cnn = "cnn" in study["models"]
    return bool(listed(study["training"]) or (has_cnn and listed(study["pretraining"])))


def _manifold_figures(settings: Settings) -> list[str]:
    study, methods = settings["study"], set(settings["study"]["methods"])
    has_truth = any("noise" in cloud for cloud in settings["datasets"].values())
    has_distances = bool(methods - {"umap", "tsne", "laplacian", "diffusion"})
    return [
        *["embeddings"] * bool(methods & set(EMBEDDERS)),
        *["distance_errors"] * (has_truth and has_distances),
        *["paths"] * bool(study["paths"]),
        *["scan"] * ("published" in methods and study["published"]["H_test"]),
    ]


def figures_of(settings: Settings) -> list[str]:
    study = settings["study"]
    match study["kind"]:
        case "classify":
            return ["accuracy", *["learning_curves"] * _has_epochs(settings), "confusion"]
        case "manifold":
            return _manifold_figures(settings)
        case "hardware":
            return ["device_accuracy", "measured_outputs"]
        case "trainability":
            return ["variance", "variance_scans", "loss_variance_scans"]
        case "overview":
            with_variance = ["variance_and_accuracy", "variance_scans"] * bool(
                study["trainability"]
            )
            return ["accuracy_bars", "first_learning_curves", *with_variance]
    has_pairs = "mutual_information" not in study["skip"] and max(study["qubits"]) > 1
    return [
        "metrics",
        *["effect_sizes"] * (len(study["circuits"]) > 1),
        *["information_by_distance", "information_matrices"] * has_pairs,
        *["fidelities"] * ("expressibility" not in study["skip"]),
    ]


def tables_of(settings: Settings) -> list[str]:
    study = settings["study"]
    match study["kind"]:
        case "classify":
            return [
                "accuracy",
                *["changes"] * bool(listed(study["features"])),
                *["controls"] * any(settings["controls"].values()),
                "differences",
                *["choices"] * _is_tuned(study),
                *("entanglement", "audit"),
            ]
        case "manifold":
            return ["scores"]
        case "hardware":
            return ["hardware", "agreement_by_class", "fits", "jobs", "audit"]
        case "trainability":
            return ["variance", "audit"]
        case "overview":
            return ["overview"]
    return ["metrics", "metric_differences", "audit"]


def data_of(settings: Settings) -> list[str]:
    """The files that its figures and tables are made from."""
    study = settings["study"]
    if study["kind"] == "overview":
        return ["settings.json"]
    files = ["settings.json", "runs.csv", "summary.csv", "comparisons.csv"]
    if study["kind"] == "manifold":
        own = [name for name in ("paths", "scan") if name in _manifold_figures(settings)]
        return [*files, *(f"{name}.csv" for name in ("embeddings", "notes", *own))]
    files.append("audit.json")
    if study["kind"] == "hardware":
        return [*files, "predictions.csv", "classes.csv", "outputs.csv", "fits.csv", "jobs.csv"]
    if study["kind"] == "classify":
        files += ["history.csv", "predictions.csv", "classes.csv", "mcnemar.csv"]
        files += ["tuning.csv"] * _is_tuned(study) + ["changes.csv"] * bool(
            listed(study["features"])
        )
    return [*files, "draws.parquet"]

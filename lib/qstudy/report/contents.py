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

FEW_CIRCUITS = 3  # past it, what is said or drawn for each pair keeps to the largest size

GRADIENT_LABELS = {
    "gradient_variance": "Summed outputs",
    "gradient_variance_live": "Live weights",
    "gradient_variance_on_data": "On real features",
    "loss_gradient_variance": "Loss",
    "loss_gradient_variance_near_zero": "Loss, near zero",
}

# The tables that are gathered from the records of a study's runs.
COLLECTED = {
    "classify": ["runs", "history", "predictions", "classes", "tuning", "draws"],
    "metrics": ["runs", "draws"],
    "trainability": ["runs", "draws"],
    "hardware": ["runs", "predictions", "classes", "outputs", "jobs"],
    "manifold": ["runs", "embeddings", "notes", "paths", "scan"],
}


def collected_files(kind: str) -> list[str]:
    return [f"{name}.{'parquet' if name == 'draws' else 'csv'}" for name in COLLECTED[kind]]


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
            return ["variance", "loss_variance", "audit"]
        case "overview":
            return ["overview"]
    return ["metrics", "metric_differences", "audit"]


def data_of(settings: Settings) -> list[str]:
    """The files that its figures and tables are made from."""
    study = settings["study"]
    if (kind := study["kind"]) == "overview":
        return ["settings.json"]
    files = ["settings.json", *collected_files(kind), "summary.csv", "comparisons.csv"]
    if kind == "classify":
        files += ["mcnemar.csv", *["changes.csv"] * bool(listed(study["features"]))]
    return files + ["audit.json"] * (kind != "manifold") + ["fits.csv"] * (kind == "hardware")

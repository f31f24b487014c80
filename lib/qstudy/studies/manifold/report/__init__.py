"""The figures, tables and sentences of a manifold study."""

from qstudy.config.manifold import EMBEDDERS
from qstudy.report import Settings

COLLECTED: list[str] = ["runs.csv", "embeddings.csv", "notes.csv", "paths.csv", "scan.csv"]

_CAPTIONS = {
    "embeddings": "Each cloud (past three columns, its principal components) and its embeddings.",
    "distance_errors": "Mean error of the distances from 200 random points, over seeds.",
    "paths": "Geodesic paths between the chosen rows.",
    "scan": "The scan of epsilon and h on the first cloud. The cross marks the pair that was used.",
}


def figures(settings: Settings) -> dict[str, str]:
    study, methods = settings["study"], set(settings["study"]["methods"])
    has_truth = any("noise" in cloud for cloud in settings["datasets"].values())
    shown = {
        "embeddings": methods & set(EMBEDDERS),
        "distance_errors": has_truth and methods - {"umap", "tsne", "laplacian", "diffusion"},
        "paths": study["paths"],
        "scan": "published" in methods and study["published"]["H_test"],
    }
    names = [name for name, is_shown in shown.items() if is_shown]
    return {name: _CAPTIONS[name] for name in names}


def tables(settings: Settings) -> list[str]:
    return ["scores"]


def data_files(settings: Settings) -> list[str]:
    return ["settings.json", *COLLECTED, "summary.csv", "comparisons.csv"]

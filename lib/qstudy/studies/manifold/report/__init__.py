"""The figures, tables and sentences of a manifold study."""

from qstudy.config.manifold import EMBEDDERS
from qstudy.report import COMPARED, Section, Settings, listed_in

COLLECTED: list[str] = ["runs.csv", "embeddings.csv", "notes.csv", "paths.csv", "scan.csv"]

_CAPTIONS = {
    "embeddings": "Each cloud (past three columns, its principal components) and its embeddings.",
    "distance_errors": "Mean error of the distances from 200 random points, over seeds.",
    "paths": "Geodesic paths between the chosen rows.",
    "scan": "The scan of epsilon and h on the first cloud. The cross marks the pair that was used.",
}


def _shown(*names: str) -> dict[str, str]:
    return {name: _CAPTIONS[name] for name in names}


def sections(settings: Settings) -> list[Section]:
    study, methods = settings["study"], set(settings["study"]["methods"])
    has_truth = any("noise" in cloud for cloud in settings["datasets"].values())
    has_distances = has_truth and methods - {"umap", "tsne", "laplacian", "diffusion"}
    errors = _shown("distance_errors") if has_distances else {}
    found = [Section("scores", "Scores", errors, ["scores"])]
    if methods & set(EMBEDDERS):
        embeddings = Section("embeddings", "Embeddings", _shown("embeddings"))
        found.insert(1 if has_distances else 0, embeddings)
    if study["paths"]:
        found.append(Section("paths", "Paths", _shown("paths")))
    if "published" in methods and study["published"]["H_test"]:
        found.append(Section("scan", "The scan", _shown("scan"), is_folded=True))
    return found


figures, tables = listed_in(sections)


def data_files(settings: Settings) -> list[str]:
    return ["settings.json", *COLLECTED, *COMPARED]

"""One method on one cloud: its results, and their scores."""

import time
from typing import Any

import numpy as np
from scipy.spatial import procrustes
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from qstudy.config.manifold import OURS, Manifold
from qstudy.core.hdf5 import Arrays
from qstudy.errors import QStudyError
from qstudy.manifold.estimator import QuantumManifold
from qstudy.manifold.peers import library_of, run_peer
from qstudy.manifold.scan import LOGARITHMS
from qstudy.manifold.shapes import Cloud
from qstudy.manifold.tidying import Tidy
from qstudy.manifold.waves import Array

SOURCES, TRUSTED_POINTS, TRUSTED_NEIGHBOURS, MOST_DENSE_ROWS = 200, 3000, 10, 5000


def run_method(
    method: str, cloud: Cloud, study: Manifold, seed: int
) -> tuple[dict[str, Any], Arrays]:
    """The sections of its record, and its arrays. Both are in the cloud's own rows."""
    tidy, generator = Tidy.of(cloud.points), np.random.default_rng(seed)
    sources = generator.permutation(len(tidy.points))[:SOURCES]
    record: dict[str, Any] = {"notes": tidy.notes}
    arrays, embedding, distances = dict[str, Array](), None, None
    library_of(method)  # loaded before the clock starts
    began = time.perf_counter()
    if method in OURS:
        parameters = study.published.model_dump() if method == "published" else None
        fit = QuantumManifold(study.dimensions, method, parameters, study.layout, seed).fit(
            cloud.points
        )
        embedding = fit.embedding_[tidy.rows]
        if cloud.true_distances:
            distances = fit.distances_from(tidy.rows[sources])[:, tidy.rows]
    else:
        try:
            embedding, measure = run_peer(
                method, tidy.points, study.dimensions, study.neighbours, seed
            )
        except (ValueError, RuntimeError) as error:
            raise QStudyError(f"{method}: {error}") from error
        distances = measure(sources) if measure and cloud.true_distances else None
    metrics = {"seconds": time.perf_counter() - began}
    if method in OURS:
        record |= _own_sections(fit, study)
        arrays |= _own_arrays(fit)
    if embedding is not None:
        arrays["embedding"] = tidy.per_row(embedding)
        metrics |= _embedding_scores(embedding, cloud, tidy, generator)
    if distances is not None and cloud.true_distances:
        truth = cloud.true_distances(tidy.rows[sources])[:, tidy.rows]
        errors = np.abs(distances[truth > 0] / truth[truth > 0] - 1)
        metrics |= {"distance_error": errors.mean(), "distance_error_median": np.median(errors)}
    record["notes"] = [*cloud.notes, *record["notes"]]
    return record | {"metrics": metrics, "embeddings": _rows(cloud, tidy, arrays)}, arrays


def _embedding_scores(
    embedding: Array, cloud: Cloud, tidy: Tidy, generator: np.random.Generator
) -> dict[str, float]:
    scores, some = {}, generator.permutation(len(embedding))[:TRUSTED_POINTS]
    if len(some) > 2 * TRUSTED_NEIGHBOURS:
        pair = tidy.points[some], embedding[some]
        scores["trustworthiness"] = float(trustworthiness(*pair, n_neighbors=TRUSTED_NEIGHBOURS))
    if cloud.true_embedding is not None:
        flat = np.pad(cloud.true_embedding[tidy.rows], [(0, 0), (0, embedding.shape[1] - 2)])
        scores["procrustes_disparity"] = procrustes(flat, embedding)[2]
    return scores


def _own_sections(fit: QuantumManifold, study: Manifold) -> dict[str, Any]:
    notes, sections = list(fit.notes_), dict[str, Any]()
    if fit.method == "quantum" and fit.is_smoothed_:
        notes.append("The cloud is noisy, so distances are along a smoothed surface.")
    if fit.method == "quantum" and fit.tracked_share_ < 0.5:
        notes.append(
            f"Packets made sound tracks from only {100 * fit.tracked_share_:.0f} % of the points, "
            "so the distances rest on the neighbour graph, as Isomap's do."
        )
    if fit.method == "published" and fit.scan_ is not None:
        sections["scan"] = [
            {
                "log_epsilon": LOGARITHMS[row],
                "log_h": LOGARITHMS[column],
                "deviation": value,
                "chosen": bool(np.allclose(LOGARITHMS[[row, column]], np.log(fit.scales_))),
            }
            for (row, column), value in np.ndenumerate(fit.scan_)
        ]
    sections["paths"] = []
    for start, end in study.paths:
        rows = fit.geodesic_path(start, end).tolist()
        path = {"start": start, "end": end, "length": fit.distances_from(start)[0, end]}
        sections["paths"] += [path | {"row": row} for row in rows]
    return sections | {"notes": notes}


def _own_arrays(fit: QuantumManifold) -> Arrays:
    edges = fit.graph_.tocoo()
    arrays = {"edges": np.column_stack(edges.coords), "lengths": edges.data, "pieces": fit.pieces_}
    return arrays | ({"distances": fit.dist_matrix_} if len(fit.pieces_) <= MOST_DENSE_ROWS else {})


def _rows(cloud: Cloud, tidy: Tidy, arrays: Arrays) -> dict[str, list[Any]]:
    """With a view of the cloud itself: its columns, or past three its principal components."""
    view = tidy.points
    if view.shape[1] > 3:
        view = PCA(min(3, len(view)), random_state=0).fit_transform(view)
    columns = {"row": np.arange(len(cloud.points))}
    columns |= (
        dict(zip("xyz", arrays["embedding"].T, strict=False)) if "embedding" in arrays else {}
    )
    columns |= dict(zip(("cloud_x", "cloud_y", "cloud_z"), tidy.per_row(view).T, strict=False))
    columns |= {} if cloud.colours is None else {"colour": cloud.colours}
    columns |= {} if cloud.labels is None else {"name": cloud.labels}
    return {
        name: [None if value != value else value for value in values.tolist()]
        for name, values in columns.items()
    }

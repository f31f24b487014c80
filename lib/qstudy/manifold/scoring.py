"""One method on one cloud: its results, and their scores."""

import time
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import procrustes
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from qstudy.config.manifold import OURS, Manifold
from qstudy.core.hdf5 import Arrays
from qstudy.errors import QStudyError
from qstudy.manifold.estimator import QuantumManifold
from qstudy.manifold.graphs import scale_distances
from qstudy.manifold.peers import Distances, library_of, neighbour_graph, run_peer
from qstudy.manifold.preprocessing import DistinctPoints
from qstudy.manifold.scan import LOGARITHMS
from qstudy.manifold.shapes import Cloud
from qstudy.manifold.waves import Array

SOURCES, TRUSTED_POINTS, TRUSTED_NEIGHBOURS, MOST_DENSE_ROWS = 200, 3000, 10, 5000
DIJKSTRA_NEIGHBOURS = (6, 10, 15, 30, 60)


class _Result(NamedTuple):
    """What a method found, for the distinct points."""

    embedding: Array | None
    distances: Array | None  # from the sources, where the true ones are known
    seconds: float


class _Scorer:
    """Scores every result on one cloud from the same random points."""

    def __init__(self, cloud: Cloud, distinct: DistinctPoints, seed: int) -> None:
        generator, rows = np.random.default_rng(seed), distinct.rows
        self.sources = generator.permutation(len(rows))[:SOURCES]
        self._trusted = generator.permutation(len(rows))[:TRUSTED_POINTS]
        self._points = distinct.points
        self._flat = None if cloud.true_embedding is None else cloud.true_embedding[rows]
        self._truth = None
        if cloud.true_distances:
            self._truth = cloud.true_distances(rows[self.sources])[:, rows]

    def distances(self, measure: Distances | None) -> Array | None:
        """The distances that get a score, if any do."""
        return measure(self.sources) if measure and self._truth is not None else None

    def scores(self, result: _Result) -> dict[str, float]:
        scores = {"seconds": result.seconds}
        if result.embedding is not None:
            scores |= self._embedding_scores(result.embedding)
        return scores | self._distance_scores(result.distances)

    def loss(self, result: _Result) -> float:
        """The score that a report leads with, signed so that lower is better."""
        if self._truth is not None:
            return self._distance_scores(result.distances)["distance_error"]
        return -self.scores(result).get("trustworthiness", 0)

    def _distance_scores(self, distances: Array | None) -> dict[str, float]:
        if distances is None or (truth := self._truth) is None:
            return {}
        errors = np.abs(distances[truth > 0] / truth[truth > 0] - 1)
        return {"distance_error": errors.mean(), "distance_error_median": np.median(errors)}

    def _embedding_scores(self, embedding: Array) -> dict[str, float]:
        scores = {}
        if len(self._trusted) > 2 * TRUSTED_NEIGHBOURS:
            pair = self._points[self._trusted], embedding[self._trusted]
            scores["trustworthiness"] = trustworthiness(*pair, n_neighbors=TRUSTED_NEIGHBOURS)
        if self._flat is not None:
            flat = np.pad(self._flat, [(0, 0), (0, embedding.shape[1] - 2)])
            scores["procrustes_disparity"] = procrustes(flat, embedding)[2]
        return scores


def run_method(
    method: str, cloud: Cloud, study: Manifold, seed: int
) -> tuple[dict[str, Any], Arrays]:
    """The sections of its record, and its arrays. Both are in the cloud's own rows."""
    distinct = DistinctPoints.of(cloud.points)
    scorer = _Scorer(cloud, distinct, seed)
    record: dict[str, Any] = {"notes": distinct.notes}
    arrays, chosen = dict[str, Array](), dict[str, float]()
    if method in OURS:
        fit, result = _run_ours(method, distinct, study, seed, scorer)
        record |= _own_sections(fit, study)
        arrays |= _own_arrays(fit)
    elif method == "dijkstra":
        counts = sorted({min(count, len(distinct.points) - 1) for count in DIJKSTRA_NEIGHBOURS})
        tried = ((n, _run_dijkstra(n, distinct.points, study, seed, scorer)) for n in counts)
        chosen["neighbours"], result = min(tried, key=lambda one: scorer.loss(one[1]))
    else:
        result = _run_peer(method, distinct.points, study, seed, scorer)
    if result.embedding is not None:
        arrays["embedding"] = distinct.per_row(result.embedding)
    record["notes"] = [*cloud.notes, *record["notes"]]
    record["metrics"] = scorer.scores(result) | chosen
    return record | {"embeddings": _rows(cloud, distinct, arrays)}, arrays


def _run_ours(
    method: str, distinct: DistinctPoints, study: Manifold, seed: int, scorer: _Scorer
) -> tuple[QuantumManifold, _Result]:
    parameters = study.published.model_dump() if method == "published" else None
    began, rows = time.perf_counter(), distinct.rows
    fit = QuantumManifold(study.dimensions, method, parameters, study.layout, seed)
    fit.fit_distinct(distinct)
    distances = scorer.distances(lambda sources: fit.distances_from(rows[sources])[:, rows])
    return fit, _Result(fit.embedding_[rows], distances, time.perf_counter() - began)


def _run_dijkstra(
    neighbours: int, points: Array, study: Manifold, seed: int, scorer: _Scorer
) -> _Result:
    """With our own embedding of the distances, so that only the graph differs from ours."""
    began = time.perf_counter()
    graph = neighbour_graph(points, neighbours)
    embedding = scale_distances(graph, study.dimensions, seed)
    distances = scorer.distances(lambda sources: dijkstra(graph, indices=sources))
    return _Result(embedding, distances, time.perf_counter() - began)


def _run_peer(method: str, points: Array, study: Manifold, seed: int, scorer: _Scorer) -> _Result:
    library_of(method)  # loaded before the clock starts
    began = time.perf_counter()
    try:
        embedding, measure = run_peer(method, points, study.dimensions, study.neighbours, seed)
    except (ValueError, RuntimeError) as error:
        raise QStudyError(f"{method}: {error}") from error
    distances = scorer.distances(measure)
    return _Result(embedding, distances, time.perf_counter() - began)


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


def _rows(cloud: Cloud, distinct: DistinctPoints, arrays: Arrays) -> dict[str, list[Any]]:
    """With a view of the cloud itself: its columns, or past three its principal components."""
    view = distinct.points
    if view.shape[1] > 3:
        view = PCA(min(3, len(view)), random_state=0).fit_transform(view)
    columns = {"row": np.arange(len(cloud.points))}
    columns |= (
        dict(zip("xyz", arrays["embedding"].T, strict=False)) if "embedding" in arrays else {}
    )
    columns |= dict(zip(("cloud_x", "cloud_y", "cloud_z"), distinct.per_row(view).T, strict=False))
    columns |= {} if cloud.colours is None else {"colour": cloud.colours}
    columns |= {} if cloud.labels is None else {"name": cloud.labels}
    return {
        name: [None if value != value else value for value in values.tolist()]
        for name, values in columns.items()
    }

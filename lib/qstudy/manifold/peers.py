"""Other methods, each through its own library."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra
from sklearn import manifold
from sklearn.neighbors import kneighbors_graph

from qstudy.core.limits import MAX_DENSE_POINTS
from qstudy.errors import QStudyError, TooLargeError
from qstudy.manifold.graphs import joined
from qstudy.manifold.waves import Array

Distances = Callable[[Array], Array]  # from these points to all
_LIBRARIES = {"umap": "umap-learn", "diffusion": "pydiffmap", "heat": "potpourri3d"}
_MODULES = {"umap": "umap", "diffusion": "pydiffmap.diffusion_map", "heat": "potpourri3d"}


def library_of(method: str) -> Any:
    try:
        return import_module(_MODULES[method]) if method in _MODULES else None
    except ImportError:
        raise QStudyError(f"the method {method} needs `pip install {_LIBRARIES[method]}`") from None


def run_peer(
    method: str, points: Array, dimensions: int, neighbours: int, seed: int
) -> tuple[Array | None, Distances | None]:
    library = library_of(method)
    match method:
        case "isomap":
            if len(points) > MAX_DENSE_POINTS:
                raise TooLargeError(f"isomap is dense, and takes {MAX_DENSE_POINTS:,} points")
            fit = manifold.Isomap(n_neighbors=neighbours, n_components=dimensions).fit(points)
            return fit.embedding_, lambda sources: fit.dist_matrix_[sources]
        case "umap":
            learner = library.UMAP(n_components=dimensions, random_state=seed, n_jobs=1)
        case "tsne":
            learner = manifold.TSNE(dimensions, random_state=seed)
        case "laplacian":
            learner = manifold.SpectralEmbedding(
                dimensions, n_neighbors=neighbours, random_state=seed
            )
        case "diffusion":
            learner = library.DiffusionMap.from_sklearn(n_evecs=dimensions, alpha=1)
        case "heat":
            if points.shape[1] != 3:
                raise QStudyError(f"the heat method takes 3 columns, got {points.shape[1]}")
            solver = library.PointCloudHeatSolver(points)
            return None, lambda sources: np.array([*map(solver.compute_distance, sources)])
        case _:
            graph = neighbour_graph(points, int(method.rpartition("_")[2]))
            return None, lambda sources: dijkstra(graph, indices=sources)
    return np.asarray(learner.fit_transform(points), float), None


def neighbour_graph(points: Array, neighbours: int) -> Any:
    """Straight lines to each point's nearest neighbours: symmetric, sparse and in one piece."""
    directed = kneighbors_graph(points, min(neighbours, len(points) - 1), mode="distance")
    return joined(directed.maximum(directed.T), points)[0]

"""What is done with a sparse graph of lengths: joining its pieces, paths and embeddings."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from sklearn.metrics import pairwise_distances_argmin

from qstudy.core.limits import MAX_LAYOUT_POINTS
from qstudy.core.threads import one_blas_thread
from qstudy.errors import TooLargeError
from qstudy.manifold.shortest_paths import distances_from
from qstudy.manifold.waves import Array

LANDMARKS, FEWER_LANDMARKS, MANY_POINTS = 400, 100, 20_000


def joined(graph: Any, points: Array) -> tuple[Any, Array]:
    """The graph with its pieces linked by their shortest gaps, and each point's piece before."""
    pieces = labels = connected_components(graph)[1]
    while labels.any():
        links = set()
        for piece in np.argsort(np.bincount(labels))[:-1]:
            inside, outside = np.flatnonzero(labels == piece), np.flatnonzero(labels != piece)
            nearest = outside[pairwise_distances_argmin(points[inside], points[outside])]
            best = np.linalg.norm(points[inside] - points[nearest], axis=1).argmin()
            links |= {(inside[best], nearest[best]), (nearest[best], inside[best])}
        a, b = np.array([*links], np.int32).T
        gaps = np.linalg.norm(points[a] - points[b], axis=1)
        graph = graph + sparse.csr_array((gaps, (a, b)), graph.shape)
        labels = connected_components(graph)[1]
    return graph, pieces


def shortest_path(graph: Any, start: int, end: int) -> Array:
    """The points along it. Long edges cost a little more, so that it keeps to the surface."""
    costs = graph.copy()
    costs.data *= 1 + 0.01 * (graph.data / np.quantile(graph.data, 0.25)) ** 2
    before, path = dijkstra(costs, indices=start, return_predecessors=True)[1], [end]
    while path[-1] != start:
        path.append(before[path[-1]])
    return np.array(path[::-1])


def scale_distances(graph: Any, dimensions: int, seed: Any) -> Array:
    """Classical scaling of the landmarks' distances, with all points placed by their distances to
    the landmarks (de Silva and Tenenbaum 2004). In a small cloud every point is one."""
    size = graph.shape[0]
    wanted = max(LANDMARKS if size <= MANY_POINTS else FEWER_LANDMARKS, 2 * dimensions)
    landmarks = np.sort(np.random.default_rng(seed).permutation(size)[:wanted])
    squares = distances_from(graph, landmarks)
    squares **= 2
    among = squares[:, landmarks]
    means = among.mean(1, keepdims=True)
    with one_blas_thread():
        values, vectors = np.linalg.eigh(-0.5 * (among - means - means.T + means.mean()))
    values, vectors = values[::-1][:dimensions], vectors[:, ::-1][:, :dimensions]
    is_real = values > 1e-10 * values[0]
    squares -= means
    embedding = np.zeros((size, dimensions))
    embedding[:, : is_real.sum()] = (
        -0.5 * squares.T @ (vectors[:, is_real] / np.sqrt(values[is_real]))
    )
    embedding -= embedding.mean(0)
    largest = embedding[np.abs(embedding).argmax(0), range(dimensions)]
    return embedding * np.where(largest < 0, -1, 1)


def lay_out(graph: Any, dimensions: int, seed: Any) -> Array:
    """The published embedding: Fruchterman and Reingold's layout, which ignores the lengths."""
    import networkx

    if (size := graph.shape[0]) > MAX_LAYOUT_POINTS:
        raise TooLargeError(f"the graph layout takes {MAX_LAYOUT_POINTS:,} points, got {size:,}")
    edges = networkx.from_scipy_sparse_array(graph)
    places = networkx.spring_layout(edges, dim=dimensions, weight=None, seed=seed, method="force")
    return np.array([places[point] for point in range(size)], float)


def embed(graph: Any, dimensions: int, layout: str, seed: int) -> Array:
    return (lay_out if layout == "graph" else scale_distances)(graph, dimensions, seed)

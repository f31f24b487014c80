"""Our variant: a sparse graph of geodesic lengths, with nothing to tune and no units."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from sklearn.neighbors import NearestNeighbors

from qstudy.core.limits import BATCH_BYTES
from qstudy.core.progress import Progress
from qstudy.core.threads import map_on_threads
from qstudy.manifold.surface import Surface, find_surface
from qstudy.manifold.tracks import arc_lengths, compact_cells, follow
from qstudy.manifold.waves import Array

WIDTH_NEIGHBOUR, CHORDS = 16, 10
KERNEL_REACH, KERNEL_NEIGHBOURS, BALANCING_ROUNDS = 2.6, 128, 20
STEEPEST = 0.6  # the sine at which a long chord is taken to leave the surface
WHOLE, SOURCES, HALO, PATCH = 3000, 800, 8, 3600  # points, but the halo is in kernel widths
FEWEST_FOR_WAVES = 100
DIRECTIONS, FEWER_DIRECTIONS = 16, 8  # in a large cloud, long paths have many hops to choose from


class Geodesics(NamedTuple):
    graph: Any  # symmetric and sparse
    surface: Surface
    tracked_share: float  # of the points from which some packet made a sound step


def geodesic_graph(points: Array) -> Geodesics:
    """The points are distinct, and at least two."""
    surface = find_surface(points)
    count = min(len(points) - 1, KERNEL_NEIGHBOURS)
    distances, neighbours = NearestNeighbors(n_neighbors=count).fit(surface.points).kneighbors()
    width = float(np.median(distances[:, min(count, WIDTH_NEIGHBOUR) - 1]))
    scaled = surface._replace(points=surface.points / width)
    distances /= width
    is_sound = _stays_on(scaled, neighbours, distances)

    near = _pairs(neighbours[:, :CHORDS], is_sound[:, :CHORDS])
    lengths = _arcs(scaled, *near) if surface.is_flat else distances[:, :CHORDS].ravel()
    chords = _union(lengths, *near, len(points))
    within = is_sound & (distances < KERNEL_REACH)
    kernel = _union(np.exp(-(distances[within] ** 2)), *_pairs(neighbours, within), len(points))
    del distances, neighbours
    if len(points) < FEWEST_FOR_WAVES:
        return Geodesics(chords * width, surface, 0)
    starts, hits, lengths = _tracks(scaled, _balanced(kernel), chords)
    # A pair that is hit often gets its mean length, unless a chord already joins it.
    ends = np.r_[starts, hits], np.r_[hits, starts]
    means = sparse.csr_array((np.r_[lengths, lengths], ends), chords.shape)
    means.data /= sparse.csr_array((np.ones(len(ends[0])), ends), chords.shape).data
    graph = chords + means - means.multiply(chords.astype(bool))
    return Geodesics(graph.tocsr() * width, surface, len(np.unique(starts)) / len(points))


def _pairs(neighbours: Array, chosen: Array) -> tuple[Array, Array]:
    return np.nonzero(chosen)[0].astype(np.int32), neighbours[chosen].astype(np.int32)


def _union(values: Array, rows: Array, columns: Array, size: int) -> Any:
    directed = sparse.csr_array((values, (rows, columns)), (size, size))
    return directed.maximum(directed.T).tocsr()


def _arcs(surface: Surface, rows: Array, columns: Array) -> Array:
    points, frames = surface.points, surface.frames
    pieces = -(-len(rows) * frames[0].nbytes // BATCH_BYTES)
    lengths = [
        arc_lengths(points[b] - points[a], frames[a], frames[b])
        for a, b in zip(np.array_split(rows, pieces), np.array_split(columns, pieces), strict=True)
    ]
    return np.concatenate(lengths)


def _stays_on(surface: Surface, neighbours: Array, distances: Array) -> Array:
    """False for a neighbour on another fold: it is far, and steeply off a tangent plane."""
    is_sound = np.ones(neighbours.shape, bool)
    for column in range(neighbours.shape[1] if surface.is_flat else 0):
        others, lengths = neighbours[:, column], distances[:, column]
        chords = surface.points.take(others, 0) - surface.points
        ends = surface.frames, surface.frames.take(others, 0)
        along = (np.einsum("ijk,ik->ji", frames, chords, order="C") for frames in ends)
        off_squared = lengths**2 - np.minimum(*((own**2).sum(0) for own in along))
        is_sound[:, column] = off_squared < np.maximum(STEEPEST * lengths, 1) ** 2
    return is_sound | (np.arange(neighbours.shape[1]) == 0)


def _balanced(kernel: Any) -> Any:
    """With quadrature weights, so that uneven sampling does not scatter the waves."""
    kernel, weights = kernel + sparse.eye_array(kernel.shape[0]), np.ones(kernel.shape[0])
    for _ in range(BALANCING_ROUNDS):
        weights /= kernel @ weights
    kernel.data *= weights[kernel.indices] * weights.repeat(np.diff(kernel.indptr))
    return kernel


def _tracks(surface: Surface, weights: Any, chords: Any) -> tuple[Array, Array, Array]:
    points, size = surface.points, len(surface.points)
    cells = list(compact_cells(points, np.arange(size), size if size <= WHOLE else SOURCES))
    progress = Progress("Propagating", len(cells))

    def on_patch(cell: Array) -> tuple[Array, Array, Array]:
        away = dijkstra(chords, indices=cell, min_only=True, limit=HALO)
        halo = np.flatnonzero(np.isfinite(away) & (away > 0))
        halo = halo[np.argsort(away[halo], kind="stable")[: PATCH - len(cell)]]
        patch = np.concatenate([cell, np.sort(halo)]).astype(np.int32)
        own = points[patch], surface.frames[patch], weights[patch][:, patch]
        starts, hits, lengths = follow(
            *own, len(cell), FEWER_DIRECTIONS if cells[1:] else DIRECTIONS
        )
        progress.step(f"{len(cells)} patches")
        moved = starts != hits
        return patch[starts[moved]], patch[hits[moved]], lengths[moved]

    starts, hits, lengths = map(np.concatenate, zip(*map_on_threads(on_patch, cells), strict=True))
    return starts, hits, lengths

"""The surface that a cloud lies on: its dimension, its tangents, and the cloud without noise."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from qstudy.core.limits import BATCH_BYTES
from qstudy.manifold.waves import Array

SIZES = (12, 24, 48, 96, 192)  # of the neighbourhoods in which to look for a flat one
PROBES, MOST_DIMENSIONS = 256, 5
FLAT = 0.2  # variance across a surface, against the least along it


class Surface(NamedTuple):
    points: Array
    frames: Array  # (points, dimension, columns): orthonormal tangents
    is_flat: bool  # if not, the tangents are only the leading directions
    is_smoothed: bool


def find_surface(points: Array) -> Surface:
    """Curvature makes larger neighbourhoods less flat, and noise smaller ones. So if a larger one
    is flattest there is noise, and each point moves onto a quadratic fit to its neighbours."""
    search = NearestNeighbors().fit(points)
    dimension, size, flatness = _flattest(points, search)
    is_smoothed = flatness < FLAT and size > SIZES[0]
    if is_smoothed:
        points = np.vstack([_on_quadric(near, dimension) for near in _around(points, search, size)])
        search.fit(points)
    size = min(len(points) - 1, max(SIZES[0], 5 * dimension))
    frames = np.vstack([_axes(near)[1][:, :dimension] for near in _around(points, search, size)])
    return Surface(points, frames, flatness < FLAT, is_smoothed)


def _around(points: Array, search: NearestNeighbors, size: int) -> Iterator[Array]:
    """Batches of neighbourhoods, each with its own point first."""
    step = max(1, BATCH_BYTES // (8 * size * points.shape[1]))
    for start in range(0, len(points), step):
        yield points[search.kneighbors(points[start : start + step], size + 1, False)]


def _axes(neighbourhoods: Array) -> tuple[Array, Array]:
    centred = neighbourhoods - neighbourhoods.mean(1, keepdims=True)
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    return spreads**2, axes


def _flattest(points: Array, search: NearestNeighbors) -> tuple[int, int, float]:
    """The dimension and size of neighbourhood with the sharpest fall in variance, and that fall."""
    probes = points[np.random.default_rng(0).permutation(len(points))[:PROBES]]
    best = 1.0, SIZES[0], 0
    for size in (size for size in SIZES if 8 * size <= len(points) or size == SIZES[0]):
        near = points[search.kneighbors(probes, min(size + 1, len(points)), False)]
        variances = _axes(near)[0][:, : MOST_DIMENSIONS + 1]
        floor = 1e-12 * variances[:, :1]
        falls = np.median((variances[:, 1:] + floor) / (variances[:, :-1] + floor), axis=0)
        for dimension, fall in enumerate(falls, 1):  # the first, since curvature makes later ones
            if fall < FLAT:
                best = (float(fall), size, dimension) if fall < 0.8 * best[0] else best
                break
        if best[0] < 1e-3:
            break
    flatness, size, dimension = best
    if flatness >= FLAT:  # it fills its space, or has too many dimensions to tell
        columns = points.shape[1]
        dimension = min(columns if columns <= MOST_DIMENSIONS else 3, len(points) - 1)
    return dimension, size, flatness


def _on_quadric(neighbourhoods: Array, dimension: int) -> Array:
    offsets = neighbourhoods - neighbourhoods[:, :1]
    along = offsets @ _axes(neighbourhoods)[1][:, :dimension].transpose(0, 2, 1)
    along /= np.abs(along).max((1, 2), keepdims=True)
    pairs = combinations_with_replacement(range(dimension), 2)
    terms = [np.ones(along.shape[:2]), *np.moveaxis(along, -1, 0)]
    design = np.stack([*terms, *(along[..., a] * along[..., b] for a, b in pairs)], axis=-1)
    return neighbourhoods[:, 0] + (np.linalg.pinv(design)[:, :1] @ offsets)[:, 0]

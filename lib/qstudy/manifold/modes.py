"""The slow modes of a sparse kernel, by subspace iteration."""

from typing import Any

import numpy as np
from scipy import sparse

from qstudy.core.numba_cache import compiled_on_call
from qstudy.core.threads import map_on_threads
from qstudy.manifold.waves import Array, Modes

POINTS_PER_MODE, SPARE, ROUNDS = 11, 1.3, 3
COLUMNS_AT_ONCE = 96
FAST = 0.15  # about the largest eigenvalue past the subspace; the filter damps from 0 to here


def slow_modes(weights: Any) -> tuple[Modes, Array]:
    """With frequencies for lengths in kernel widths, and the eigenvalues."""
    masses, size = weights.sum(1), weights.shape[0]
    scale = sparse.diags_array(masses**-0.5)
    matrix = (scale @ weights @ scale).astype(np.float32).tocsr()
    count = min(size, max(8, size // POINTS_PER_MODE))

    def times(block: Array) -> Array:
        return _product(matrix.indptr, matrix.indices, matrix.data, block)

    def filtered(columns: Array) -> Array:
        """By the cubic Chebyshev polynomial, as the product of its three factors."""
        columns = np.ascontiguousarray(columns)
        for root in FAST / 2 * (1 + np.cos(np.pi * np.array([1, 3, 5]) / 6)):
            columns = times(columns) - np.float32(root) * columns
        return columns

    shape = size, min(size, int(SPARE * count))
    block = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(ROUNDS):
        parts = np.hsplit(block, range(COLUMNS_AT_ONCE, shape[1], COLUMNS_AT_ONCE))
        block = _orthonormal(np.hstack(map_on_threads(filtered, parts)))
    values, rotation = np.linalg.eigh((block.T @ times(block)).astype(float))
    values = values[::-1][:count].clip(1e-6, 1)
    vectors = block @ rotation[:, ::-1][:, :count].astype(np.float32)
    # The logarithm undoes the Gaussian kernel's dispersion.
    return Modes.of(vectors, masses, np.sqrt(-4 * np.log(values))), values


def _orthonormal(block: Array) -> Array:
    wide = block.astype(float)
    gram = wide.T @ wide
    lower = np.linalg.cholesky(gram + 1e-13 * np.trace(gram) * np.eye(len(gram)))
    return block @ np.linalg.inv(lower).T.astype(np.float32)


@compiled_on_call(nogil=True, fastmath=True)
def _product(starts: Array, columns: Array, values: Array, block: Array) -> Array:
    """SciPy's own product is not vectorised."""
    result = np.zeros_like(block)
    for row in range(len(block)):
        total = result[row]
        for entry in range(starts[row], starts[row + 1]):
            value, other = values[entry], block[columns[entry]]
            for column in range(len(total)):
                total[column] += value * other[column]
    return result

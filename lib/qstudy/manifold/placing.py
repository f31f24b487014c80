"""Places unseen points in an embedding."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from qstudy.core.limits import BATCH_BYTES
from qstudy.manifold.waves import Array

NEIGHBOURS, RIDGE = 10, 1e-2


def place(new: Array, points: Array, embedding: Array) -> Array:
    """Each is the affine mix of its nearest known points that best rebuilds it, as in locally
    linear embedding. A known point keeps its place."""
    count, centre = min(NEIGHBOURS, len(points)), points.mean(0)
    search = NearestNeighbors(n_neighbors=count).fit(points - centre)
    step, placed = max(1, BATCH_BYTES // (8 * count * points.shape[1])), [embedding[:0]]
    for start in range(0, len(new), step):
        rows = new[start : start + step]
        near = search.kneighbors(rows - centre, return_distance=False)
        offsets = points[near] - rows[:, None]
        gram = offsets @ offsets.transpose(0, 2, 1)
        squares = np.einsum("ijj->ij", gram).copy()
        gram += RIDGE * squares.mean(1)[:, None, None] * np.eye(count)
        shares = np.linalg.solve(gram, np.ones(count))
        is_known = (squares == 0).any(1)
        shares[is_known] = squares[is_known] == 0
        placed.append(
            np.einsum("ij,ijk->ik", shares / shares.sum(1, keepdims=True), embedding[near])
        )
    return np.vstack(placed)

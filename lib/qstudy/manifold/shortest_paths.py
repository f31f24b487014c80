"""Shortest paths from many sources: Dijkstra's lengths, several times as fast.

Sources that lie close together reach the other points in nearly the same order. So they go side by
side in the lanes of a vector, and a few rounds of relaxing edges in that order settle them all.
"""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra

from qstudy.core.numba_cache import compiled_on_call
from qstudy.core.threads import map_on_threads
from qstudy.manifold.waves import Array
from qstudy.simulator import reals
from qstudy.simulator.lanes import OPTIONS, VECTOR_BYTES
from qstudy.simulator.reals import lane_sum, load_row, minimum, store_row

LANES = VECTOR_BYTES // 4
SOURCES_PER_CENTRE, CENTRES_AT_ONCE = 128, 256
MOST_POINTS_PER_SOURCE, FEWEST_POINTS = 8, 500  # otherwise Dijkstra is as fast


def distances_from(graph: Any, sources: Array) -> Array:
    """(sources, points), in a symmetric sparse graph that is in one piece."""
    size = graph.shape[0]
    if size < FEWEST_POINTS or MOST_POINTS_PER_SOURCE * len(sources) < size:
        return dijkstra(graph, indices=sources)
    centres = np.unique(sources[::SOURCES_PER_CENTRE])
    nearest = dijkstra(graph, indices=centres, min_only=True, return_predecessors=True)[2][sources]
    distances, beyond = np.empty((len(sources), size)), 2 * graph.data.sum()
    edges = graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data

    def around(centre_and_lengths: tuple[int, Array]) -> None:
        centre, lengths = centre_and_lengths
        waiting = np.flatnonzero(nearest == centre)
        while len(waiting):
            rows, waiting = np.split(waiting[np.argsort(lengths[sources[waiting]])], [LANES])
            order = np.argsort(lengths)
            known = np.full((size, LANES), beyond)
            known[sources[rows], range(len(rows))] = 0
            _relax(*edges, order, np.ones(size, bool), known.view(np.float32).ravel())
            distances[rows] = known[:, : len(rows)].T
            lengths = distances[rows[-1]]  # the next sources are those nearest to this one

    for start in range(0, len(centres), CENTRES_AT_ONCE):
        some = centres[start : start + CENTRES_AT_ONCE]
        map_on_threads(around, list(zip(some, dijkstra(graph, indices=some), strict=True)))
    return distances


@compiled_on_call(uses=[reals], nogil=True, **OPTIONS)
def _relax(
    starts: Array, ends: Array, lengths: Array, order: Array, is_due: Array, known: Array
) -> None:
    """Rounds go outward and inward in turn. A point is due while a neighbour has news for it."""
    is_outward, has_changed = True, True
    while has_changed:
        has_changed = False
        for place in range(len(order)):
            point = order[place if is_outward else len(order) - 1 - place]
            if not is_due[point]:
                continue
            is_due[point] = False
            best = before = load_row(known, point)
            for edge in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
                best = minimum(load_row(known, ends[edge]) + lengths[edge], best)
            if lane_sum(before - best) > 0:
                store_row(known, point, best)
                has_changed = True
                for edge in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
                    is_due[np.uint32(ends[edge])] = True
        is_outward = not is_outward

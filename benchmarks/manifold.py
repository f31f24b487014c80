"""Times manifold learning beside Dijkstra on a neighbour graph. Each case has its own process."""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from qstudy.config.published_manifold import PublishedParameters
from qstudy.manifold import QuantumManifold
from qstudy.manifold.published import arrival_times
from qstudy.manifold.shapes import Cloud, sphere, swiss_roll
from qstudy.manifold.waves import Array
from scipy.sparse.csgraph import dijkstra
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits
from timing import best_of

NEIGHBOURS = (10, 30, 60)
REPEATS, SECONDS = 5, 5  # the best of as many runs as start in that time
CASES: dict[str, Callable[[], Cloud]] = {
    "sphere, 1,500": partial(sphere, 1500, 31),
    "roll, 1,500": partial(swiss_roll, 1500, 32),
    "sphere, 2,000, noise 0.02": partial(sphere, 2000, 33, noise=0.02),
    "roll, 2,000, noise 0.01": partial(swiss_roll, 2000, 34, noise=0.01),
    "roll, 2,000, noise 0.02": partial(swiss_roll, 2000, 34, noise=0.02),
    "roll, 10,000": partial(swiss_roll, 10_000, 35),
    "sphere, 100,000": partial(sphere, 100_000, 36),
}


def cell(find_distances: Callable[[], Array], truth: Array) -> str:
    ms, distances = best_of(find_distances, SECONDS, most=REPEATS)
    error = np.abs(distances[truth > 0] / truth[truth > 0] - 1).mean()
    return f"{100 * error:.2f} in {ms / 1e3:.2f} s"


def by_dijkstra(points: Array, neighbours: int, sources: Array) -> Array:
    return dijkstra(kneighbors_graph(points, neighbours, mode="distance"), False, sources)


def row(name: str) -> str:
    cloud = CASES[name]()
    assert cloud.true_distances
    sources = np.arange(len(cloud.points) if len(cloud.points) <= 2000 else 20)
    truth = cloud.true_distances(sources)
    QuantumManifold().fit(cloud.points[:600])  # loads the compiled code
    ours = cell(lambda: QuantumManifold().fit(cloud.points).distances_from(sources), truth)
    cells = [ours, f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f}"]
    cells += [cell(partial(by_dijkstra, cloud.points, k, sources), truth) for k in NEIGHBOURS]
    return f"| {name} | {' | '.join(cells)} |"


def published_seconds() -> float:
    parameters = PublishedParameters(logepsilon=-4.5, alpha=1, dt=0.1, nProp=15, nColl=20)
    points = sphere(1000, regular=True).points
    with threadpool_limits(1):
        began = time.process_time()
        arrival_times(points, parameters)
        return time.process_time() - began


if __name__ == "__main__":
    print("\nMean error of geodesic distances in %, and best wall time\n")
    print("| Cloud | qstudy | Peak GiB |", " | ".join(f"Dijkstra, {k}" for k in NEIGHBOURS), "|")
    print("|---" * (3 + len(NEIGHBOURS)) + "|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for line in pool.map(row, CASES):
            print(line, flush=True)
    print(
        f"\nThe published method on 1,000 regular points: {published_seconds():.1f} s of one core"
    )

"""The published method: the distance between two points is a packet's time of arrival."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import scipy

from qstudy.config.published_manifold import PublishedParameters
from qstudy.core.limits import MAX_PUBLISHED_POINTS
from qstudy.core.progress import Progress, log
from qstudy.errors import QStudyError, TooLargeError
from qstudy.manifold.charts import Chart, chart_at
from qstudy.manifold.waves import Array, Modes, single

VALUES_AT_ONCE = 1 << 19
TRIAL_PACKETS, TRIAL_AGREEMENT = 300, 0.998


def squared_distances(points: Array) -> Array:
    if len(points) > MAX_PUBLISHED_POINTS:
        raise TooLargeError(
            f"the published method works on dense matrices and takes at most "
            f"{MAX_PUBLISHED_POINTS:,} points, got {len(points):,}; the default method is sparse"
        )
    return scipy.spatial.distance.cdist(points, points, "sqeuclidean")


def diffusion_weights(squares: Array, epsilon: float) -> Array:
    weights = np.exp(-np.minimum(squares / epsilon, 200))
    totals = weights.sum(1)
    weights /= totals
    weights /= totals[:, None]
    return weights


def arrival_times(
    points: Array, parameters: PublishedParameters, scales: tuple[float, float] | None = None
) -> Array:
    """The matrix D, with 0 for a pair that no packet joined. The points are distinct."""
    packets = _Packets(points, parameters, *(scales or parameters.scales()))
    modes = packets.fewest_modes()
    locate, count = packets.locator(modes), len(points)
    first_step = np.full((count, count), np.inf, np.float32)
    batch = max(1, VALUES_AT_ONCE // (count * packets.directions))
    progress = Progress("Propagating", count)
    for start in range(0, count, batch):
        sources = np.arange(start, min(start + batch, count))
        ranks = np.tile(np.arange(packets.directions), (len(sources), 1))
        hits = packets.hits(modes, locate, packets.launch(modes, sources, ranks))
        for step in range(len(hits), 0, -1):  # the earliest is written last
            first_step[sources.repeat(packets.directions), hits[step - 1]] = step
        progress.step(f"point {start:,} of {count:,}", len(sources))
    if packets.spilt:
        log.warning("Some packets had over a tenth of their mass off their chart; raise delta_PCA")
    times = np.minimum(first_step, first_step.T).astype(float) * parameters.dt
    np.fill_diagonal(times, 0)
    return np.nan_to_num(times, copy=False, posinf=0)


class _Packets:
    def __init__(
        self, points: Array, parameters: PublishedParameters, epsilon: float, h: float
    ) -> None:
        if np.isnan(h):
            raise QStudyError(f"alpha is {parameters.alpha:g}, too close to -2 to give an h")
        self.points, self.parameters, self.h = points - points.mean(0), parameters, h
        self.squares = squared_distances(points)
        self.directions = min(parameters.nColl, len(points) - 1)
        self.spilt = False
        self.chart: Callable[[int], Chart] = cache(
            lambda source: chart_at(source, self.points, self.squares[source], parameters, h)
        )
        weights = diffusion_weights(self.squares, epsilon)
        masses = weights.sum(1)
        weights /= np.sqrt(masses)
        weights /= np.sqrt(masses)[:, None]
        values, vectors = np.linalg.eigh(weights)
        frequencies = np.sqrt(4 * np.abs(1 - values[::-1]) / epsilon)
        self.all_modes = Modes.of(vectors[:, ::-1], masses, frequencies)
        self._tree = scipy.spatial.KDTree(self.points)

    def launch(self, modes: Modes, sources: Array, ranks: Array) -> Array:
        """Packets from each source to its neighbours of these `ranks`: (sources, directions)."""
        envelopes = np.zeros((len(sources), len(self.points)))
        phases = np.zeros((*ranks.shape, len(self.points)), np.float32)
        whole: Any = slice(None)
        for place, source in enumerate(sources):
            if self.parameters.PCA_PREP:
                members, offsets = self.chart(source)
                squares = (offsets**2).sum(1)
            else:
                members, offsets = whole, self.points - self.points[source]
                squares = self.squares[source]
            nearest = np.argsort(squares, kind="stable")
            nearest = nearest[squares[nearest] > 0]
            if not len(nearest):
                raise QStudyError("a point is alone in its chart; raise delta_PCA")
            aims = nearest[ranks[place] % len(nearest)]
            momenta = offsets[aims] / np.sqrt(squares[aims])[:, None]
            envelopes[place, members] = np.exp(-np.minimum(squares / (2 * self.h), 200))
            phases[place][:, members] = momenta @ offsets.T / self.h
        return modes.launch(envelopes, phases)

    def hits(self, modes: Modes, locate: Callable[[Array], Array], coefficients: Array) -> Array:
        """(steps, packets): the point that each is nearest to."""
        times = self.parameters.dt * np.arange(1, self.parameters.nProp + 1)
        return np.array([locate(modes.advance(coefficients, time)) for time in times])

    def fewest_modes(self) -> Modes:
        """As few as give a sample of packets the hits that all modes give."""
        count, every = len(self.points), self.all_modes
        generator = np.random.default_rng(0)
        sources = generator.permutation(count)[:TRIAL_PACKETS]
        trial = self.launch(
            every, sources, generator.integers(self.directions, size=(len(sources), 1))
        )
        expected, size = self.hits(every, self.locator(every), trial), 48
        while size < 0.7 * count:
            modes = every.leading(size)
            found = self.hits(modes, self.locator(modes), trial[..., :size])
            if np.mean(found == expected) >= TRIAL_AGREEMENT:
                return modes
            size = -(-size * 5 // 64) * 16
        return every

    def locator(self, modes: Modes) -> Callable[[Array], Array]:
        """From coefficients to the points that the packets hit."""
        own, size = self.parameters, len(modes.vectors)
        reach = np.abs(self.points).max()
        moments = single(np.column_stack([np.ones(len(self.points)), self.points / reach]))

        def nearest(sums: Array) -> Array:
            return self._tree.query(reach * sums[:, 1:] / np.maximum(sums[:, :1], 1e-30))[1]

        def from_densities(coefficients: Array) -> Array:
            real, imaginary = modes.amplitudes(coefficients)
            densities = real * real + imaginary * imaginary
            if own.USE_MAX:
                return densities.argmax(1)
            if own.prob_thresh:
                densities *= densities > own.prob_thresh * densities.max(1, keepdims=True)
            return self._in_charts(densities) if own.PCA_MEAS else nearest(densities @ moments)

        if own.USE_MAX or own.prob_thresh or own.PCA_MEAS or size * len(moments.T) > len(moments):
            return from_densities
        # The plain mean is a ratio of quadratic forms, which need no amplitudes.
        forms = single(
            np.hstack([modes.vectors * moment @ modes.vectors.T for moment in moments.T])
        )

        def from_forms(coefficients: Array) -> Array:
            flat = coefficients.reshape(-1, size)
            sums = (flat @ forms).reshape(len(flat), -1, size) @ flat[..., None]
            return nearest(sums.reshape(2, len(flat) // 2, -1).sum(0))

        return from_forms

    def _in_charts(self, densities: Array) -> Array:
        hits = []
        for density in densities:
            members, coordinates = self.chart(int(density.argmax()))
            inside = density[members]
            self.spilt |= inside.sum() < 0.9 * density.sum()
            mean = inside @ coordinates / max(inside.sum(), 1e-30)
            hits.append(members[((coordinates - mean) ** 2).sum(1).argmin()])
        return np.array(hits)

"""The published method's local PCA."""

from typing import NamedTuple

import numpy as np

from qstudy.config.published_manifold import PublishedParameters
from qstudy.manifold.waves import Array

FRAME_POINTS, DEFAULT_SHARE, NO_VARIANCE = 50, 0.95, 1e-10


class Chart(NamedTuple):
    members: Array
    coordinates: Array  # about the chart's own point


def chart_at(
    source: int, points: Array, squares: Array, parameters: PublishedParameters, h: float
) -> Chart:
    """`squares` holds each point's squared distance from the source."""
    radius = parameters.delta_PCA or 2 * h
    step, needed = parameters.gamma * radius, min(FRAME_POINTS, len(points)) - 1
    reach = (np.partition(squares, needed)[needed] // step + 1) * step
    _, spreads, axes = np.linalg.svd(points[squares < reach] - points[source], full_matrices=False)
    shares = spreads**2 / (spreads**2).sum()
    wanted = parameters.PCA_dims or DEFAULT_SHARE
    count = int(wanted) if wanted >= 1 else int(np.searchsorted(shares.cumsum(), wanted)) + 1
    frame = axes[: min(count, int((shares > NO_VARIANCE).sum()))]
    members = np.flatnonzero(squares < radius)
    return Chart(members, (points[members] - points[source]) @ frame.T)

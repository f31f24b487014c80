"""The published scan for epsilon and h: a packet of unit momentum should have h^2 <L> = 1."""

import numpy as np

from qstudy.manifold.published import diffusion_weights, squared_distances
from qstudy.manifold.waves import Array

LOGARITHMS = np.arange(-10, 6, 0.5)


def scan(points: Array, packets: int, seed: int = 0) -> Array:
    """The mean deviation, capped at 1, by ln epsilon (rows) and ln h (columns)."""
    squares = squared_distances(points)
    sources = np.random.default_rng(seed).integers(len(points), size=packets)
    aims = points[np.argsort(squares[sources], axis=1, kind="stable")[:, 1]] - points[sources]
    momenta = aims / np.linalg.norm(aims, axis=1, keepdims=True)
    along = momenta @ points.T - (momenta * points[sources]).sum(1, keepdims=True)
    h = np.exp(LOGARITHMS)[:, None, None]
    waves = np.exp(-np.minimum(squares[sources] / (2 * h), 200) - 1j * along / h)
    waves /= np.linalg.norm(waves, axis=-1, keepdims=True)
    parts, table = np.stack([waves.real, waves.imag]).reshape(-1, len(points)), []
    for epsilon in np.exp(LOGARITHMS):
        weights = diffusion_weights(squares, epsilon)
        kept = (parts @ weights / weights.sum(1) * parts).sum(1).reshape(2, -1, packets).sum(0)
        table.append(np.abs(h[..., 0] ** 2 * 4 / epsilon * (1 - kept) - 1).mean(1))
    return np.minimum(table, 1)


def best_scales(table: Array, points: Array) -> tuple[float, float]:
    """The minimum among packets that are narrower than the cloud; wider ones can fit by chance."""
    is_narrow = np.exp(LOGARITHMS) <= max(points.var(0).sum() / 2, np.exp(LOGARITHMS[0]))
    narrow = table[:, is_narrow]
    epsilon, h = np.exp(LOGARITHMS[list(np.unravel_index(narrow.argmin(), narrow.shape))])
    return float(epsilon), float(h)

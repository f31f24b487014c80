"""Clouds whose geodesics are known."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from qstudy.manifold.waves import Array


class Cloud(NamedTuple):
    points: Array
    colours: Array | None = None
    labels: Array | None = None
    true_distances: Callable[[Array], Array] | None = None  # from these rows to all
    true_embedding: Array | None = None
    notes: tuple[str, ...] = ()


def sphere(count: int, seed: int = 0, regular: bool = False, noise: float = 0) -> Cloud:
    """The unit sphere: uniform at random, or a Fibonacci lattice."""
    generator = np.random.default_rng(seed)
    heights, turns = generator.uniform(-1, 1, count), generator.random(count)
    if regular:
        heights, turns = (2 * np.arange(count) + 1) / count - 1, np.arange(count) * (5**0.5 - 1) / 2
    ring = np.sqrt(1 - heights**2) * np.exp(2j * np.pi * turns)
    clean = np.column_stack([ring.real, ring.imag, heights])
    return Cloud(
        clean + generator.normal(0, noise, clean.shape),
        heights,
        true_distances=lambda rows: 2 * np.arcsin(np.minimum(cdist(clean[rows], clean) / 2, 1)),
    )


def swiss_roll(count: int, seed: int = 0, noise: float = 0) -> Cloud:
    """scikit-learn's, with each axis rescaled to [0, 1]."""
    from scipy.integrate import cumulative_trapezoid
    from sklearn.datasets import make_swiss_roll

    raw, angles = make_swiss_roll(count, random_state=seed)
    spans = np.ptp(raw, axis=0)
    clean = (raw - raw.min(0)) / spans
    t = np.linspace(1.5 * np.pi, 4.5 * np.pi, 100_001)
    speed = np.hypot((np.cos(t) - t * np.sin(t)) / spans[0], (np.sin(t) + t * np.cos(t)) / spans[2])
    arcs = np.interp(angles, t, cumulative_trapezoid(speed, t, initial=0))
    flat = np.column_stack([arcs, clean[:, 1]])
    noisy = clean + np.random.default_rng(seed).normal(0, noise, clean.shape)
    return Cloud(noisy, arcs, None, lambda rows: cdist(flat[rows], flat), flat)

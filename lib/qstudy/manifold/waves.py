"""Wave packets in the modes of a diffusion kernel. Both methods propagate with this."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
TINY = 1e-12  # smaller values become 0, since subnormal products are slow


def single(values: Array) -> Array:
    return np.where(np.abs(values) < TINY, 0, values).astype(np.float32)


class Modes(NamedTuple):
    """Eigenvectors of a Markov matrix, slowest first, orthonormal under the points' `masses`.

    A batch of packets, as amplitudes or as coefficients, has the shape (2, packets, size): the real
    and the imaginary parts.
    """

    vectors: Array  # (modes, points)
    masses: Array
    frequencies: Array

    @classmethod
    def of(cls, symmetric_vectors: Array, masses: Array, frequencies: Array) -> Modes:
        """From the columns that diagonalise R^(-1/2) W R^(-1/2), where R holds the masses."""
        shares = masses / masses.mean()
        vectors = np.ascontiguousarray(single(symmetric_vectors.T / np.sqrt(shares)))
        return cls(vectors, shares.astype(np.float32), frequencies)

    def leading(self, count: int) -> Modes:
        return Modes(self.vectors[:count], self.masses, self.frequencies[:count])

    def launch(self, envelopes: Array, phases: Array, support: Any = slice(None)) -> Array:
        """The coefficients of envelope exp(-i phase), for envelopes (sources, points) and phases
        (sources, directions, points). The points are those of `support`."""
        amplitudes = np.empty((2, *phases.shape), np.float32)
        np.cos(phases, out=amplitudes[0])
        np.sin(phases, out=amplitudes[1])
        heights = single(envelopes * self.masses[support])[:, None]
        amplitudes[0] *= heights
        amplitudes[1] *= -heights
        flat = amplitudes.reshape(-1, phases.shape[-1]) @ self.vectors[:, support].T
        return single(flat).reshape(2, -1, len(self.vectors))

    def advance(self, coefficients: Array, time: float) -> Array:
        cos, sin = (turn(self.frequencies * time).astype(np.float32) for turn in (np.cos, np.sin))
        turned = np.multiply(coefficients, cos, order="C")
        turned[0] -= coefficients[1] * sin
        turned[1] += coefficients[0] * sin
        return turned

    def amplitudes(self, coefficients: Array) -> Array:
        flat = coefficients.reshape(-1, len(self.vectors)) @ self.vectors
        return flat.reshape(2, -1, len(self.masses))

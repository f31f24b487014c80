"""Follows wave packets over one patch. A distance is the length of a packet's track.

Lengths are in kernel widths.
"""

from typing import Any

import numpy as np

from qstudy.core.numba_cache import compiled_on_call
from qstudy.manifold.modes import slow_modes
from qstudy.manifold.waves import Array

STEPS, STEP = 4, 1.5
ENVELOPE_POWER, ENVELOPE_CUT, DENSITY_CUT = 8, 1e-3, 0.3
LEAST_COSINE, MOST_TURN = 0.85, 1.0
SOURCES_AT_ONCE = 32


def follow(
    points: Array, frames: Array, weights: Any, sources: Array, directions: int
) -> tuple[Array, Array, Array]:
    """The source, the point hit and the length, for each step of each sound track."""
    modes, values = slow_modes(weights)
    spread = (values**ENVELOPE_POWER).astype(np.float32)
    points = points - points.mean(0)
    found = []
    for batch in np.array_split(sources, -(-len(sources) // SOURCES_AT_ONCE)):
        envelopes = (modes.vectors[:, batch].T * spread) @ modes.vectors
        envelopes /= envelopes.max(1, keepdims=True)
        envelopes *= envelopes > ENVELOPE_CUT
        support = np.flatnonzero(envelopes.any(0))
        momenta = _directions(frames.shape[1], directions, batch) @ frames[batch]
        phases = momenta @ points[support].T - momenta @ points[batch, :, None]
        coefficients = modes.launch(envelopes[:, support], phases.astype(np.float32), support)

        start = batch.repeat(momenta.shape[1])
        heading = momenta.reshape(len(start), -1)
        position, last, length = points[start], start, np.zeros(len(start))
        for step in range(1, STEPS + 1):
            amplitudes = modes.amplitudes(modes.advance(coefficients, step * STEP))
            centre, hit = _locate(amplitudes, modes.masses, points)
            along = frames[hit] @ (centre - points[hit])[..., None]
            reached = points[hit] + (along * frames[hit]).sum(1)
            stride = np.linalg.norm(reached - position, axis=1)
            direction = (reached - position) / np.maximum(stride, 1e-9)[:, None]
            ok = (abs(stride / STEP - 1) < 0.5) & ((direction * heading).sum(1) > LEAST_COSINE)
            length = length + arc_lengths(reached - position, frames[last], frames[hit])
            # The point hit lies a little ahead of the packet and aside from it.
            offset = points[hit] - reached
            square = length**2 + 2 * length * (offset * direction).sum(1) + (offset**2).sum(1)
            found.append((start[ok], hit[ok], np.sqrt(np.abs(square[ok]))))
            start, last, length = start[ok], hit[ok], length[ok]
            position, heading = reached[ok], direction[ok]
            if not ok.any():
                break
            coefficients = coefficients[:, ok]
    starts, hits, lengths = map(np.concatenate, zip(*found, strict=True))
    return starts, hits, lengths


def across(chords: Array, frames: Array) -> Array:
    """The part of each chord that leaves the tangent plane."""
    return chords - ((frames @ chords[..., None]) * frames).sum(1)


def arc_lengths(chords: Array, first: Array, second: Array) -> Array:
    """Chords lengthened to circular arcs, by how far the tangents at their ends turn along them."""
    squares = np.maximum((chords**2).sum(1), 1e-18)
    turn = ((across(chords, first) - across(chords, second)) ** 2).sum(1) / squares
    return np.sqrt(squares) * (1 + np.minimum(turn, MOST_TURN) / 24)


def _directions(dimension: int, count: int, sources: Array) -> Array:
    """(sources, directions, dimension): unit vectors, evenly spaced in a plane and random above."""
    if dimension == 1:
        return np.broadcast_to([[1.0], [-1.0]], (len(sources), 2, 1))
    if dimension == 2:
        angles = 2 * np.pi * np.arange(count) / count
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        return np.broadcast_to(circle, (len(sources), count, 2))
    drawn = np.random.default_rng(sources[0]).normal(size=(len(sources), count, dimension))
    return drawn / np.linalg.norm(drawn, axis=-1, keepdims=True)


@compiled_on_call(nogil=True, fastmath=True)
def _locate(amplitudes: Array, masses: Array, points: Array) -> tuple[Array, Array]:
    """The mean position of each density's top, and the nearest point under that top."""
    packets, size = amplitudes.shape[1:]
    centres, hits = np.zeros((packets, points.shape[1])), np.zeros(packets, np.int64)
    density, top = np.empty(size, np.float32), np.empty(size, np.int64)
    for packet in range(packets):
        real, imaginary = amplitudes[0, packet], amplitudes[1, packet]
        for point in range(size):
            density[point] = real[point] * real[point] + imaginary[point] * imaginary[point]
        # Positive floats are ordered as their bits are, and integer maxima are vectorised.
        bits, largest = density.view(np.int32), np.int32(0)
        for point in range(size):
            largest = max(largest, bits[point])
        floor = np.float32(DENSITY_CUT) * np.int32(largest).view(np.float32)
        count, total, centre = 0, 1e-300, centres[packet]
        for point in range(size):
            if density[point] > floor:
                top[count], count = point, count + 1
                share = masses[point] * (density[point] - floor)
                total += share
                for column in range(len(centre)):
                    centre[column] += share * points[point, column]
        centre /= total
        least = 1e300
        for point in top[:count]:
            square = 0.0
            for column in range(len(centre)):
                square += (points[point, column] - centre[column]) ** 2
            if square < least:
                least, hits[packet] = square, point
    return centres, hits

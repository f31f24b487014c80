"""Follows wave packets over one patch. A distance is the length of a packet's track.

Lengths are in kernel widths.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from qstudy.core.numba_cache import compiled_on_call
from qstudy.core.threads import map_on_threads
from qstudy.manifold.modes import slow_modes
from qstudy.manifold.waves import Array, Modes

STEPS, STEP = 4, 1.5
ENVELOPE_POWER, ENVELOPE_CUT, DENSITY_CUT = 8, 1e-2, 0.3
WINDOW_CUT = 0.2  # an envelope's height 3.6 widths out: one step, and the top of a packet
LEAST_COSINE, MOST_TURN = 0.85, 1.0
CELL_POINTS, PACKET_BYTES = 32, 1 << 26

Hits = tuple[Array, Array, Array]  # the source, the point hit and the length of the track


class _Packets(NamedTuple):
    """A row for each packet, which its steps update."""

    source: Array
    last_hit: Array
    length: Array
    position: Array
    heading: Array
    coefficients: Array  # (packets, real or imaginary, modes), at launch


def compact_cells(points: Array, rows: Array, most: int) -> Iterator[Array]:
    """Groups of at most `most` rows, by halving along the widest column."""
    if len(rows) <= most:
        yield rows
        return
    order = rows[np.argsort(points[rows, points[rows].var(0).argmax()], kind="stable")]
    for half in np.array_split(order, 2):
        yield from compact_cells(points, half, most)


def follow(points: Array, frames: Array, weights: Any, sources: int, directions: int) -> Hits:
    """Each step of each sound track from the first `sources` points."""
    patch = _Patch(points, frames, weights, sources)
    packet_bytes = 8 * len(patch.modes.vectors) + 16 * points.shape[1]
    step = max(1, PACKET_BYTES // (CELL_POINTS * directions * packet_bytes))
    found: list[Hits] = []
    for start in range(0, len(patch.source_cells), step):
        cells = patch.source_cells[start : start + step]
        launched = map_on_threads(lambda cell: patch.launch(cell, directions), cells)
        packets = _Packets(*map(np.concatenate, zip(*launched, strict=True)))
        del launched
        found += patch.follow(packets)
    starts, hits, lengths = map(np.concatenate, zip(*found, strict=True))
    return starts, hits, lengths


class _Patch:
    """Its points are in cells. A packet is looked for only in the window around its last cell."""

    def __init__(self, points: Array, frames: Array, weights: Any, sources: int) -> None:
        self.modes, values = slow_modes(weights)
        self._points, self._frames = points - points.mean(0), frames
        self._spread = (values**ENVELOPE_POWER).astype(np.float32)
        self._by_point = np.ascontiguousarray(self.modes.vectors.T)
        own, halo = np.split(np.arange(len(points)), [sources])
        self.source_cells = list(compact_cells(points, own, CELL_POINTS))
        cells = [*self.source_cells, *compact_cells(points, halo, CELL_POINTS)]
        self._cell_of = np.empty(len(points), int)
        for number, cell in enumerate(cells):
            self._cell_of[cell] = number
        self._windows = map_on_threads(
            lambda cell: np.flatnonzero((self._envelopes(cell) > WINDOW_CUT).any(0)), cells
        )

    def launch(self, cell: Array, directions: int) -> _Packets:
        envelopes = self._envelopes(cell)
        envelopes *= envelopes > ENVELOPE_CUT
        support = np.flatnonzero(envelopes.any(0))
        momenta = _directions(self._frames.shape[1], directions // 2, cell) @ self._frames[cell]
        phases = momenta @ self._points[support].T - momenta @ self._points[cell, :, None]
        real, imag = self.modes.launch(envelopes[:, support], phases.astype(np.float32), support)
        # The packet in the opposite direction is the complex conjugate.
        coefficients = np.stack([np.vstack([real, real]), np.vstack([imag, -imag])], axis=1)
        source, heading = np.tile(cell.repeat(momenta.shape[1]), 2), np.concatenate(momenta)
        position, length = self._points[source], np.zeros(len(source))
        headings = np.vstack([heading, -heading])
        return _Packets(source, source, length, position, headings, coefficients)

    def follow(self, packets: _Packets) -> Iterator[Hits]:
        sound = np.arange(len(packets.source))
        for step in range(1, STEPS + 1):
            cells = self._cell_of[packets.last_hit[sound]]
            order = np.argsort(cells, kind="stable")
            groups = np.split(sound[order], np.flatnonzero(np.diff(cells[order])) + 1)
            moved = map_on_threads(partial(self._move, packets, step * STEP), groups)
            sound, lengths = map(np.concatenate, zip(*moved, strict=True))
            yield packets.source[sound], packets.last_hit[sound], lengths
            if not len(sound):
                return

    def _envelopes(self, cell: Array) -> Array:
        envelopes = (self._by_point[cell] * self._spread) @ self.modes.vectors
        return envelopes / envelopes.max(1, keepdims=True)

    def _move(self, packets: _Packets, time: float, rows: Array) -> tuple[Array, Array]:
        """One step of packets in one cell. Returns those still sound, and their tracks' lengths."""
        points, frames, last = self._points, self._frames, packets.last_hit[rows]
        window = self._windows[self._cell_of[last[0]]]
        nearby = Modes(self._by_point[window].T, self.modes.masses[window], self.modes.frequencies)
        coefficients = nearby.advance(packets.coefficients[rows].swapaxes(0, 1), time)
        centre, place = _locate(nearby.amplitudes(coefficients), nearby.masses, points[window])
        hit = window[place]
        reached = centre - _across(centre - points[hit], frames[hit])
        chord = reached - packets.position[rows]
        stride = np.sqrt(_dot(chord, chord))
        direction = chord / np.maximum(stride, 1e-9)[:, None]
        is_straight = _dot(direction, packets.heading[rows]) > LEAST_COSINE
        is_sound = is_straight & (abs(stride / STEP - 1) < 0.5)
        length = packets.length[rows] + arc_lengths(chord, frames[last], frames[hit])
        # The point hit lies a little ahead of the packet and aside from it.
        offset = points[hit] - reached
        square = length**2 + 2 * length * _dot(offset, direction) + _dot(offset, offset)
        packets.last_hit[rows], packets.length[rows] = hit, length
        packets.position[rows], packets.heading[rows] = reached, direction
        return rows[is_sound], np.sqrt(np.abs(square[is_sound]))


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("ij,ij->i", a, b)


def _across(chords: Array, frames: Array) -> Array:
    """The part of each chord that leaves the tangent plane."""
    return chords - np.einsum("ij,ijk->ik", np.einsum("ijk,ik->ij", frames, chords), frames)


def arc_lengths(chords: Array, first: Array, second: Array) -> Array:
    """Chords lengthened to circular arcs, by how far the tangents at their ends turn along them."""
    squares = np.maximum(_dot(chords, chords), 1e-18)
    change = _across(chords, first) - _across(chords, second)
    turn = _dot(change, change) / squares
    return np.sqrt(squares) * (1 + np.minimum(turn, MOST_TURN) / 24)


def _directions(dimension: int, count: int, sources: Array) -> Array:
    """(sources, directions, dimension): unit vectors, even in a half plane and random above."""
    if dimension == 1:
        return np.broadcast_to(1.0, (len(sources), 1, 1))
    if dimension == 2:
        angles = np.pi * np.arange(count) / count
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        return np.broadcast_to(circle, (len(sources), count, 2))
    drawn = np.random.default_rng(sources[0]).normal(size=(len(sources), count, dimension))
    return drawn / np.linalg.norm(drawn, axis=-1, keepdims=True)


@compiled_on_call(nogil=True, fastmath=True)
def _locate(amplitudes: Array, masses: Array, points: Array) -> tuple[Array, Array]:
    """The mean position of each density's top, and the nearest point under that top."""
    packets, size = amplitudes.shape[1:]
    centres, hits = np.zeros((packets, points.shape[1])), np.zeros(packets, np.int64)
    density, top = np.empty(size, np.float32), np.empty(size, np.uint64)
    for packet in range(packets):
        real, imaginary = amplitudes[0, packet], amplitudes[1, packet]
        for point in range(size):
            density[point] = real[point] * real[point] + imaginary[point] * imaginary[point]
        # Positive floats are ordered as their bits are, and integer maxima are vectorised.
        bits, largest = density.view(np.int32), np.int32(0)
        for point in range(size):
            largest = max(largest, bits[point])
        floor = np.float32(DENSITY_CUT) * np.int32(largest).view(np.float32)
        count, total, centre = np.uint64(0), 1e-300, centres[packet]
        for point in range(size):  # without a branch, which the processor could not predict
            top[count] = point
            count += np.uint64(density[point] > floor)
        for point in top[:count]:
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

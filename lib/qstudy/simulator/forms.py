"""The entries of gates within a block, and which of its entries are zero or real at every angle."""

from functools import cache, lru_cache
from itertools import groupby, permutations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.gates import matrix_parts
from qstudy.simulator.fusion import Block

DENSE, REAL, PAIRED, CONTROLLED, MONOMIAL = range(5)
_PRODUCTS = {DENSE: 4, REAL: 2, PAIRED: 2, CONTROLLED: 1, MONOMIAL: 1}
_ORDERS = [order for order in permutations(range(4)) if order[0] < order[1] and order[2] < order[3]]
# Consecutive rotations of these kinds on one wire are a run, which a block takes as one factor.
X_AXIS, Y_AXIS, Z_AXIS, PHASE = range(4)
_AXES = {"RX": X_AXIS, "RY": Y_AXIS, "RZ": Z_AXIS, "P": PHASE}

Placed = tuple[str, tuple[int, ...], int]  # a gate, the places of its wires, and its block's rank


class Form(NamedTuple):
    """In a PAIRED block the first two `rows` take only the first two `columns`, and likewise the
    last two. A CNOT with any gates on one of its wires is such a block. The later kinds are paired
    too: a CONTROLLED block leaves its last two rows alone, and in a MONOMIAL one each row takes
    only the column at its own place."""

    kind: int
    rows: tuple[int, ...] = (0, 1, 2, 3)
    columns: tuple[int, ...] = (0, 1, 2, 3)


class Role(NamedTuple):
    """A gate's part in its block."""

    axis: int  # of a gate in a run
    run: int  # the length of its run, or 0
    needs_undoing: bool  # whether the gradient of an earlier gate depends on it


def placed_gates(block: Block) -> tuple[Placed, ...]:
    if len(block.wires) == 1:
        return tuple((gate.name, (0,), 2) for gate in block.gates)
    a, b = block.wires
    places = {(a,): (0,), (b,): (1,), (a, b): (0, 1), (b, a): (1, 0)}
    return tuple((name, places[on], 4) for name, on, _ in block.gates)


@cache
def _parts(name: str, places: tuple[int, ...], rank: int) -> NDArray[Any]:
    parts = matrix_parts(name)
    if parts.shape[-1] < rank:
        parts = np.kron(parts, np.eye(2))
    return parts[:, [0, 2, 1, 3]][:, :, [0, 2, 1, 3]] if places[0] == 1 else parts


@cache
def factor_shape(gate: Placed) -> tuple[int, NDArray[Any]]:
    """Its partner mask and its entries."""
    parts = _parts(*gate)
    _, places, rank = gate
    first_wire = rank >> 1 + places[0]
    (partner,) = set(np.bitwise_xor(*np.nonzero(parts.any(axis=0)))) - {0} or {first_wire}
    entries = np.zeros((4, 2, 3), complex)
    for row in range(parts.shape[-1]):
        entries[row] = parts[:, row, [row, row ^ partner]].T
    return int(partner), np.stack([entries.real, entries.imag], axis=-1)


@lru_cache(maxsize=4096)
def form_of(gates: tuple[Placed, ...]) -> Form:
    """
    >>> form_of((("CX", (0, 1), 4), ("RX", (0,), 4)))
    Form(kind=2, rows=(0, 2, 1, 3), columns=(0, 3, 1, 2))
    >>> form_of((("CZ", (0, 1), 4), ("RY", (0,), 4), ("RY", (1,), 4))).kind == REAL
    True
    >>> form_of((("CRY", (0, 1), 4), ("CRZ", (0, 1), 4)))
    Form(kind=3, rows=(2, 3, 0, 1), columns=(2, 3, 0, 1))
    >>> form_of((("CX", (0, 1), 4), ("T", (1,), 4)))
    Form(kind=4, rows=(0, 1, 2, 3), columns=(0, 1, 3, 2))
    """
    if not gates or gates[0][2] < 4:
        return Form(DENSE)
    reached, is_left_alone = np.eye(4, dtype=bool), np.ones(4, bool)
    for gate in gates:
        reached = _parts(*gate).any(axis=0) @ reached
        is_left_alone &= _parts(*gate)[0].diagonal() == 1
    if is_left_alone.sum() >= 2:
        order = tuple(np.argsort(is_left_alone, kind="stable").tolist())
        return Form(CONTROLLED, order, order)
    if reached.sum() == 4:
        return Form(MONOMIAL, columns=tuple(reached.argmax(axis=1).tolist()))
    for rows, columns in product(_ORDERS, _ORDERS) if reached.sum() <= 8 else ():
        ordered = reached[np.ix_(rows, columns)]
        if not ordered[:2, 2:].any() and not ordered[2:, :2].any():
            return Form(PAIRED, rows, columns)
    return Form(DENSE if any(_parts(*gate).imag.any() for gate in gates) else REAL)


def products_of(block: Block) -> int:
    """The work for each amplitude, in complex products."""
    return _PRODUCTS[form_of(placed_gates(block)).kind]


@lru_cache(maxsize=4096)
def roles_of(gates: tuple[Placed, ...], trainable: tuple[bool, ...]) -> list[Role]:
    """
    >>> gates = ("RZ", (0,), 4), ("RY", (0,), 4), ("RY", (1,), 4), ("CX", (0, 1), 4)
    >>> [role[1:] for role in roles_of(gates, (True, True, True, False))]
    [(2, False), (2, False), (1, False), (0, True)]
    """
    roles: list[Role] = []
    moved: set[int] = set()  # the wires of the first trainable gate, and of all after it
    keys = [on if name in _AXES else number for number, (name, on, _) in enumerate(gates)]
    for _, group in groupby(range(len(gates)), keys.__getitem__):
        numbers = list(group)
        name, places, _ = gates[numbers[0]]
        run, needs_undoing = len(numbers) if name in _AXES else 0, not moved.isdisjoint(places)
        roles += [Role(_AXES.get(gates[n][0], -1), run, needs_undoing) for n in numbers]
        if moved or any(trainable[number] for number in numbers):
            moved.update(places)
    return roles

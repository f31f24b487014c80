"""Chooses the order in which a circuit's networks are contracted.

Several orders are costed, and the cheapest is taken. A sweep forward in time holds the state of the
wires that have begun and not yet ended. A sweep backward carries the observables through the gates
that all rows share, once for the whole batch. A greedy order suits shallow circuits and trees.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

from qstudy.circuits.gate_list import GateList, PauliTerm
from qstudy.circuits.readout import fitting_bases, plan_readout
from qstudy.core.limits import MAX_NOISY_WIRES, state_size
from qstudy.errors import QStudyError, TooLargeError
from qstudy.simulator.noise.network import (
    Leg,
    Network,
    Networks,
    Tensor,
    measured_paulis,
    size_of,
)

MAX_SIZE = 4**MAX_NOISY_WIRES
MAX_OBSERVABLES_SIZE = 1 << 18  # of the one tensor that holds a group of terms
# Costs count multiplications.
MEMORY_COST, STEP_COST, REDUCTION_COST = 5, 2000, 8
NEGLIGIBLE_COST = 1 << 20  # no cheaper plan is looked for below this
TILE_ROWS = 16

Terms = list[tuple[int, PauliTerm]]
Score = Callable[[Tensor, Tensor], float | None]


class Ordered(NamedTuple):
    root: Tensor
    network: Network


class Cost(NamedTuple):
    excess: int  # the size of the largest tensor, if that is past the limit
    work: float


def in_order(root: Tensor, done: Iterable[Tensor] = ()) -> Iterator[Tensor]:
    """Each tensor that `root` is made from, after its operands; `done` is a set to leave out."""
    seen, waiting = set[Tensor](), [(root, False)]
    while waiting:
        tensor, is_ready = waiting.pop()
        if is_ready:
            yield tensor
        elif tensor not in seen and tensor not in done:
            seen.add(tensor)
            waiting.append((tensor, True))
            # The larger comes first, so that the smaller is still in cache when it is used.
            waiting += [(own, False) for own in sorted(tensor.operands, key=lambda t: t.size)]


class Planner:
    """`per_row` says which tensors differ between rows, and `rows` is a typical batch size."""

    def __init__(self, circuit: GateList, networks: Networks, per_row: int, rows: int) -> None:
        self._circuit, self._networks, self._per_row, self._rows = circuit, networks, per_row, rows
        self._contract = networks.contract

    def measurements(self) -> list[Ordered]:
        measurements, ordered, terms = self._circuit.measurements, [], Terms()
        starts = accumulate((measurement.columns for measurement in measurements), initial=0)
        for column, measurement in zip(starts, measurements, strict=False):
            if measurement.kind == "state":
                raise QStudyError("a noisy circuit has no state vector; measure its Pauli vector")
            if measurement.kind == "probs":
                ordered += self._cheapest(
                    [[self._networks.of_probabilities(column, measurement.wires)]]
                )
            terms += [(column, term) for term in measurement.terms]
        return ordered + self._cheapest(map(self._of_groups, self._groupings(terms)))

    def pauli_vector(self, wires: int) -> list[Ordered]:
        return self._cheapest([[self._networks.of_pauli_vector(wires)]])

    def _groupings(self, terms: Terms) -> Iterator[list[Terms]]:
        """All the terms in one network; one for each basis; or one for each set of wires."""
        by_wires = defaultdict[frozenset[int], Terms](list)
        for column, term in terms:
            by_wires[frozenset(term.wires)].append((column, term))
        if len(by_wires) > 1 and _fits_one_tensor(terms):
            yield [terms]
        elif len(by_wires) > 1:
            readout, by_basis = plan_readout(self._circuit), defaultdict[int, Terms](list)
            for column, term in terms:
                by_basis[fitting_bases(readout, term)[1][0]].append((column, term))
            if all(map(_fits_one_tensor, by_basis.values())):
                yield list(by_basis.values())
        yield list(by_wires.values())

    def _of_groups(self, groups: list[Terms]) -> Iterator[Network]:
        for terms in groups:
            if len(terms) > 1 and _fits_one_tensor(terms):
                yield self._networks.of_terms(terms)
            else:
                yield from (self._networks.of_word(column, term) for column, term in terms)

    def _cheapest(self, choices: Iterable[Iterable[Network]]) -> list[Ordered]:
        best, least = list[Ordered](), None
        for networks in choices:
            ordered, total, done = [], Cost(0, 0), set[Tensor]()
            for network in networks:
                costed = [(self._cost(root, done), root) for root in self._roots(network.tensors)]
                cost, root = min(costed, key=lambda pair: pair[0])
                ordered.append(Ordered(root, network))
                done.update(in_order(root, done))
                total = Cost(cost.excess, total.work + cost.work)
                if total.excess or (least and total >= least):
                    break
            if least is None or total < least:
                best, least = ordered, total
            if least < Cost(0, NEGLIGIBLE_COST):
                break
        if least and least.excess:
            raise TooLargeError(too_wide_for_noise(least.excess))
        return best

    def _copies(self, tensor: Tensor) -> int:
        return self._rows if tensor.depends & self._per_row else 1

    def _cost(self, root: Tensor, done: set[Tensor]) -> Cost:
        largest, work = 0, 0.0
        for tensor in in_order(root, done):
            largest = max(largest, tensor.size)
            if tensor.operands and largest <= MAX_SIZE:
                a, b = tensor.operands
                own = math.sqrt(a.size * b.size * tensor.size) + MEMORY_COST * tensor.size
                for operand in (a, b):
                    is_spread = self._copies(operand) < self._copies(tensor)
                    own += operand.size * (REDUCTION_COST if is_spread else MEMORY_COST)
                copies = self._copies(tensor)
                work += copies * own + STEP_COST * math.ceil(copies / TILE_ROWS)
        return Cost(largest if largest > MAX_SIZE else 0, work)

    def _roots(self, tensors: list[Tensor]) -> Iterator[Tensor]:
        def varies(tensor: Tensor) -> bool:
            return bool(tensor.depends & self._per_row)

        def as_block(a: Tensor, b: Tensor) -> float | None:
            """Gates fuse if the result has no more legs than one of them."""
            most = max(len(a.legs), len(b.legs))
            if most > 4 or len(a.legs ^ b.legs) > most:
                return None
            return a.size * b.size / size_of(a.legs & b.legs)

        def if_alike(a: Tensor, b: Tensor) -> float | None:
            return as_block(a, b) if varies(a) == varies(b) else None

        def if_no_more_varies(a: Tensor, b: Tensor) -> float | None:
            shared, own = sorted((a, b), key=varies)
            is_spread = varies(own) and not varies(shared) and len(shared.legs) > len(own.legs)
            return None if is_spread else as_block(a, b)

        blocks = self._paired(self._paired(tensors, if_alike), if_no_more_varies)
        fewest = self._paired(blocks, as_block)
        yield self._swept(blocks)
        yield self._greedy(blocks)
        if len(fewest) < len(blocks):
            yield self._swept(fewest)
            yield self._greedy(fewest)
        closing, rest = self._sweep(blocks, backward=True)
        if closing and rest:
            yield self._contract(self._swept(self._paired(rest, as_block)), closing)
            yield self._greedy([*rest, closing])

    def _greedy(self, tensors: list[Tensor]) -> Tensor:
        def growth(a: Tensor, b: Tensor) -> float:
            size = a.size * b.size // size_of(a.legs & b.legs) ** 2
            copies = self._copies(a), self._copies(b)
            return size * max(copies) - a.size * copies[0] - b.size * copies[1]

        return reduce(self._contract, sorted(self._paired(tensors, growth), key=lambda t: t.size))

    def _paired(self, tensors: Sequence[Tensor], score: Score) -> list[Tensor]:
        """Contract neighbours, those of the least score first, while any have a score."""
        left = dict(enumerate(tensors))
        holders = _holders(tensors)
        queue: list[tuple[float, int, int]] = []

        def offer(first: int, second: int) -> None:
            if (own := score(left[first], left[second])) is not None:
                heapq.heappush(queue, (own, first, second))

        for pair in holders.values():
            if len(pair) == 2:
                offer(*sorted(pair))
        while queue:
            own, first, second = heapq.heappop(queue)
            if first not in left or second not in left or own != score(left[first], left[second]):
                continue
            left[second] = joined = self._contract(left.pop(first), left[second])
            neighbours = set[int]()
            for leg in joined.legs:
                holders[leg] = holders[leg] - {first} | {second}
                neighbours |= holders[leg]
            for other in neighbours - {second}:
                offer(*sorted((other, second)))
        return list(left.values())

    def _swept(self, tensors: list[Tensor]) -> Tensor:
        whole, rest = self._sweep(tensors, backward=False)
        return reduce(self._contract, [whole, *rest] if whole else rest)

    def _sweep(self, tensors: list[Tensor], backward: bool) -> tuple[Tensor | None, list[Tensor]]:
        """Take in whichever tensor is due and adds least. Going backward, only the shared ones."""
        tensors = tensors[::-1] if backward else tensors
        holders, left = _holders(tensors), dict(enumerate(tensors))
        awaited = [
            {
                leg
                for leg in (t.legs - t.incoming if backward else t.incoming)
                if len(holders[leg]) > 1
            }
            for t in tensors
        ]
        whole: Tensor | None = None
        due: dict[int, float] = {}

        def offer(number: int) -> None:
            tensor = tensors[number]
            if not (backward and tensor.depends & self._per_row):
                met = tensor.legs & whole.legs if whole else ()
                due[number] = tensor.size / size_of(met) ** 2

        for number in left:
            if not awaited[number]:
                offer(number)
        while due or (left and not backward):
            # Fusion can leave two blocks that each wait for the other.
            number = min(due, key=lambda n: (due[n], n)) if due and whole else min(due or left)
            due.pop(number, None)
            tensor = left.pop(number)
            whole = self._contract(whole, tensor) if whole else tensor
            for leg in tensor.legs:
                for other in holders[leg] & left.keys():
                    awaited[other].discard(leg)
                    if not awaited[other]:
                        offer(other)
        rest = list(left.values())
        return whole, rest[::-1] if backward else rest


def _holders(tensors: Sequence[Tensor]) -> dict[Leg, set[int]]:
    holders = defaultdict[Leg, set[int]](set)
    for number, tensor in enumerate(tensors):
        for leg in tensor.legs:
            holders[leg].add(number)
    return holders


def _fits_one_tensor(terms: Terms) -> bool:
    paulis = measured_paulis(term for _, term in terms).values()
    columns = len({column for column, _ in terms})
    return columns * math.prod(own.bit_count() for own in paulis) <= MAX_OBSERVABLES_SIZE


def too_wide_for_noise(size: int) -> str:
    wires = ((size - 1).bit_length() + 1) // 2
    return (
        f"under noise an output needs the mixed state of {wires} wires at once, which would take "
        f"{state_size(2 * wires - 1)}; the limit is {MAX_NOISY_WIRES} wires "
        f"({state_size(2 * MAX_NOISY_WIRES - 1)})"
    )

"""The gate list: a circuit as plain data. `docs/formats.md` describes the file."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, Self

from qstudy.core.files import StrPath, read_json, write_json

FORMAT_VERSION = 1

LEAVES = ("constant", "input", "weight")
# Each operation means what the PyTorch function of that name means, at ties and kinks too. But `gt`
# and `eq` give 0 or 1, `single` rounds to float32, and `mask` is a where b is not 0, and else 0.
# At its bound a clamp passes the whole gradient to a, as PyTorch did before 2.14.
UNARY = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    *("exp", "log", "sqrt", "sigmoid", "abs", "relu"),
    *("detach", "floor", "round", "single"),
)
BINARY = (
    *("add", "sub", "mul", "div", "pow", "atan2", "remainder", "gt", "eq", "mask"),
    *("clamp_min", "clamp_max", "maximum", "minimum"),
)


class Node(NamedTuple):
    """One step of the arithmetic that turns inputs and weights into angles."""

    operation: str
    operands: tuple[int, ...] = ()  # earlier nodes
    value: float = 0  # a constant, or the position of an input or of a flattened weight


class Gate(NamedTuple):
    name: str
    wires: tuple[int, ...]
    angle: int | None = None  # a node


class Preparation(NamedTuple):
    """Real amplitudes, one node each, that some wires hold before the first gate."""

    wires: tuple[int, ...] = ()
    amplitudes: tuple[int, ...] = ()


class PauliTerm(NamedTuple):
    coefficient: float
    word: str  # one of X, Y, Z for each wire; empty for the identity
    wires: tuple[int, ...]


class Measurement(NamedTuple):
    kind: Literal["expval", "probs", "state"]
    wires: tuple[int, ...]
    terms: tuple[PauliTerm, ...] = ()

    @property
    def columns(self) -> int:
        """Real numbers in the result; a state alternates real and imaginary parts."""
        basis_states = 1 << len(self.wires)
        return {"expval": 1, "probs": basis_states, "state": 2 * basis_states}[self.kind]


@dataclass(frozen=True)
class GateList:
    """A circuit of one- and two-wire gates on wires 0, 1, ..., which start in |0>."""

    wire_labels: tuple[str, ...]
    input_count: int
    weight_shapes: dict[str, tuple[int, ...]]
    nodes: tuple[Node, ...]
    preparation: Preparation
    gates: tuple[Gate, ...]
    measurements: tuple[Measurement, ...]

    @property
    def wire_count(self) -> int:
        return len(self.wire_labels)

    @property
    def weight_count(self) -> int:
        return sum(math.prod(shape) for shape in self.weight_shapes.values())

    @property
    def weight_spans(self) -> list[tuple[slice, tuple[int, ...]]]:
        """Where each weight tensor lies among the flattened weights, and its shape."""
        shapes = self.weight_shapes.values()
        edges = pairwise(accumulate(map(math.prod, shapes), initial=0))
        return [(slice(*edge), shape) for edge, shape in zip(edges, shapes, strict=True)]

    @property
    def output_count(self) -> int:
        return sum(measurement.columns for measurement in self.measurements)

    def depends_on(self, *leaves: str) -> list[bool]:
        """For each node, whether it depends on a leaf of one of these kinds."""
        flags: list[bool] = []
        for operation, operands, _ in self.nodes:
            flags.append(any(map(flags.__getitem__, operands)) if operands else operation in leaves)
        return flags

    def save(self, path: StrPath) -> None:
        write_json(path, vars(self), FORMAT_VERSION)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        from pydantic import TypeAdapter

        return TypeAdapter(cls).validate_python(read_json(path, FORMAT_VERSION))


def save_grid(path: StrPath, circuits: list[GateList]) -> None:
    """A gate list for each combination of a circuit's settings."""
    write_json(path, {"circuits": [vars(own) for own in circuits]}, FORMAT_VERSION)


def load_grid(path: StrPath) -> list[GateList]:
    from pydantic import TypeAdapter

    return TypeAdapter(list[GateList]).validate_python(read_json(path, FORMAT_VERSION)["circuits"])

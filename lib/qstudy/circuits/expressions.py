"""Collects the arithmetic of a circuit as nodes while it is traced or edited."""

from collections.abc import Callable, Iterable

from qstudy.circuits.gate_list import Node


class Expressions:
    """A growing list of nodes in which equal expressions get the same number."""

    def __init__(self, is_single: bool = False) -> None:
        self.is_single = is_single  # whether the traced function computes in float32
        self.nodes: list[Node] = []
        self._numbers: dict[Node, int] = {}

    def add(self, node: Node) -> int:
        number = self._numbers.setdefault(node, len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(node)
        return number

    def constant(self, value: float) -> int:
        return self.add(Node("constant", value=float(value)))

    def apply(self, operation: str, *operands: int) -> int:
        return self.add(Node(operation, operands))

    def copy_from(
        self, source: Expressions, roots: Iterable[int], leaf: Callable[[Node], Node]
    ) -> dict[int, int]:
        """Add the nodes that `roots` need, changing leaves by `leaf`; map old to new numbers."""
        needed, waiting = set(), list(roots)
        while waiting:
            if (number := waiting.pop()) not in needed:
                needed.add(number)
                waiting += source.nodes[number].operands
        copies: dict[int, int] = {}
        for number in sorted(needed):
            node = source.nodes[number]
            operands = tuple(copies[operand] for operand in node.operands)
            copies[number] = self.add(Node(node.operation, operands) if operands else leaf(node))
        return copies

"""The condition of a Qiskit `if`, as arithmetic on PennyLane's mid-circuit outcomes."""

import operator
from collections.abc import Callable
from typing import Any

from qiskit.circuit import Clbit
from qiskit.circuit.classical import expr, types

from qstudy.errors import TraceError

_COMPARISONS = {
    **{"EQUAL": operator.eq, "NOT_EQUAL": operator.ne, "LESS": operator.lt},
    **{"LESS_EQUAL": operator.le, "GREATER": operator.gt, "GREATER_EQUAL": operator.ge},
}
# On 0 and 1, which is what the truth values here are.
_LOGIC: dict[str, Callable[[Any, Any], Any]] = {
    "AND": operator.mul,
    "OR": lambda a, b: a + b - a * b,
    "XOR": lambda a, b: a + b - 2 * a * b,
}


def truth_of(condition: Any, outcome: Callable[[Clbit], Any]) -> Any:
    """1 or 0, given each bit's outcome: a number, or a PennyLane `MeasurementValue`."""
    if isinstance(condition, tuple):
        return 1 * (_number(condition[0], outcome) == int(condition[1]))
    return _value(condition, outcome)


def _number(bits: Any, outcome: Callable[[Clbit], Any]) -> Any:
    if not isinstance(bits, Clbit) and not hasattr(bits, "size"):
        raise TraceError("a condition reads a classical variable; compare bits or registers")
    ordered = [bits] if isinstance(bits, Clbit) else bits
    return sum(2**place * outcome(bit) for place, bit in enumerate(ordered))


def _value(node: Any, outcome: Callable[[Clbit], Any]) -> Any:
    is_truth = node.type == types.Bool()
    if isinstance(node, expr.Value):
        return int(node.value)
    if isinstance(node, expr.Var):
        return _number(node.var, outcome)
    if isinstance(node, expr.Index) and isinstance(node.target, expr.Var) and node.index.const:
        return outcome(node.target.var[_value(node.index, outcome)])
    if isinstance(node, expr.Cast):
        value = _value(node.operand, outcome)
        return 1 * (value != 0) if is_truth else value % 2**node.type.width
    if isinstance(node, expr.Unary) and is_truth:
        return 1 - _value(node.operand, outcome)
    if isinstance(node, expr.Binary) and is_truth:
        name = node.op.name.removeprefix("LOGIC_").removeprefix("BIT_")
        function = _COMPARISONS.get(name) or _LOGIC[name]
        return 1 * function(_value(node.left, outcome), _value(node.right, outcome))
    raise TraceError("a condition computes with a register; compare it with a number")

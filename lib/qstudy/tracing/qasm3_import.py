"""Qiskit's OpenQASM 3 importer, extended to read all that Qiskit's exporter writes.

It overrides private methods of `qiskit_qasm3_import` 0.6, to which the dependency is held.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from openqasm3 import ast
from qiskit.circuit import ClassicalRegister, Clbit, Parameter, ParameterExpression
from qiskit.circuit.classical import expr
from qiskit_qasm3_import import types
from qiskit_qasm3_import.converter import ConvertVisitor
from qiskit_qasm3_import.data import Symbol
from qiskit_qasm3_import.exceptions import raise_from_node
from qiskit_qasm3_import.expression import ValueResolver
from qiskit_qasm3_import.state import LocalScope

MOST_LOOP_ROUNDS = 100_000
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ARITHMETIC |= {"**": operator.pow}
# A function's name, as a method of a Qiskit expression and for a number.
_FUNCTIONS: dict[str, tuple[Callable[[Any], Any], Callable[[float], float]]] = {
    **{
        name: (operator.methodcaller(name), getattr(math, name))
        for name in ("sin", "cos", "tan", "exp", "log")
    },
    **{
        prefix + name: (operator.methodcaller(f"arc{name}"), getattr(math, f"a{name}"))
        for name in ("sin", "cos", "tan")
        for prefix in ("a", "arc")
    },
    "abs": (abs, abs),
    "sqrt": (lambda value: value**0.5, math.sqrt),
    "sign": (operator.methodcaller("sign"), lambda value: (value > 0) - (value < 0)),
}
_LOGIC = {
    **{"==": expr.equal, "!=": expr.not_equal, "<": expr.less, "<=": expr.less_equal},
    **{">": expr.greater, ">=": expr.greater_equal, "&&": expr.logic_and, "||": expr.logic_or},
    **{"&": expr.bit_and, "|": expr.bit_or, "^": expr.bit_xor},
}


class _Values(ValueResolver):
    """Treats angles as real numbers, and adds powers and functions."""

    def visit_BinaryExpression(self, node: ast.BinaryExpression) -> tuple[Any, Any]:
        (a, a_type), (b, b_type) = self.visit(node.lhs), self.visit(node.rhs)
        if node.op.name not in _ARITHMETIC:
            raise_from_node(node, f"the operator {node.op.name} is not supported here")
        if isinstance(a, int) and isinstance(b, int) and not (node.op.name == "**" and b < 0):
            if node.op.name == "/" and a % b:  # rounding is rarely what was meant
                raise_from_node(node, f"{a}/{b} divides integers; write {a}.0/{b} or {a // b}")
            return int(_ARITHMETIC[node.op.name](a, b)), types.Int(const=True)
        is_constant = all(getattr(own, "const", False) for own in (a_type, b_type))
        return _ARITHMETIC[node.op.name](a, b), types.Float(const=is_constant)

    def visit_FunctionCall(self, node: ast.FunctionCall) -> tuple[Any, Any]:
        if node.name.name not in _FUNCTIONS or len(node.arguments) != 1:
            raise_from_node(node, f"the function {node.name.name} is not supported")
        symbolic, numeric = _FUNCTIONS[node.name.name]
        value, _ = self.visit(node.arguments[0])
        if isinstance(value, ParameterExpression):
            return symbolic(value), types.Float()
        return numeric(value), types.Float(const=True)


class Importer(ConvertVisitor):
    _rounds = 0

    def _resolve_generic(self, node: Any, context: Any, strict: bool) -> tuple[Any, Any]:
        return _Values(context, strict).resolve(node)

    def _define_gate(
        self, name: str, definition: Any, parameters: int, qubits: int, node: Any, context: Any
    ) -> Any:
        if isinstance(node, ast.QuantumGateDefinition):
            definition = _in_declared_order(definition, [own.name for own in node.arguments])
        return super()._define_gate(name, definition, parameters, qubits, node, context)

    def _resolve_condition(self, node: Any, context: Any) -> Any:
        return expr.cast(self._classical(node, context), expr.lift(True).type)

    def _classical(self, node: Any, context: Any) -> Any:
        if isinstance(node, ast.UnaryExpression) and node.op.name in "!~":
            negate = expr.logic_not if node.op.name == "!" else expr.bit_not
            return negate(self._classical(node.expression, context))
        if isinstance(node, ast.BinaryExpression) and node.op.name in _LOGIC:
            sides = [self._classical(side, context) for side in (node.lhs, node.rhs)]
            if any(isinstance(side, Clbit) for side in sides):  # as in m == 1
                sides = [bool(own) if own in (0, 1) else own for own in sides]
            return _LOGIC[node.op.name](*sides)
        value, kind = self._resolve_generic(node, context, strict=True)
        if isinstance(kind, types.BitArray) and not isinstance(value, ClassicalRegister):
            value = ClassicalRegister(bits=value)
            context.circuit.add_register(value)
        return value

    def visit_ConstantDeclaration(self, node: Any, context: Any) -> Any:
        value, kind = self._resolve_generic(node.init_expression, context, strict=False)
        if isinstance(node.type, ast.FloatType | ast.AngleType):
            value, kind = 1.0 * value, types.Float(const=kind.const)
        elif not isinstance(value, int):
            raise_from_node(node, f"expected an integer for {node.identifier.name}")
        context.symbol_table.insert(Symbol(node.identifier.name, value, kind, context.scope, node))
        return context

    def visit_ClassicalDeclaration(self, node: ast.ClassicalDeclaration, context: Any) -> Any:
        """A number is as good as a constant, since an assignment to it is refused."""
        numbers = ast.FloatType | ast.AngleType | ast.IntType | ast.UintType
        if isinstance(node.type, numbers) and node.init_expression is not None:
            return self.visit_ConstantDeclaration(node, context)
        return super().visit_ClassicalDeclaration(node, context)

    def visit_ForInLoop(self, node: ast.ForInLoop, context: Any) -> Any:
        """Unrolled here, so that the counter can pick qubits."""
        values, _ = self._resolve_generic(node.set_declaration, context, strict=True)
        if isinstance(values, slice):
            values = range(values.start, values.stop, values.step or 1)
        self._rounds += len(values)
        if self._rounds > MOST_LOOP_ROUNDS:
            raise_from_node(node, f"its loops have over {MOST_LOOP_ROUNDS:,} rounds")
        for value in values:
            with LocalScope(context) as inner:
                counter = Symbol(node.identifier.name, value, types.Int(True), inner.scope, node)
                inner.symbol_table.insert(counter)
                for statement in node.block:
                    self.visit(statement, inner)
        return context

    def visit_BreakStatement(self, node: Any, context: Any) -> Any:
        raise_from_node(node, "break and continue are not supported")

    visit_ContinueStatement = visit_BreakStatement


def _in_declared_order(builder: Any, declared: list[str]) -> Callable[..., Any]:
    """Qiskit would bind a gate's arguments in alphabetical order, and fail on an unused one."""
    used: tuple[Parameter, ...] = builder._order

    def build(*arguments: Any) -> Any:
        if len(arguments) != len(declared):
            raise ValueError(f"a gate takes {len(declared)} arguments, and gets {len(arguments)}")
        return builder(*(arguments[declared.index(parameter.name)] for parameter in used))

    return build

"""A Numba type for one float64 in each lane of a tile: an angle, or a step on the way to one.

Rows of them live in a buffer of the state's precision, which sets the number of lanes.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from qstudy.simulator.lanes import INDEX, Lanes, broadcast, inlined, parts_of, swap_parts

_DOUBLE = ir.DoubleType()


class Reals(types.Type):
    def __init__(self, real: Any) -> None:
        self.count = Lanes(real).count
        self.vector = ir.VectorType(_DOUBLE, self.count)
        super().__init__(f"Reals({self.count})")


@register_model(Reals)
class _RealsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reals: Reals) -> None:
        super().__init__(manager, reals, reals.vector)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, of_lane: bool) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    rows = builder.bitcast(data, Reals(array.dtype).vector.as_pointer())
    row = builder.gep(rows, [arguments[1]], inbounds=True)
    if not of_lane:
        return row
    return builder.gep(builder.bitcast(row, _DOUBLE.as_pointer()), [arguments[2]], inbounds=True)


@intrinsic
def load_row(_: Any, buffer: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, False), align=8)

    return Reals(buffer.dtype)(buffer, types.intp), emit


@intrinsic
def store_row(_: Any, buffer: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, False), 8)

    return types.none(buffer, types.intp, Reals(buffer.dtype)), emit


@intrinsic
def load_lane(_: Any, buffer: Any, row: Any, lane: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, True))

    return types.float64(buffer, types.intp, types.intp), emit


@intrinsic
def store_lane(_: Any, buffer: Any, row: Any, lane: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments, True))

    return types.none(buffer, types.intp, types.intp, types.float64), emit


@intrinsic
def filled(_: Any, buffer: Any, value: Any) -> Any:
    """The same number in every lane."""
    reals = Reals(buffer.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return broadcast(builder, arguments[1], reals.count)

    return reals(buffer, types.float64), emit


@intrinsic
def to_complex(_: Any, buffer: Any, real: Any, imag: Any) -> Any:
    """In the precision of `buffer`."""
    lanes = Lanes(buffer.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [builder.fptrunc(part, lanes.half) for part in arguments[1:]]
        return cgutils.pack_array(builder, parts)

    return lanes(buffer, real, imag), emit


@intrinsic
def real_part(_: Any, value: Any) -> Any:
    reals = Reals(value.real)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(parts_of(builder, arguments[0])[0], reals.vector)

    return reals(value), emit


@intrinsic
def rint(_: Any, value: Any) -> Any:
    """Of a float too."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.rint.v{value.count}f64" if isinstance(value, Reals) else "llvm.rint.f64"
        kind = ir.FunctionType(arguments[0].type, [arguments[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return value(value), emit


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)

    return a(a, a), emit


@intrinsic
def times_unless_zero(_: Any, a: Any, b: Any) -> Any:
    """a b, but 0 wherever a is, even if b is not finite."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_zero = builder.fcmp_ordered("==", arguments[0], a.vector(None))
        return builder.select(is_zero, a.vector(None), builder.fmul(*arguments))

    return a(a, a), emit


@intrinsic
def all_within(_: Any, value: Any, limit: Any) -> Any:
    """Whether no lane is NaN, or as far as `limit` from 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        square, bound = (builder.fmul(argument, argument) for argument in arguments)
        flags = builder.fcmp_ordered("<", square, broadcast(builder, bound, value.count))
        bits = builder.bitcast(flags, ir.IntType(value.count))
        return builder.icmp_unsigned("==", bits, bits.type(-1))

    return types.boolean(value, types.float64), emit


@intrinsic
def lane_sum(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = arguments[0]
        for bit in (1 << power for power in range(value.count.bit_length() - 1)):
            order = ir.VectorType(INDEX, value.count)([lane ^ bit for lane in range(value.count)])
            total = builder.fadd(total, builder.shuffle_vector(total, total, order))
        return builder.extract_element(total, INDEX(0))

    return types.float64(value), emit


@inlined
def imag_part(value: Any) -> Any:
    return real_part(swap_parts(value))


@inlined
def add_to_row(buffer: Any, row: int, value: Any) -> None:
    store_row(buffer, row, load_row(buffer, row) + value)


@inlined
def add_to_lane(buffer: Any, row: int, lane: int, value: float) -> None:
    store_lane(buffer, row, lane, load_lane(buffer, row, lane) + value)


def _define(operation: Any, instruction: str) -> None:
    """For two of them, or for one and a float."""

    def result_type(a: Any, b: Any) -> Any:
        return a if isinstance(a, Reals) and b in (a, types.float64) else None

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        a, b = operands
        if b.type == _DOUBLE:
            b = broadcast(builder, b, a.type.count)
        return getattr(builder, instruction)(a, b, flags=["contract"])

    type_callable(operation)(lambda context: result_type)
    lower_builtin(operation, Reals, Reals)(emit)
    lower_builtin(operation, Reals, types.float64)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

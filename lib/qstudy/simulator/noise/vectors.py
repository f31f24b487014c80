"""A Numba type for a vector register of real numbers, which may lie anywhere in a flat array."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from qstudy.simulator.lanes import Lanes

_INDEX = ir.IntType(32)


class Reals(types.Type):
    def __init__(self, real: Any) -> None:
        self.real, self.vector = real, Lanes(real).half
        super().__init__(f"Reals({real})")


@register_model(Reals)
class _RealsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reals: Reals) -> None:
        super().__init__(manager, reals, reals.vector)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    for offset in arguments[1:3]:
        data = builder.gep(data, [offset], inbounds=True)
    return data


@intrinsic
def item(_: Any, array: Any, start: Any, offset: Any) -> Any:
    """array[start + offset], with no test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments))

    return array.dtype(array, types.intp, types.intp), emit


@intrinsic
def set_item(_: Any, array: Any, start: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments))

    return types.none(array, types.intp, types.intp, array.dtype), emit


@intrinsic
def load(_: Any, array: Any, start: Any, offset: Any) -> Any:
    reals = Reals(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, reals.vector.as_pointer()), align=4)

    return reals(array, types.intp, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[3], builder.bitcast(address, value.vector.as_pointer()), align=4)

    return types.none(array, types.intp, types.intp, value), emit


@intrinsic
def splat(_: Any, array: Any, number: Any) -> Any:
    """The same number in every lane, in the precision of `array`."""
    reals = Reals(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(reals.vector(None), arguments[1], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, reals.vector.count)(None))

    return reals(array, reals.real), emit


@intrinsic
def fma(_: Any, a: Any, b: Any, total: Any) -> Any:
    """a b + total."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[:2], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return a(a, a, a), emit


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments)

    return a(a, a), emit


@intrinsic
def sum_lanes(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = value.vector
        kind = ir.FunctionType(vector.element, [vector.element, vector])
        name = f"llvm.vector.reduce.fadd.v{vector.count}f{value.real.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, [vector.element(-0.0), arguments[0]], fastmath=["reassoc"])

    return value.real(value), emit

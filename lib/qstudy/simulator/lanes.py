"""A Numba type for one complex number in each lane of a vector register.

A buffer is a flat real array of such vectors: all real parts of one vector, then its imaginary
parts. The code is portable LLVM; only the register width depends on the processor.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from qstudy.core.private import numba_features

_FEATURES = numba_features()
VECTOR_BYTES = 64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16
INDEX = ir.IntType(32)

# Kernels never allocate, so they do without reference counts, which cost more than a small state.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# Unlike njit, this does not compile a function anew for each constant that it is called with.
kernel: Callable[..., Any] = register_jitable(no_cpython_wrapper=True, **OPTIONS)
inlined: Callable[..., Any] = register_jitable(no_cpython_wrapper=True, forceinline=True, **OPTIONS)


class Lanes(types.Type):
    def __init__(self, real: Any) -> None:
        self.real = real
        self.count = 8 * VECTOR_BYTES // real.bitwidth
        element = ir.FloatType() if real.bitwidth == 32 else ir.DoubleType()
        self.half = ir.VectorType(element, self.count)
        super().__init__(f"Lanes({real})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(lanes.half, 2))


def parts_of(builder: Any, value: Any) -> list[Any]:
    return [builder.extract_value(value, part) for part in (0, 1)]


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    vectors = builder.bitcast(data, ir.ArrayType(Lanes(array.dtype).half, 2).as_pointer())
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return [builder.gep(vectors, [index, INDEX(part)], inbounds=True) for part in (0, 1)]


def broadcast(builder: Any, scalar: Any, count: int) -> Any:
    vector = builder.insert_element(ir.VectorType(scalar.type, count)(None), scalar, INDEX(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(INDEX, count)(None))


def _multiply_add(builder: Any, a: Any, b: Any, total: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), total, flags=["contract"])


def _product(builder: Any, a: Any, b: Any, total: Any = None) -> Any:
    (a_real, a_imag), (b_real, b_imag) = parts_of(builder, a), parts_of(builder, b)
    real, imag = (builder.fmul(a_real, part, flags=["contract"]) for part in (b_real, b_imag))
    if total is not None:
        total_real, total_imag = parts_of(builder, total)
        real = builder.fadd(real, total_real, flags=["contract"])
        imag = builder.fadd(imag, total_imag, flags=["contract"])
    real = builder.fsub(real, builder.fmul(a_imag, b_imag, flags=["contract"]), flags=["contract"])
    return cgutils.pack_array(builder, [real, _multiply_add(builder, a_imag, b_real, imag)])


@intrinsic
def lane_count(_: Any, buffer: Any) -> Any:
    def emit(context: Any, *_: Any) -> Any:
        return context.get_constant(types.intp, Lanes(buffer.dtype).count)

    return types.intp(buffer), emit


@intrinsic
def load(_: Any, buffer: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments)
        return cgutils.pack_array(builder, [builder.load(at, align=4) for at in addresses])

    return Lanes(buffer.dtype)(buffer, index), emit


@intrinsic
def store(_: Any, buffer: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, signature, arguments)
        for part, address in zip(parts_of(builder, arguments[2]), addresses, strict=True):
            builder.store(part, address, align=4)

    return types.none(buffer, index, Lanes(buffer.dtype)), emit


@intrinsic
def splat(_: Any, buffer: Any, real: Any, imag: Any) -> Any:
    """The same number in every lane, in the precision of `buffer`."""
    lanes = Lanes(buffer.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [broadcast(builder, part, lanes.count) for part in arguments[1:]]
        return cgutils.pack_array(builder, parts)

    return lanes(buffer, lanes.real, lanes.real), emit


@intrinsic
def fma(_: Any, a: Any, b: Any, total: Any) -> Any:
    """a b + total."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _product(builder, *arguments)

    return a(a, a, a), emit


@intrinsic
def fma_real(_: Any, a: Any, b: Any, total: Any) -> Any:
    """Re(a) b + total."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (scale, _), value, start = (parts_of(builder, argument) for argument in arguments)
        parts = [_multiply_add(builder, scale, value[part], start[part]) for part in (0, 1)]
        return cgutils.pack_array(builder, parts)

    return a(a, a, a), emit


@intrinsic
def add_real_overlap(_: Any, a: Any, b: Any, total: Any) -> Any:
    """Re(a conj(b)) + total."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, second, (real, imag) = (parts_of(builder, argument) for argument in arguments)
        for part in (0, 1):
            real = _multiply_add(builder, first[part], second[part], real)
        return cgutils.pack_array(builder, [real, imag])

    return a(a, a, a), emit


@intrinsic
def conj(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        real, imag = parts_of(builder, arguments[0])
        return cgutils.pack_array(builder, [real, builder.fneg(imag)])

    return value(value), emit


@intrinsic
def swap_parts(_: Any, value: Any) -> Any:
    """Real and imaginary parts exchanged."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, parts_of(builder, arguments[0])[::-1])

    return value(value), emit


@intrinsic
def flip_lanes(_: Any, value: Any, mask: Any) -> Any:
    """Lane l takes the number of lane l XOR mask."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts, mask = parts_of(builder, arguments[0]), arguments[1]
        # LLVM has no portable shuffle by a variable, so flip one bit at a time.
        for bit in (1 << power for power in range(value.count.bit_length() - 1)):
            order = ir.VectorType(INDEX, value.count)([lane ^ bit for lane in range(value.count)])
            is_set = builder.icmp_unsigned("!=", builder.and_(mask, mask.type(bit)), mask.type(0))
            parts = [builder.select(is_set, builder.shuffle_vector(p, p, order), p) for p in parts]
        return cgutils.pack_array(builder, parts)

    return value(value, types.int64), emit


@intrinsic
def select_lanes(_: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    """`if_set` in the lanes whose number shares a bit with `mask`, `if_clear` in the others."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = ir.VectorType(INDEX, if_set.count)(list(range(if_set.count)))
        mask = broadcast(builder, builder.trunc(arguments[0], INDEX), if_set.count)
        bits = builder.and_(numbers, mask)
        is_set = builder.icmp_unsigned("!=", bits, bits.type(None))
        pairs = zip(parts_of(builder, arguments[1]), parts_of(builder, arguments[2]), strict=True)
        return cgutils.pack_array(builder, [builder.select(is_set, a, b) for a, b in pairs])

    return if_set(types.int64, if_set, if_set), emit


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


def _same_lanes(a: Any, b: Any) -> Any:
    return a if isinstance(a, Lanes) and a == b else None


def _sum(instruction: str, builder: Any, a: Any, b: Any) -> Any:
    pairs = zip(parts_of(builder, a), parts_of(builder, b), strict=True)
    return cgutils.pack_array(builder, [getattr(builder, instruction)(*pair) for pair in pairs])


def _define(operation: Any, emit: Callable[..., Any]) -> None:
    type_callable(operation)(lambda context: _same_lanes)
    lower_builtin(operation, Lanes, Lanes)(
        lambda _, builder, __, operands: emit(builder, *operands)
    )


_define(operator.add, partial(_sum, "fadd"))
_define(operator.sub, partial(_sum, "fsub"))
_define(operator.mul, _product)


@inlined
def real_at(buffer: Any, index: int, lane: int) -> int:
    """Where in `buffer` one lane's real part lies; the imaginary part is `lane_count` further."""
    return 2 * index * lane_count(buffer) + lane


@inlined
def clear(buffer: Any, start: int, stop: int) -> None:
    for index in range(start, stop):
        store(buffer, index, splat(buffer, 0, 0))


@inlined
def add_to(buffer: Any, index: int, value: Any) -> None:
    store(buffer, index, load(buffer, index) + value)

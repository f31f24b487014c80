"""A PyTorch tensor without values, which records the arithmetic done on it.

Each element is the number of a node. An operation that only moves elements is run on those numbers;
arithmetic adds nodes; whatever needs a value, such as `if x > 0`, raises `TraceError`.
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import autoray
import numpy as np
import torch

from qstudy.circuits.expressions import Expressions
from qstudy.circuits.gate_list import BINARY, UNARY
from qstudy.errors import TraceError

PRECISIONS = (torch.float32, torch.float64)

_MOVES = {
    *("alias", "cat", "clone", "copy_", "diagonal", "expand", "flip", "gather", "index"),
    *("index_put_", "index_select", "permute", "repeat", "roll", "select", "slice", "split"),
    *("split_with_sizes", "squeeze", "stack", "t", "transpose", "unbind", "unfold", "unsqueeze"),
    *("view", "_unsafe_view", "fill_"),
}
# Dropout starts with empty_like.
_RANDOM = ("rand_like", "randn_like", "normal", "bernoulli", "native_dropout", "empty_like")
_TO_NUMBERS = (torch.Tensor.numpy, torch.Tensor.tolist, torch.Tensor.__array__)
_DETACHES = (torch.Tensor.detach, torch.detach, torch.Tensor.data.__get__)  # type: ignore[attr-defined]
_MATRIX_PRODUCTS = (torch.matmul, torch.Tensor.matmul, torch.Tensor.__matmul__)
_LONGEST_CHAIN = 16
_NUMPY_NAMES = {"absolute": "abs", "power": "pow", "equal": "eq"}


class Symbolic(torch.Tensor):
    numbers: torch.Tensor
    expressions: Expressions

    @staticmethod
    def __new__(cls, numbers: torch.Tensor, expressions: Expressions, dtype: torch.dtype) -> Any:
        tensor = torch.empty_strided(numbers.shape, numbers.stride(), dtype=dtype).as_subclass(cls)
        tensor.numbers, tensor.expressions = numbers, expressions
        return tensor

    def __repr__(self, *, tensor_contents: Any = None) -> str:  # type: ignore[override]
        return f"Symbolic({self.numbers.tolist()})"

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _TO_NUMBERS:
            raise TraceError("it turns an input or a weight into NumPy or Python numbers")
        if not torch.is_grad_enabled():
            raise TraceError("it changes the gradient of an input or a weight")
        if func in _DETACHES:
            return _elementwise("detach", args[0], dtype=args[0].dtype)
        if func in _MATRIX_PRODUCTS and args[0].ndim == 1 and args[1].ndim > 1:
            return (args[0][None] @ args[1]).squeeze(-2)  # PyTorch would squeeze in place
        return torch.overrides.redispatch_function(func, types, args, kwargs or {})

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        name, kwargs = func.overloadpacket.__name__, kwargs or {}
        symbols = [leaf for leaf in leaves(args) if isinstance(leaf, Symbolic)]
        is_in_place = name.endswith("_") and not name.endswith("__")
        if "out" in kwargs or (is_in_place and not isinstance(args[0], Symbolic)):
            raise TraceError("it writes an input or a weight into another tensor; use torch.stack")
        if name in _MOVES:
            moved = _move(func, name, args, kwargs, symbols[0].expressions)
            if is_in_place:
                return args[0]
            dtype = reduce(torch.promote_types, (symbol.dtype for symbol in symbols))
            wrap = partial(Symbolic, expressions=symbols[0].expressions, dtype=dtype)
            return wrap(moved) if isinstance(moved, torch.Tensor) else [*map(wrap, moved)]
        if name in ("_local_scalar_dense", "is_nonzero", "equal", "allclose"):
            raise TraceError("it branches on, or reads, the value of an input or a weight")
        if name in _RANDOM:
            raise TraceError("it draws random numbers")
        if (rule := _RULES.get(name.removesuffix("_"))) is None:
            raise TraceError(f"it applies torch.{name} to an input or a weight")
        result = rule(*args, **kwargs)
        if is_in_place:
            args[0].numbers.copy_(_converted(result, args[0].dtype).numbers)
            return args[0]
        return _converted(result, kwargs.get("dtype") or result.dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        function = getattr(torch, _NUMPY_NAMES.get(ufunc.__name__, ufunc.__name__), None)
        if function is None or method != "__call__" or options:
            raise TraceError(f"it applies numpy.{ufunc.__name__} to an input or a weight")
        return function(
            *(x if torch.is_tensor(x) else torch.tensor(np.asarray(x)) for x in operands)
        )


autoray.register_backend(Symbolic, "torch")


class Applied(NamedTuple):
    """An operation on numbers and symbolic tensors, which becomes a node when it is used."""

    operation: str
    operands: list[Any]


def leaves(nested: Any) -> list[Any]:
    """The items of nested lists and tuples, in order."""
    if isinstance(nested, list | tuple):
        return [leaf for part in nested for leaf in leaves(part)]
    return [nested]


def numbers_of(value: Any, expressions: Expressions) -> torch.Tensor:
    """The node of each element of a symbolic tensor, an array of constants or a number."""
    if isinstance(value, Symbolic):
        return value.numbers
    if isinstance(value, Applied):
        if any(isinstance(operand, Symbolic) for operand in value.operands):
            return _elementwise(value.operation, *value.operands).numbers
        operands = map(expressions.constant, value.operands)
        return torch.tensor(expressions.apply(value.operation, *operands))
    constants = constant_array(value)
    if np.iscomplexobj(constants) and constants.imag.any():
        raise TraceError("it mixes complex numbers with an input or a weight")
    numbers = [expressions.constant(constant) for constant in constants.real.flat]
    return torch.tensor(numbers, dtype=torch.int64).reshape(constants.shape)


def constant_array(value: Any) -> np.ndarray:
    if isinstance(value, Symbolic):
        raise TraceError("it uses an input or a weight in a matrix or an observable")
    if isinstance(value, torch.Tensor) and value.requires_grad:
        raise TraceError("it uses a trainable tensor that is not among its arguments")
    return np.asarray(value)


def _move(func: Any, name: str, args: Any, kwargs: Any, expressions: Expressions) -> Any:
    numbers = partial(numbers_of, expressions=expressions)
    if name in ("cat", "stack"):
        return func([numbers(part) for part in args[0]], *args[1:], **kwargs)
    if name in ("copy_", "fill_"):
        is_symbolic = isinstance(args[1], Symbolic)
        source = _converted(args[1], args[0].dtype) if is_symbolic else args[1]
        return args[0].numbers.copy_(numbers(source))
    if any(
        isinstance(index, Symbolic)
        for index in leaves(args[1 : 2 if name == "index_put_" else None])
    ):
        raise TraceError("it indexes by the value of an input or a weight; use torch.where")
    if name == "index_put_":
        if any(args[3:]):
            raise TraceError("it accumulates with index_put_")
        return func(args[0].numbers, args[1], numbers(args[2]))
    return func(args[0].numbers, *args[1:], **kwargs)


def _elementwise(operation: str, *operands: Any, dtype: torch.dtype | None = None) -> Symbolic:
    """Whatever its type, each element is a real number to the simulator."""
    like = next(operand for operand in operands if isinstance(operand, Symbolic))
    columns = torch.broadcast_tensors(*(numbers_of(x, like.expressions) for x in operands))
    elements = zip(*(column.flatten().tolist() for column in columns), strict=True)
    numbers = [like.expressions.apply(operation, *element) for element in elements]
    shaped = torch.tensor(numbers, dtype=torch.int64).reshape(columns[0].shape)
    if dtype is None:
        reals = [x.dtype for x in operands if isinstance(x, Symbolic) and x.dtype in PRECISIONS]
        traced = torch.float32 if like.expressions.is_single else torch.float64
        dtype = reduce(torch.promote_types, reals) if reals else traced
    return Symbolic(shaped, like.expressions, dtype)


def _rounded(x: Any, like: Symbolic) -> Any:
    """The simulator works in float64, where a float32 0.1 would exceed the threshold 0.1."""
    if like.dtype != torch.float32:
        return x
    return _elementwise("single", x) if isinstance(x, Symbolic) else constant_array(x).astype("f4")


def _compare(operation: str, a: Any, b: Any) -> Symbolic:
    like = a if isinstance(a, Symbolic) else b
    return _elementwise(operation, _rounded(a, like), _rounded(b, like), dtype=torch.bool)


def _not(x: Any) -> Any:
    return _elementwise("eq", x, 0, dtype=torch.bool) if isinstance(x, Symbolic) else x == 0


def _logical(operation: str, a: Any, b: Any) -> Symbolic:
    return _not(_not(_elementwise(operation, _not(_not(a)), _not(_not(b)))))


def _on_truths(function: Callable[..., Symbolic], *operands: Any) -> Symbolic:
    if any(
        getattr(operand, "dtype", type(operand)) not in (torch.bool, bool) for operand in operands
    ):
        raise TraceError("it works on the bits of an input or a weight")
    return function(*operands)


def _where(condition: Any, a: Any, b: Any) -> Symbolic:
    """Masks, and not products, so that NaN in the branch not taken stays there."""
    like = next(x for x in (a, b, condition) if isinstance(x, Symbolic))
    truth = Symbolic(numbers_of(condition, like.expressions), like.expressions, torch.bool)
    return _elementwise("add", _elementwise("mask", a, truth), _elementwise("mask", b, _not(truth)))


def _truncated(x: Symbolic) -> Symbolic:
    return _where(x < 0, -(-x).floor(), x.floor())


def _converted(x: Symbolic, dtype: torch.dtype) -> Symbolic:
    if dtype == x.dtype:
        return x
    if dtype == torch.bool:
        return _not(_not(x))
    if dtype in (torch.int32, torch.int64):
        x = _truncated(x) if x.dtype in PRECISIONS else x
    elif dtype not in PRECISIONS:
        raise TraceError(f"it converts an input or a weight to {dtype}")
    return Symbolic(x.numbers, x.expressions, dtype)


def _add(a: Any, b: Any, alpha: float = 1) -> Symbolic:
    if all(getattr(x, "dtype", None) == torch.bool for x in (a, b)):
        return _logical("add", a, b)
    return _elementwise("add", a, _scaled(b, alpha))


def _softmax(x: Symbolic, dim: int, half_to_float: bool) -> Any:
    powers = (x - _elementwise("detach", _reduce("maximum", x, dim, True))).exp()
    return powers / powers.sum(dim, keepdim=True)


def _filled(like: Symbolic, value: float, shape: Any = None) -> Symbolic:
    numbers = torch.full(like.shape if shape is None else shape, like.expressions.constant(value))
    return Symbolic(numbers, like.expressions, like.dtype)


def _reduce(operation: str, x: Any, dim: Any = None, keepdim: bool = False, **_: Any) -> Any:
    axes = [dim] if isinstance(dim, int) else dim or range(x.ndim)
    for axis in axes:
        while (length := x.shape[axis]) > _LONGEST_CHAIN:  # in halves, so that few steps are long
            first, second, odd = x.split([length // 2, length // 2, length % 2], axis)
            x = torch.cat([_elementwise(operation, first, second), odd], axis)
        x = reduce(partial(_elementwise, operation), x.split(1, axis))
    return x if keepdim else x.squeeze(tuple(axes))


def _mean(x: Symbolic, *args: Any, **kwargs: Any) -> Any:
    total = _reduce("add", x, *args, **kwargs)
    return total / (x.numel() // total.numel())


def _norm(x: Symbolic, order: float = 2, *args: Any, **kwargs: Any) -> Any:
    if not 0 < order < math.inf:
        raise TraceError(f"it takes a norm of order {order}")
    return _reduce("add", x * x if order == 2 else x.abs() ** order, *args, **kwargs) ** (1 / order)


def _clamp(x: Any, min: Any = None, max: Any = None) -> Any:
    x = x if min is None else _elementwise("clamp_min", x, min)
    return x if max is None else _elementwise("clamp_max", x, max)


def _scaled(x: Any, factor: float) -> Any:
    return x if factor == 1 else x * factor


def _divide(a: Any, b: Any, rounding_mode: str | None = None) -> Any:
    if rounding_mode:
        raise TraceError("it divides an input or a weight with rounding; use torch.floor")
    return _elementwise("div", a, b)


def _pad(x: Symbolic, widths: list[int], value: float = 0) -> Symbolic:
    numbers = torch.constant_pad_nd(x.numbers, widths, x.expressions.constant(value))
    return Symbolic(numbers, x.expressions, x.dtype)


def _matrix_product(a: Any, b: Any) -> Any:
    return (a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2)


_RULES: dict[str, Callable[..., Any]] = {
    **{operation: partial(_elementwise, operation) for operation in (*UNARY, *BINARY)},
    "add": _add,
    "gt": partial(_compare, "gt"),
    "lt": lambda a, b: _compare("gt", b, a),
    "eq": partial(_compare, "eq"),
    "ne": lambda a, b: _not(a == b),
    "ge": lambda a, b: _logical("add", a > b, a == b),
    "le": lambda a, b: _logical("add", a < b, a == b),
    "isnan": lambda x: x != x,
    "logical_not": _not,
    "logical_and": partial(_logical, "mul"),
    "logical_or": partial(_logical, "add"),
    "bitwise_not": partial(_on_truths, _not),
    "bitwise_and": partial(_on_truths, partial(_logical, "mul")),
    "bitwise_or": partial(_on_truths, partial(_logical, "add")),
    "where": _where,
    "masked_fill": lambda x, mask, value: _where(mask, value, x),
    "sign": lambda x: _elementwise("sub", x > 0, x < 0, dtype=x.dtype),
    "floor": lambda x: _elementwise("floor", _rounded(x, x)),
    "ceil": lambda x: -(-x).floor(),
    "round": lambda x: _elementwise("round", _rounded(x, x)),
    "trunc": _truncated,
    "detach": lambda x: x,  # PyTorch's own use of it; a user's is met in __torch_function__
    "_softmax": _softmax,
    "sub": lambda a, b, alpha=1: _elementwise("sub", a, _scaled(b, alpha)),
    "rsub": lambda a, b, alpha=1: _elementwise("sub", b, _scaled(a, alpha)),
    "div": _divide,
    "neg": lambda x: x * -1,
    "reciprocal": lambda x: _elementwise("div", 1, x),
    "rsqrt": lambda x: x**-0.5,
    "log1p": lambda x: (1 + x).log(),
    "log2": lambda x: x.log() / math.log(2),
    "clamp": _clamp,
    "sum": partial(_reduce, "add"),
    "prod": partial(_reduce, "mul"),
    "mean": _mean,
    "linalg_vector_norm": _norm,
    "dot": lambda a, b: (a * b).sum(),
    "mv": lambda a, b: (a * b).sum(-1),
    "mm": _matrix_product,
    "bmm": _matrix_product,
    "addmm": lambda c, a, b, beta=1, alpha=1: (
        _scaled(c, beta) + _scaled(_matrix_product(a, b), alpha)
    ),
    "constant_pad_nd": _pad,
    "_to_copy": lambda x, **_: x.clone(),
    "zeros_like": lambda x, **_: _filled(x, 0),
    "ones_like": lambda x, **_: _filled(x, 1),
    "full_like": lambda x, value, **_: _filled(x, value),
    "new_zeros": lambda x, shape, **_: _filled(x, 0, shape),
}

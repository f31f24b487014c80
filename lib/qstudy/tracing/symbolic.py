"""A PyTorch tensor without values, which records the arithmetic done on it.

Each element is the number of a node. An operation that only moves elements is run on those numbers;
arithmetic adds nodes; whatever needs a value, such as `if x > 0`, raises `TraceError`.
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import autoray
import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from qstudy.circuits.gate_list import BINARY, UNARY
from qstudy.errors import TraceError
from qstudy.tracing.expressions import Expressions

PRECISIONS = (torch.float32, torch.float64)

_MOVES = {
    *("alias", "cat", "clone", "copy_", "diagonal", "expand", "flip", "gather", "index"),
    *("index_put_", "index_select", "permute", "repeat", "roll", "select", "slice", "split"),
    *("split_with_sizes", "squeeze", "stack", "t", "transpose", "unbind", "unfold", "unsqueeze"),
    *("view", "_unsafe_view", "fill_"),
}
_CUTS_GRADIENT = (torch.Tensor.detach, torch.detach, torch.Tensor.data.__get__)  # type: ignore[attr-defined]
_LONGEST_CHAIN = 16
_NUMPY_NAMES = {"absolute": "abs", "power": "pow"}


class Symbolic(torch.Tensor):
    numbers: torch.Tensor
    expressions: Expressions

    @staticmethod
    def __new__(cls, numbers: torch.Tensor, expressions: Expressions, dtype: torch.dtype) -> Any:
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, numbers.shape, strides=numbers.stride(), dtype=dtype
        )
        tensor.numbers, tensor.expressions = numbers, expressions
        return tensor

    def __repr__(self, *, tensor_contents: Any = None) -> str:  # type: ignore[override]
        return f"Symbolic({self.numbers.tolist()})"

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (torch.Tensor.numpy, torch.Tensor.tolist, torch.Tensor.__array__):
            raise TraceError("it turns an input or a weight into NumPy or Python numbers")
        if func in _CUTS_GRADIENT or not torch.is_grad_enabled():
            raise TraceError("it changes the gradient of an input or a weight")
        with torch._C.DisableTorchFunctionSubclass():
            return func(*args, **kwargs or {})

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        name, kwargs = func.overloadpacket.__name__, kwargs or {}
        symbols = [leaf for leaf in tree_leaves(args) if isinstance(leaf, Symbolic)]
        if "out" in kwargs or (name.endswith("_") and not isinstance(args[0], Symbolic)):
            raise TraceError("it writes an input or a weight into another tensor; use torch.stack")
        dtype = kwargs.get("dtype") or reduce(torch.promote_types, (s.dtype for s in symbols))
        if dtype not in PRECISIONS:
            raise TraceError(f"it converts an input or a weight to {dtype}")
        wrap = partial(Symbolic, expressions=symbols[0].expressions, dtype=dtype)
        if name == "squeeze_":  # inside matmul
            args[0].numbers = args[0].numbers.squeeze(*args[1:])
            with torch._C._DisableTorchDispatch():
                return func(*args)
        if name in _MOVES:
            result = _move(func, name, args, kwargs, symbols[0].expressions)
        elif rule := _RULES.get(name.removesuffix("_")):
            result = rule(*args, **kwargs).numbers
            if name.endswith("_"):
                args[0].numbers.copy_(result)
        elif name == "_local_scalar_dense" or name in ("gt", "lt", "ge", "le", "eq", "ne"):
            raise TraceError("it branches on, or reads, the value of an input or a weight")
        else:
            raise TraceError(f"it applies torch.{name} to an input or a weight")
        return args[0] if name.endswith("_") else tree_map_only(torch.Tensor, wrap, result)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        function = getattr(torch, _NUMPY_NAMES.get(ufunc.__name__, ufunc.__name__), None)
        if function is None or method != "__call__" or options:
            raise TraceError(f"it applies numpy.{ufunc.__name__} to an input or a weight")
        return function(
            *(x if torch.is_tensor(x) else torch.tensor(np.asarray(x)) for x in operands)
        )


autoray.register_backend(Symbolic, "torch")


def numbers_of(value: Any, expressions: Expressions) -> torch.Tensor:
    """The node of each element of a symbolic tensor, an array of constants or a number."""
    if isinstance(value, Symbolic):
        return value.numbers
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
        return args[0].numbers.copy_(numbers(args[1]))
    if name == "index_put_":
        if any(args[3:]):
            raise TraceError("it accumulates with index_put_")
        return func(args[0].numbers, args[1], numbers(args[2]))
    return func(args[0].numbers, *args[1:], **kwargs)


def _elementwise(operation: str, *operands: Any) -> Symbolic:
    like = next(operand for operand in operands if isinstance(operand, Symbolic))
    columns = torch.broadcast_tensors(*(numbers_of(x, like.expressions) for x in operands))
    elements = zip(*(column.flatten().tolist() for column in columns), strict=True)
    numbers = [like.expressions.apply(operation, *element) for element in elements]
    shaped = torch.tensor(numbers, dtype=torch.int64).reshape(columns[0].shape)
    return Symbolic(shaped, like.expressions, like.dtype)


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
        raise TraceError("it rounds an input or a weight")
    return _elementwise("div", a, b)


def _pad(x: Symbolic, widths: list[int], value: float = 0) -> Symbolic:
    numbers = torch.constant_pad_nd(x.numbers, widths, x.expressions.constant(value))
    return Symbolic(numbers, x.expressions, x.dtype)


def _matrix_product(a: Any, b: Any) -> Any:
    return (a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2)


_RULES: dict[str, Callable[..., Any]] = {
    **{operation: partial(_elementwise, operation) for operation in (*UNARY, *BINARY)},
    "add": lambda a, b, alpha=1: _elementwise("add", a, _scaled(b, alpha)),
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

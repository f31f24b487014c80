"""Observes calls of a circuit function: the user's lines that run, and the tensors read."""

import sys
from collections.abc import Callable
from functools import cache
from types import CodeType, FrameType
from typing import Any

import torch

from qstudy.circuits.expressions import Expressions
from qstudy.errors import TraceError
from qstudy.tracing.origins import Line, calling_line, is_library
from qstudy.tracing.randomness import takes_fresh_seed
from qstudy.tracing.symbolic import Symbolic, leaves

# Methods of PyTorch's modules, and of Python's generators.
_NOTED = frozenset({"forward", "seed", "getrandbits", "random", "randbytes"})
_METADATA = frozenset(
    [torch.Tensor.size, torch.Tensor.dim, torch.Tensor.numel, torch.Tensor.__len__]
    + [getattr(torch.Tensor, name).__get__ for name in ("shape", "ndim", "dtype", "device")]
)


@cache
def _load_dispatcher() -> None:
    """PyTorch imports much at the first symbolic operation, and twice as slowly if observed."""
    with torch.inference_mode(False), torch.enable_grad():
        Symbolic(torch.zeros(1, dtype=torch.int64), Expressions(), torch.float64)[0]


class Observation(torch.overrides.TorchFunctionMode):
    """Objects are held beside their ids, so that no id is reused."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[int, tuple[CodeType, set[int]]] = {}
        self.read_tensors: dict[int, torch.Tensor] = {}
        self.called_modules: dict[int, Any] = {}  # PyTorch's own, whose lines are not followed
        self.fault: TraceError | None = None  # kept, since the function may catch it
        self.before_line: Callable[[Line], None] | None = None

    def run[T](self, call: Callable[[], T]) -> T:
        _load_dispatcher()

        def observed() -> T:
            previous = sys.gettrace()
            sys.settrace(self._on_call)
            try:
                with self:
                    return call()
            finally:
                sys.settrace(previous)

        return sys.call_tracing(observed, ())  # which works at a debugger's prompt too

    def lines_of(self, code: CodeType) -> set[int]:
        return self.lines[id(code)][1] if id(code) in self.lines else set()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func not in _METADATA:
            for argument in leaves([args, *kwargs.values()]):
                if isinstance(argument, torch.Tensor):
                    self.read_tensors[id(argument)] = argument
        return func(*args, **kwargs)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if not is_library(frame.f_globals.get("__name__")):
            self.lines.setdefault(id(code), (code, set()))
            return self._on_line
        if code.co_name in _NOTED:
            owner = frame.f_locals.get("self")
            if isinstance(owner, torch.nn.Module):
                self.called_modules[id(owner)] = owner
            # A library may seed a generator when it is imported, and then no line is calling.
            elif takes_fresh_seed(frame) and calling_line(frame):
                self.fault = TraceError("it draws random numbers from a fresh seed")
                raise self.fault
        return None

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.lines[id(frame.f_code)][1].add(frame.f_lineno)
        if self.before_line:
            self.before_line((frame.f_code.co_filename, frame.f_lineno))
        return self._on_line

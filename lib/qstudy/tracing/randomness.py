"""Notices a circuit function that draws random numbers, which a trace would freeze."""

import dis
import pickle
import random
from functools import reduce
from types import FrameType

import numpy as np
import torch


class GlobalRandomState:
    """That of Python's, NumPy's and PyTorch's global generators, as it is now."""

    def __init__(self) -> None:
        self._python, self._numpy = random.getstate(), np.random.get_state(legacy=False)
        self._torch = torch.get_rng_state()
        self._gpus = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []

    def has_changed(self) -> bool:
        now = GlobalRandomState()
        return not (
            now._python == self._python
            and pickle.dumps(now._numpy) == pickle.dumps(self._numpy)
            and all(
                map(torch.equal, [now._torch, *now._gpus], [self._torch, *self._gpus], strict=False)
            )
        )

    def restore(self) -> None:
        random.setstate(self._python)
        np.random.set_state(self._numpy)
        torch.set_rng_state(self._torch)
        torch.cuda.set_rng_state_all(self._gpus)


def takes_fresh_seed(frame: FrameType) -> bool:
    """Whether this call of a method in `random` asks the system, as NumPy's generators do too."""
    owner = frame.f_locals.get("self")
    if isinstance(owner, random.SystemRandom):
        return not (frame.f_back and _is_seeding_a_random_state(frame.f_back))
    return isinstance(owner, random.Random) and frame.f_locals.get("a", 0) is None


def _is_seeding_a_random_state(frame: FrameType) -> bool:
    """`np.random.RandomState(seed)` takes a fresh seed too, and drops it unless `seed` is None.

    It runs in C, so its argument is read from the caller's bytecode.
    """
    steps = [own for own in dis.get_instructions(frame.f_code) if own.offset <= frame.f_lasti]
    if "RandomState" not in frame.f_code.co_names or (call := steps.pop()).arg != 1:
        return False
    if call.opname == "CALL_KW":
        steps.pop()  # the argument's name
    attributes: list[str] = []
    while steps[-1].opname == "LOAD_ATTR":
        attributes.insert(0, steps.pop().argval)
    step = steps[-1]
    if step.opname.startswith(("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL")):
        name = step.argval if isinstance(step.argval, str) else step.argval[-1]  # of two locals
        value = frame.f_locals.get(name, frame.f_globals.get(name))
        return reduce(lambda own, name: getattr(own, name, None), attributes, value) is not None
    is_literal = step.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and step.argval is not None
    is_arithmetic = step.opname == "BINARY_OP" and step.argrepr != "[]"
    return not attributes and (is_literal or is_arithmetic)

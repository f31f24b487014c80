"""The simulator that runs a gate list under a condition."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from qstudy.circuits.gate_list import GateList
from qstudy.config.conditions import EXACT, Condition
from qstudy.errors import QStudyError
from qstudy.simulator.runner import Pass, Simulator

Array = NDArray[Any]


class Forward(Protocol):
    """A forward pass: its outputs, and whatever its runner needs to go back through it."""

    @property
    def outputs(self) -> Array: ...


class Runner(Protocol):
    """Runs one circuit on batches. It holds no random state.

    `inputs` has shape (rows, inputs). `weights` has shape (weights,) or (rows, weights).
    """

    def forward(
        self,
        inputs: ArrayLike,
        weights: ArrayLike,
        keep_states: bool = True,
        generator: np.random.Generator | None = None,
    ) -> Forward:
        """Outputs of shape (rows, outputs). Shots are drawn from `generator`, by this call and by
        `backward` of its result. Pass `keep_states=False` where no backward pass follows."""

    def backward(
        self, done: Any, output_gradient: ArrayLike, for_inputs: bool = True
    ) -> tuple[Array, Array]:
        """Gradients of sum(outputs * output_gradient) for the inputs and for the weights.

        Without `for_inputs` the first is not to be used, which saves circuits under shots.
        """


class _Exact:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    def forward(
        self,
        inputs: ArrayLike,
        weights: ArrayLike,
        keep_states: bool = True,
        generator: np.random.Generator | None = None,
    ) -> Pass:
        return self._simulator.forward(inputs, weights, keep_states)

    def backward(
        self, done: Pass, output_gradient: ArrayLike, for_inputs: bool = True
    ) -> tuple[Array, Array]:
        return self._simulator.backward(done, output_gradient)


def simulator_for(
    circuit: GateList, condition: Condition = EXACT, dtype: DTypeLike = np.float64
) -> Runner:
    if not condition.is_exact:
        raise QStudyError("only the exact condition can be simulated")
    return _Exact(Simulator(circuit, dtype))

"""The simulator that runs a gate list under a condition."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from qstudy.circuits.channels import has_channels
from qstudy.circuits.gate_list import GateList
from qstudy.config.conditions import EXACT, Condition
from qstudy.core.limits import MAX_NOISY_WIRES
from qstudy.core.threads import thread_limit
from qstudy.errors import TooLargeError
from qstudy.simulator.noise.conditions import under
from qstudy.simulator.noise.ordering import too_wide_for_noise
from qstudy.simulator.noise.runner import NoisySimulator
from qstudy.simulator.runner import Pass, Simulator
from qstudy.simulator.shots.runner import ShotSimulator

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
    takes_stacks = True  # inputs and weights with a first axis of members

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
    circuit: GateList,
    condition: Condition = EXACT,
    dtype: DTypeLike = np.float64,
    threads: Callable[[], int] = thread_limit,
) -> Runner:
    """The runner of a circuit, which may have channels of its own, under a condition.

    Args:
        circuit: A gate list, such as `qstudy.circuits.loading.checked_trace` gives.
        condition: Its noise and shots; by default it is simulated exactly.
        dtype: `float32` or `float64`.
        threads: Says, at each call, how many threads may be used.

    >>> from qstudy.circuits.loading import as_gate_list
    >>> runner = simulator_for(as_gate_list("enc_angle", 2, 1), Condition(readout=0.1))
    >>> runner.forward([[0, 0]], np.zeros(8)).outputs.round(6)
    array([[0.8, 0.8]])
    """

    def without_shots(own: GateList) -> Simulator | NoisySimulator:
        return (NoisySimulator if has_channels(own) else Simulator)(own, dtype, threads)

    noisy = under(circuit, condition)
    if condition.shots:
        return ShotSimulator(noisy, condition.shots, dtype, without_shots, threads)
    simulator = without_shots(noisy)
    return _Exact(simulator) if isinstance(simulator, Simulator) else simulator


def pauli_vectors(
    circuit: GateList, condition: Condition = EXACT, dtype: DTypeLike = np.float64
) -> NoisySimulator:
    """Maps inputs and weights to final mixed states, of shape (rows, 4^wires).

    A state is the expectations of all Pauli words, with I, X, Y, Z as the digits 0 to 3 and wire 0
    as the most significant. So Tr(rho sigma) is the dot product of two, divided by 2^wires. Shots
    and read-out errors play no part.

    >>> from qstudy.circuits.loading import as_gate_list
    >>> noise = Condition(depolarizing={"one_qubit": 0.375})
    >>> pauli_vectors(as_gate_list("enc_angle", 1, 1), noise)([[0]], np.zeros(4)).round(6)
    array([[1. , 0. , 0. , 0.5]])
    """
    if circuit.wire_count > MAX_NOISY_WIRES:
        raise TooLargeError(too_wide_for_noise(4**circuit.wire_count))
    noisy = under(circuit, condition, is_measured=False)
    return NoisySimulator(noisy, dtype, pauli_wires=circuit.wire_count)

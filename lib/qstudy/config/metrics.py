"""Which metrics are taken of a circuit, and from how many draws."""

import math
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from qstudy.config.base import AS_LIST, Count, Misplaced, Section
from qstudy.core.limits import MAX_DRAWS, MAX_MEASURED_WIRES, MIN_DATA_SIZE, state_size

Entanglement = Literal["meyer_wallach", "concentratable", "mutual_information", "bipartite_entropy"]
Metric = Literal[
    Entanglement, "expressibility", "fisher", "effective_dimension", "effective_volume"
]
ENTANGLEMENT: tuple[str, ...] = get_args(Entanglement)
METRICS: tuple[str, ...] = get_args(Metric)


def _check_order(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"expected [low, high], got {list(bounds)}")
    return bounds


Range = Annotated[tuple[float, float], AfterValidator(_check_order)]
Draws = Annotated[Count, Field(ge=2, le=MAX_DRAWS)]


class Sampling(Section):
    """How a circuit is measured."""

    skip: Annotated[list[Metric], AS_LIST] = Field(
        [], description=f"Metrics to leave out, of {', '.join(f'`{name}`' for name in METRICS)}."
    )
    draws: Draws = Field(100, description="Random inputs and weights per run.")
    pairs: Draws = Field(5000, description="Pairs of states for expressibility.")
    input_range: Range = Field((-math.pi, math.pi), description="Inputs are uniform in this range.")
    weight_range: Range = Field((0, 2 * math.pi), description="Weights are uniform in this range.")
    dimension_inputs: Annotated[Count, Field(le=MAX_DRAWS)] = Field(
        10, description="Inputs that the effective dimension averages over, for each draw."
    )
    data_size: Annotated[Count, Field(ge=MIN_DATA_SIZE)] = Field(
        5000, description="The number of data, N, in the effective dimension."
    )
    gate_error: float = Field(
        0.005,
        ge=0,
        le=1,
        description="Assumed error per two-qubit gate, for the predicted fidelity.",
    )

    @property
    def taken(self) -> list[str]:
        return [name for name in METRICS if name not in self.skip]

    @property
    def on_states(self) -> list[str]:
        """The metrics taken that need whole states."""
        return [
            name for name in self.taken if name not in ("effective_dimension", "effective_volume")
        ]


def check_measurable(qubits: int, on_states: list[str]) -> None:
    if on_states and qubits > MAX_MEASURED_WIRES:
        raise Misplaced(
            f"metrics of the state take at most {MAX_MEASURED_WIRES} qubits, got {qubits}, "
            f"where one state is {state_size(qubits)}; add {', '.join(on_states)} to skip",
            "qubits",
        )

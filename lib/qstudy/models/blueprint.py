"""All that a model is but its weights: enough to build it for training, or again from its file.

It is stored in model.h5, so it holds plain values and none of the configuration's classes.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from qstudy.circuits.gate_list import GateList
from qstudy.config.choices import Choices
from qstudy.config.conditions import EXACT, Condition
from qstudy.config.starts import Start
from qstudy.config.training import Backend, Device
from qstudy.training.checkpoints import Checkpoints


class UserFunction(BaseModel):
    file: str
    function: str
    code: str  # a hash of the file and of the neighbours that it imports


class Blueprint(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: int = 2
    task: str = "classify"
    kind: str
    classes: list[str] = []
    width: int  # the features that it takes
    reads_all_columns: bool = False
    raw_shape: tuple[int, ...] = ()  # of a row, if it has a front end
    precision: str = "float32"
    front_end: UserFunction | str = "none"
    circuit: GateList | None = None
    circuit_width: int | None = None  # outputs of the circuit that a control stands in for
    head: UserFunction | str = "linear"
    own: UserFunction | str | None = None  # a user's file, an estimator's class, or a kernel
    options: dict[str, Any] = {}  # the arguments that a user's model was given
    condition: dict[str, Any] = {}  # the noise and shots that its circuit was trained under
    new_rows: dict[str, Any] = {}  # the arguments of `NewRows`

    @property
    def outputs(self) -> int:
        return len(self.classes) or 1


@dataclass(frozen=True)
class Setup:
    """How a model is trained and run. None of it is needed to predict."""

    training: Choices = field(default_factory=dict)
    grid: list[dict[str, Any]] = field(default_factory=lambda: [{}])  # of a user's model
    starts: dict[str, Start] = field(default_factory=dict)
    budget: int = 1  # how many settings a built-in estimator tries
    condition: Condition = EXACT
    simulator: Backend = "qstudy"
    device: Device = "cpu"
    checkpoints: Checkpoints | None = None
    label: str = "model"
    trusts_files: bool = False
    study_folder: Path = Path()  # that holds `results`

"""All the settings of one model's training, as a job receives them."""

from typing import Any, Literal

from qstudy.config.base import Section
from qstudy.config.choices import Choices
from qstudy.config.conditions import EXACT, Condition
from qstudy.config.own_models import FrontEnd, Head, ModelFile, ModelSettings, OwnModel
from qstudy.config.splits import Split, Tuning
from qstudy.config.starts import Start
from qstudy.config.training import Backend, Device, Precision
from qstudy.core.plugins import names_in

# Each is a file in models/. A network is trained by epochs, and an estimator is fitted at once.
NETWORKS, ESTIMATORS = names_in("models.networks"), names_in("models.estimators")
KERNEL_KINDS = "kernel", "kernel_no_entanglement"


class Model(Section):
    """What a name in a study stands for."""

    kind: str  # a network, an estimator, `own`, or one of KERNEL_KINDS
    training: Choices = {}  # noqa: RUF012
    circuit: str | None = None  # the name of the circuit that it runs
    circuit_settings: Choices = {}  # noqa: RUF012
    features: Choices = {}  # noqa: RUF012
    starts: dict[str, Start] = {}  # noqa: RUF012
    inputs: int | None = None  # by default, one per qubit
    head: Head = "linear"
    own: ModelSettings | None = None

    @property
    def has_epochs(self) -> bool:
        """A user's file may turn out to hold an estimator."""
        return self.kind in NETWORKS or isinstance(self.own, ModelFile)

    @property
    def reads_all_columns(self) -> bool:
        if isinstance(self.own, OwnModel):
            return self.own.reads == "all_columns"
        return self.kind in ("all_columns", "mean", "last_value") or self.reads_trials

    @property
    def reads_trials(self) -> bool:
        """EEG as it is stored, with no front end and no scaling."""
        return self.kind == "csp"


class Protocol(Section):
    """Every setting that a run depends on. Those that cannot matter to it keep their defaults, so
    that equal runs are seen to be equal."""

    task: Literal["classify", "regress"] = "classify"
    model: Model
    front_end: FrontEnd = "none"
    score: str | None = None
    class_weights: Literal["balanced", "none"] | None = None
    split: Split | None = None  # if it reads raw rows; otherwise its features are split already
    tuning: Tuning = Tuning()
    standardise: bool = True  # raw columns, each on its own
    encoder: dict[str, Any] | None = None
    condition: Condition = EXACT
    simulator: Backend = "qstudy"
    precision: Precision = "float32"
    device: Device = "auto"
    budget: int = 1  # how many settings a built-in estimator tries

    @property
    def trains_front_end(self) -> bool:
        return self.model.kind == "cnn" or self.front_end not in ("none", "pretrained")

"""Circuits as scikit-learn estimators, on the workflow's own features, learner and search."""

import numbers
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import cleandoc
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, ValidationError
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qstudy.config.base import Count, Section, nearest
from qstudy.config.choices import Choices, candidates
from qstudy.config.circuits import BUILTIN_CIRCUITS, Circuit
from qstudy.config.conditions import Condition
from qstudy.config.splits import Features, Folds
from qstudy.config.study import Layers, Qubits
from qstudy.config.training import SEARCHED_RATES, Precision, Training
from qstudy.config.validation import describe_fault
from qstudy.core.hdf5 import Arrays
from qstudy.data.feature_map import MAP_ARRAYS, apply_map
from qstudy.data.features import Vectors, with_features
from qstudy.data.splitters.stratified import Stratified
from qstudy.errors import QStudyError
from qstudy.layer.known_circuits import known_gate_list
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.learners import learner_for
from qstudy.tasks import task_for
from qstudy.tasks.task import Array
from qstudy.training.learner import Objective, Predictor
from qstudy.training.rows import Rows
from qstudy.training.search import Fold, search

_TRAINING = (
    *("epochs", "patience", "batch_size", "learning_rate", "circuit_learning_rate"),
    *("weight_decay", "loss"),
)

_SHARED_DOCS = """
    Args:
        circuit: The name of a built-in circuit, a function `build(qubits, layers)` or a Qiskit
            circuit. It is traced once, and again only if it changes.
        qubits: The circuit's width.
        layers: Its depth.
        inputs: How many features your own circuit takes. By default, one for each qubit.
        head: What turns the measurements into outputs: `"linear"`, `"attention"`, or `"none"` to
            use them directly. By default the built-in circuit's own, or linear.
        start: How the circuit's weights start: `"normal"`, `"uniform"`, `"small"`, `"zero"`,
            `"ones"`, a number, or a dict with one of these for each named weight.
        epochs: The most passes over the training rows.
        patience: Training stops after this many epochs without a better validation score.
        batch_size: Rows for each step of Adam.
        learning_rate: For the head. By default it tries 0.01, 0.05 and 0.2. Each argument from
            `epochs` to `loss` may be a list; the validation score then chooses among them.
        circuit_learning_rate: For the circuit's weights.
        weight_decay: The L2 penalty on all weights.
        loss: For classes, `"cross_entropy"` (the default), `"squared_error"` or `"hinge"`.
        validation: The share of rows that is set aside, at random, to pick the epoch and the
            settings. With `None`, one setting is trained on all rows for all epochs.
        tuning_folds: Picks them by cross-validation instead, and then trains on all rows.
        scoring: The score that picks them, such as `"roc_auc"` or `"mae"`. By default
            `"accuracy"`, `"balanced_accuracy"` where classes are unbalanced, or `"r2"`.
        class_weights: `"balanced"` or `"none"`. By default classes are balanced where the score
            weighs them equally. A regressor does not use it.
        standardise: Whether each column first gets unit variance.
        reducer: `"pca"`, `"manifold"` or `"none"`. By default PCA is used if there are more columns
            than the circuit takes. If there are fewer, the columns are repeated.
        whiten: Whether each component gets unit variance.
        scaling: How components become angles: `"minmax"`, `"sigmoid"` or `"none"`. To pass your own
            angles unchanged, set `standardise=False, reducer="none", scaling="none"`.
        max_angle: `"minmax"` maps the training rows to plus or minus this, and clips others.
        condition: Noise and shots, in training and predicting, such as
            `{"depolarizing": 0.01, "shots": 1024}`. By default the simulation is exact.
        precision: `"float32"` or `"float64"`, in training. Predictions are in double precision.
        random_state: Fixes the split, the starting weights and the batches. With `None`, each fit
            differs. The global generators of NumPy and PyTorch are left as they were.

    Attributes:
        circuit_: The gate list, which `qstudy.metrics` takes.
        weights_: The circuit's trained weights, as one flat array.
        best_params_: The chosen value of each argument that was a list.
        validation_score_: The chosen setting's score. It is optimistic, since it made the choice.
        history_: Lists of the losses and scores of each epoch, by their names.
        n_features_in_: The number of columns in `fit`.
"""


class _Arguments(Section):
    """Those that no section of the configuration has under the same name."""

    qubits: Qubits
    layers: Layers
    inputs: Count | None
    validation: float | None = Field(gt=0, lt=1)
    tuning_folds: Folds | None
    precision: Precision


@dataclass
class _Fitted:
    """Plain values, which pickle. The simulator is made again when it is needed."""

    blueprint: Blueprint
    condition: Condition
    columns: Array  # of X, some perhaps repeated
    feature_map: Arrays
    reads: tuple[str, ...]
    weights: Arrays

    def __call__(self, table: Array) -> Array:
        mapped = apply_map(self.feature_map, table[:, self.columns])
        return self._predictor(np.hstack([mapped[name] for name in self.reads]))

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))

    @cached_property
    def _predictor(self) -> Predictor:
        blueprint = self.blueprint.model_copy(update={"precision": "float64"})
        return learner_for(blueprint, Setup(condition=self.condition)).restore(self.weights)


class _QuantumEstimator(BaseEstimator):
    _task: ClassVar[str]

    def __init__(
        self,
        circuit: Any = "enc_angle",
        qubits: int = 4,
        layers: int = 2,
        *,
        inputs: int | None = None,
        head: str | None = None,
        start: str | float | dict[str, str | float] | None = None,
        epochs: int | list[int] = 60,
        patience: int | list[int] = 20,
        batch_size: int | list[int] = 32,
        learning_rate: float | list[float] | None = None,
        circuit_learning_rate: float | list[float] = 0.01,
        weight_decay: float | list[float] = 0.0,
        loss: str | list[str] | None = None,
        validation: float | None = 0.15,
        tuning_folds: int | None = None,
        scoring: str | None = None,
        class_weights: str | None = None,
        standardise: bool = True,
        reducer: str | None = None,
        whiten: bool = False,
        scaling: str = "minmax",
        max_angle: float = np.pi / 2,
        condition: dict[str, Any] | None = None,
        precision: str = "float32",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.circuit, self.qubits, self.layers, self.inputs = circuit, qubits, layers, inputs
        self.head, self.start, self.epochs, self.patience = head, start, epochs, patience
        self.batch_size, self.learning_rate = batch_size, learning_rate
        self.circuit_learning_rate, self.weight_decay = circuit_learning_rate, weight_decay
        self.loss, self.validation, self.tuning_folds = loss, validation, tuning_folds
        self.scoring, self.class_weights = scoring, class_weights
        self.standardise, self.reducer, self.whiten = standardise, reducer, whiten
        self.scaling, self.max_angle, self.condition = scaling, max_angle, condition
        self.precision, self.random_state = precision, random_state

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = cleandoc(cls.__doc__ or "").replace("(arguments)", cleandoc(_SHARED_DOCS))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, *arrays: ArrayLike, **options: Any) -> Any:
        return validate_data(self, *arrays, dtype=float, ensure_all_finite="allow-nan", **options)

    def _fit(self, table: Array, targets: Array, classes: list[str]) -> Self:
        given = self._section(_Arguments)
        objective, seed = self._objective(targets), _seed_of(self.random_state)
        blueprint, setup = self._model(given, classes)
        learner, width = learner_for(blueprint, setup), blueprint.width
        columns = np.arange(table.shape[1])
        if table.shape[1] < width and self.reducer in (None, "none"):
            columns = np.resize(columns, width)
        vectors, features = Vectors(table[:, columns], has_gaps=True), self._section(Features)
        splits = [
            with_features(
                vectors, own | {"unlimited_train_rows": own["train_rows"]}, width, features
            )
            for own in _splits(targets if classes else np.zeros(len(targets), int), given, seed)
        ]

        def rows(split: Arrays, part: str) -> Rows:
            inputs = np.hstack([split[f"{part}_{name}"] for name in learner.reads])
            return Rows(inputs.astype(given.precision), targets[split[f"{part}_rows"]])

        outer, *inner = splits
        if (found := outer["train_features"].shape[1]) != width:
            raise QStudyError(f"reducer: the circuit takes {width} features, and X has {found}")
        validation = rows(outer, "validation") if "validation_rows" in outer else None
        pairs = [(rows(own, "train"), rows(own, "validation")) for own in inner]
        (choice,) = search(
            learner, [Fold(rows(outer, "train"), validation, pairs)], seed, objective
        )
        weights, chosen = choice.fit.predictor.arrays(), choice.tries[choice.chosen]
        fitted_map = {name: outer[name] for name in MAP_ARRAYS if name in outer}
        self._fitted = _Fitted(
            blueprint, setup.condition, columns, fitted_map, learner.reads, weights
        )
        self.circuit_, self.weights_ = blueprint.circuit, weights["circuit.weights"].astype(float)
        self.best_params_, self.validation_score_ = chosen.settings, chosen.score
        self.history_ = choice.fit.history
        return self

    def _outputs(self, table: ArrayLike) -> Array:
        check_is_fitted(self)
        return self._fitted(self._checked(table, reset=False))

    def _section[S: Section](self, section: type[S]) -> S:
        given = {key: getattr(self, key) for key in section.model_fields if hasattr(self, key)}
        return _validated(section, given)[0]

    def _objective(self, targets: Array) -> Objective:
        task = task_for(self._task)
        score = self.scoring or task.default_score(targets)
        _check_choice("scoring", score, [*task.scores])
        _check_choice("class_weights", self.class_weights or "none", ["balanced", "none"])
        return Objective.of(
            task.with_positive(task.positive_class(targets)), score, self.class_weights
        )

    def _model(self, given: _Arguments, classes: list[str]) -> tuple[Blueprint, Setup]:
        _check_choice("head", self.head or "linear", ["linear", "attention", "none"])
        training = self._training(bool(given.validation or given.tuning_folds))
        condition = _validated(Condition, dict(self.condition or {}))[0]
        usual = BUILTIN_CIRCUITS.get(self.circuit) if isinstance(self.circuit, str) else None
        own = {"head": self.head, "start": self.start}
        own = {key: getattr(usual or Circuit(), key) if v is None else v for key, v in own.items()}
        (circuit,) = _validated(Circuit, own)
        if not isinstance(circuit.start, dict | None):
            training["circuit_start"] = circuit.start
        gate_list = known_gate_list(self.circuit, given.qubits, given.layers, given.inputs)
        blueprint = Blueprint(
            task=self._task,
            kind="circuit",
            classes=classes,
            width=gate_list.input_count,
            precision=given.precision,
            circuit=gate_list,
            head=str(circuit.head),
        )
        starts = circuit.start if isinstance(circuit.start, dict) else {}
        return blueprint, Setup(
            training, starts=starts, condition=condition, label=type(self).__name__
        )

    def _training(self, can_choose: bool) -> Choices:
        choices = {key: np.asarray(getattr(self, key), object).tolist() for key in _TRAINING}
        if self.learning_rate is None:
            choices["learning_rate"] = [*SEARCHED_RATES] if can_choose else Training().learning_rate
        tries = _validated(Training, choices)
        if len(tries) != 1 and not (tries and can_choose):
            raise QStudyError("a list of values needs entries, and `validation` or `tuning_folds`")
        for loss in {own.loss for own in tries} - {None}:
            _check_choice("loss", loss, [*task_for(self._task).losses])
        return choices


class QuantumClassifier(ClassifierMixin, _QuantumEstimator):
    """A variational circuit that predicts classes, as a scikit-learn estimator.

    It does what a study does for one circuit: it fills gaps with medians, standardises the columns,
    reduces them to the circuit's inputs, scales them to angles, and trains the circuit and a linear
    head. After `fit`, `classes_` has the classes.

    (arguments)

    Example:
        >>> from sklearn.datasets import load_wine
        >>> from sklearn.model_selection import cross_val_score
        >>> X, y = load_wine(return_X_y=True)
        >>> model = QuantumClassifier("enc_angle", qubits=3, layers=1, epochs=20)
        >>> bool(cross_val_score(model, X, y, cv=3).mean() > 0.8)
        True
        >>> model.fit(X, y).predict_proba(X[:2]).shape
        (2, 3)
    """

    _task = "classify"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains on `X`, of shape (rows, columns), and the classes `y`, of shape (rows,)."""
        table, labels = self._checked(X, y, ensure_min_samples=2)
        check_classification_targets(labels)
        classes, numbered = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise QStudyError("y holds only one class")
        self._fit(table, numbered, [*map(str, classes)]).classes_ = classes
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The class of each row: (rows,)."""
        winners = self._outputs(X).argmax(1)
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> Array:
        """The softmax of the outputs, in the order of `classes_`: (rows, classes)."""
        return softmax(self._outputs(X), axis=1)

    def decision_function(self, X: ArrayLike) -> Array:
        """The logits: (rows, classes). Of two classes, the log-odds of the second: (rows,)."""
        outputs = self._outputs(X)
        return outputs[:, 1] - outputs[:, 0] if len(self.classes_) == 2 else outputs


class QuantumRegressor(RegressorMixin, _QuantumEstimator):
    """A variational circuit that predicts a number, as a scikit-learn estimator.

    It prepares the columns as `QuantumClassifier` does. It learns standardised targets, so their
    units do not matter, and predicts in the targets' own units.

    (arguments)

    Example:
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = QuantumRegressor("enc_reupload", qubits=4, layers=1).fit(X[:350], y[:350])
        >>> bool(model.score(X[350:], y[350:]) > 0.3)
        True
    """

    _task = "regress"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # PCA drops most of the column that its check needs
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains on `X`, of shape (rows, columns), and the numbers `y`, of shape (rows,)."""
        table, targets = self._checked(X, y, ensure_min_samples=2, y_numeric=True)
        return self._fit(table, targets.astype(float), [])

    def predict(self, X: ArrayLike) -> Array:
        """The number for each row: (rows,)."""
        return self._outputs(X)[:, 0]


def _splits(strata: Array, given: _Arguments, seed: int) -> list[dict[str, Array]]:
    """The rows that the model is made from, and then those of each inner fold."""
    rows = np.arange(len(strata))
    splitter = Stratified(rows, strata, "rows", "at random")
    if given.tuning_folds:
        folds = splitter.folds(rows, given.tuning_folds, seed)
        return [{"train_rows": rows}, *({"train_rows": a, "validation_rows": b} for a, b in folds)]
    if not given.validation:
        return [{"train_rows": rows}]
    train, validation = splitter.cut(rows, [given.validation], seed)
    return [{"train_rows": train, "validation_rows": validation}]


def _validated[S: Section](section: type[S], choices: Choices) -> list[S]:
    """The section, for each combination of the lists."""
    try:
        return candidates(section, choices)
    except ValidationError as error:
        raise QStudyError(describe_fault(error, choices)) from None


def _check_choice(argument: str, value: object, known: list[str]) -> None:
    if value not in known:
        raise QStudyError(f"{argument}: unknown value {value!r}; {nearest(value, known)}")


def _seed_of(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, numbers.Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    return int(np.random.default_rng(random_state).integers(2**32))

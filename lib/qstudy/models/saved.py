"""A trained model in one file, with every step from raw inputs to predictions."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from qstudy.core.files import StrPath
from qstudy.core.hdf5 import load_arrays, under
from qstudy.data.feature_map import apply_map
from qstudy.data.new_rows import NewRows
from qstudy.errors import QStudyError
from qstudy.models.front_ends import pretrained_activations
from qstudy.models.stored import StoredModel
from qstudy.tasks import task_for
from qstudy.tasks.task import Array


def load_model(path: StrPath, trust: bool = False) -> SavedModel:
    """Open a trained model.

    Args:
        path: A run's folder, or its `model.h5`.
        trust: Also load an estimator from a library other than scikit-learn, and run a model file
            of your own that has changed since training, or is not in the working directory.

    Returns:
        A model whose `predict` takes rows as the data set has them.

    Example:
        After the example of `run`:

        >>> model = load_model("flowers/results/iris/runs/svm/q8_l2/seed1")  # doctest: +SKIP
        >>> model.predict([[5.1, 3.5, 1.4, 0.2]]).tolist()  # doctest: +SKIP
        ['setosa']
    """
    file = Path(path) / "model.h5" if Path(path).is_dir() else Path(path)
    if not file.is_file():
        there = next(own for own in file.absolute().parents if own.is_dir())
        near = next(there.rglob("model.h5"), None) if "runs" in there.parts else None
        example = f", such as {near.parent}" if near else ""
        raise QStudyError(f"no file {file}; expected a run's folder or its model.h5{example}")
    if "blueprint" not in (arrays := load_arrays(file)):
        raise QStudyError(f"{file} holds no whole model; expected a run's model.h5")
    above = (own.parent for own in file.absolute().parents if own.name == "results")
    return SavedModel(arrays, trust, folder=next(above, Path()))


class SavedModel(StoredModel):
    """Takes rows as the data set has them: numbers, texts, or images as arrays, files or Pillow
    images. Pixels run from 0 to 255. A model of a table takes a data frame or a file too.

    Attributes:
        classes: The names of the classes, in the order of `scores`; empty for regression.
    """

    def predict(self, inputs: Any) -> Array:
        """The name of each row's class or, for regression, its number: (rows,)."""
        predictions = task_for(self.blueprint.task).predict(self.scores(inputs))
        return self.classes[predictions] if len(self.classes) else predictions

    def scores(self, inputs: Any) -> Array:
        """Logits or decision values: (rows, classes). For regression, (rows, 1)."""
        if "previous" in self._learner.reads:
            raise QStudyError("this control repeats the last target, and takes no rows")
        pieces = [np.empty((0, self.blueprint.outputs))]
        for values in self._new_rows.batches(inputs):
            for step in self._steps:
                values = step(values)
            pieces.append(values)
        return np.concatenate(pieces)

    @cached_property
    def _new_rows(self) -> NewRows:
        given = dict(self.blueprint.new_rows)
        return NewRows(tuple(given.pop("input_shape")), **given)

    @cached_property
    def _steps(self) -> list[Callable[[Array], Array]]:
        steps = list[Callable[[Array], Array]]()
        if front_end := under("pretrained", self._arrays):
            steps.append(pretrained_activations(self._new_rows.input_shape, front_end))
        if fitted := under("map", self._arrays):
            reads = self._learner.reads
            steps.append(lambda rows: np.hstack([apply_map(fitted, rows)[own] for own in reads]))
        return [*steps, self.predictor]

"""A trained model in one file, with every step from raw inputs to classes."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.config.models import FITTED
from qstudy.core.files import StrPath
from qstudy.core.hdf5 import Arrays, load_arrays, under
from qstudy.data.feature_map import apply_map
from qstudy.data.new_rows import NewRows
from qstudy.errors import QStudyError
from qstudy.training.blueprint import Blueprint
from qstudy.training.fitted import fitted_scores
from qstudy.training.frozen import Step, frozen_front_end, frozen_network


def load_model(path: StrPath) -> "SavedModel":
    """`path` is a run's `model.h5`, or its folder."""
    file = Path(path) / "model.h5" if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise QStudyError(f"no file {file}; expected a run's folder, or its model.h5")
    if "blueprint" not in (arrays := load_arrays(file)):
        raise QStudyError(f"{file} holds no whole model; expected a run's model.h5")
    return SavedModel(arrays)


class SavedModel:
    """Takes rows as the data set has them: numbers, texts, or images as arrays, files or Pillow
    images. Pixels run from 0 to 255. A model of a table takes a data frame or a file too."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self._blueprint = Blueprint.model_validate_json(arrays["blueprint"].item())
        self.classes = np.array(self._blueprint.classes)

    def predict(self, inputs: Any) -> NDArray[Any]:
        """The name of each row's class."""
        return self.classes[self.scores(inputs).argmax(1)]

    def scores(self, inputs: Any) -> NDArray[Any]:
        """Logits, of shape (rows, classes); for the SVM, votes."""
        pieces = [np.empty((0, len(self.classes)))]
        for values in self._new_rows.batches(inputs):
            for step in self._steps:
                values = step(values)
            pieces.append(values)
        return np.concatenate(pieces)

    @cached_property
    def _new_rows(self) -> NewRows:
        blueprint, arrays = self._blueprint, self._arrays
        return NewRows(
            blueprint.input_shape,
            blueprint.has_pixels,
            blueprint.columns,
            blueprint.encoder.model_dump() if blueprint.encoder else None,
            arrays["encoder_identity"].item() if blueprint.encoder else None,
            allows_gaps="map.fill" in arrays,
        )

    @cached_property
    def _steps(self) -> list[Step]:
        blueprint, steps = self._blueprint, list[Step]()
        if front_end := under("pretrained", self._arrays):
            steps.append(frozen_front_end(blueprint, front_end))
        if fitted := under("map", self._arrays):
            steps.append(partial(self._mapped, fitted))
        weights, kind = under("weights", self._arrays), blueprint.model.kind
        if kind in FITTED:
            return [*steps, partial(fitted_scores, kind, weights, len(self.classes))]
        return [*steps, frozen_network(blueprint, weights)]

    def _mapped(self, fitted: Arrays, rows: NDArray[Any]) -> NDArray[Any]:
        mapped = apply_map(fitted, rows)
        return np.hstack([mapped[name] for name in self._blueprint.model.reads])

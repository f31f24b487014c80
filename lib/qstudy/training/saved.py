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
from qstudy.data.images import as_pixels
from qstudy.errors import QStudyError
from qstudy.training.blueprint import Blueprint
from qstudy.training.fitted import fitted_scores
from qstudy.training.frozen import Step, frozen_front_end, frozen_network

ROWS_AT_ONCE = 256


def load_model(path: StrPath) -> "SavedModel":
    """`path` is a run's `model.h5`, or its folder."""
    file = Path(path) / "model.h5" if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise QStudyError(f"no file {file}; expected a run's folder, or its model.h5")
    if "blueprint" not in (arrays := load_arrays(file)):
        raise QStudyError(f"{file} holds no whole model; expected a run's model.h5")
    return SavedModel(arrays)


def _of_table(given: Any, columns: dict[str, list[str] | None]) -> Any:
    import pandas as pd

    from qstudy.data.columns import as_features
    from qstudy.data.tables import read_table

    if isinstance(given, str | Path):
        given = read_table(given, as_text=[name for name, own in columns.items() if own])
    if isinstance(given, pd.DataFrame):
        return as_features(given.rename(columns=lambda name: str(name).strip()), columns)
    return given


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
        if self._blueprint.columns:
            inputs = _of_table(inputs, self._blueprint.columns)
        if isinstance(inputs, str) or not hasattr(inputs, "__len__"):
            raise QStudyError("expected a list of rows; put a single one in brackets")
        rows, pieces = list(inputs), [np.empty((0, len(self.classes)))]
        for start in range(0, len(rows), ROWS_AT_ONCE):
            values = self._checked(rows[start : start + ROWS_AT_ONCE])
            for step in self._steps:
                values = step(values)
            pieces.append(values)
        return np.concatenate(pieces)

    def _checked(self, rows: list[Any]) -> Any:
        shape = self._blueprint.input_shape
        if self._blueprint.encoder:
            for row in (row for row in rows if not isinstance(row, str)):
                raise QStudyError(f"expected texts, got {type(row).__name__}")
            return rows
        if self._blueprint.has_pixels:
            rows = [as_pixels(row, shape) for row in rows]
        may_lack = "map.fill" in self._arrays
        for row in map(np.asarray, rows):
            if (
                row.dtype.kind not in "uif"
                or not (np.isfinite(row) | may_lack & np.isnan(row)).all()
            ):
                raise QStudyError("expected rows of finite numbers")
            if shape not in (row.shape, (*row.shape, 1)):
                raise QStudyError(f"expected rows of shape {shape}, got {row.shape}")
        return np.stack([np.reshape(row, shape) for row in rows])

    @cached_property
    def _steps(self) -> list[Step]:
        blueprint, steps = self._blueprint, list[Step]()
        if blueprint.encoder:
            steps.append(self._encoder())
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

    def _encoder(self) -> Step:
        from qstudy.text.encoder import TextEncoder

        assert self._blueprint.encoder
        encoder = TextEncoder(**self._blueprint.encoder.model_dump())
        if encoder.identity != self._arrays["encoder_identity"].item():
            raise QStudyError(
                f"{self._blueprint.encoder.encoder} has other weights than in training"
            )
        return encoder

"""What the readers share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qstudy.core.files import StrPath
from qstudy.errors import QStudyError

Paths = Mapping[str, StrPath]  # by official name
Part = tuple[Any, Any]  # inputs and labels


class Conversion(NamedTuple):
    """What a reader's `convert` takes, beside the data set's settings."""

    paths: Paths
    target: StrPath
    threads: int
    task: str


@contextmanager
def reading(name: StrPath) -> Iterator[None]:
    """Name the file in whichever error a library raises for it."""
    try:
        yield
    except QStudyError:
        raise
    except Exception as error:
        raise QStudyError(f"cannot read {name}: {type(error).__name__}: {error}") from error


def labelled(train: Any, held_out: Any, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The labels of the official training rows, then of the held-out ones."""
    labels = np.concatenate([train, held_out]).astype(np.int64)
    if not len(train) or not len(held_out):
        raise ValueError(f"found {len(train)} training and {len(held_out)} held-out rows")
    if not 0 <= labels.min() <= labels.max() < len(classes):
        raise ValueError(f"expected labels from 0 to {len(classes) - 1}, got {np.unique(labels)}")
    is_held_out = np.arange(len(labels)) >= len(train)
    return {"labels": labels, "held_out": is_held_out, "classes": np.array(classes)}


def joined(train: Part, held_out: Part, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
    for inputs, labels in (train, held_out):
        if len(inputs) != len(labels):
            raise ValueError(f"found {len(inputs)} inputs and {len(labels)} labels")
    inputs = np.concatenate([train[0], held_out[0]])
    return {"inputs": inputs, **labelled(train[1], held_out[1], classes)}


def unit_pixels(channels: int) -> dict[str, NDArray[Any]]:
    """The `mean` and `deviation` that take pixels to [0, 1]."""
    return {"mean": np.zeros(channels), "deviation": np.full(channels, 255.0)}

"""The four generators of Bowles, Ahmed and Schuld (arXiv:2403.07059).

Each gives inputs, and whether each row is of the class +1. The order in which they draw random
numbers is part of the published data.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from sklearn.preprocessing import scale

from qstudy.config.generated import Generated, Parameters
from qstudy.core.hdf5 import save_arrays
from qstudy.data.formats.parts import Conversion, joined
from qstudy.errors import QStudyError

Sample = tuple[NDArray[np.float64], NDArray[np.bool_]]


def linearly_separable(random: RandomState, rows: int, features: int) -> Sample:
    points = np.empty((0, features))
    while len(points) < rows:
        drawn = random.uniform(-1, 1, (2 * rows, features))
        points = np.vstack([points, drawn[np.abs(drawn.sum(axis=1)) > 0.02 * features]])
    return points[:rows], points[:rows].sum(axis=1) < 0


def hidden_manifold(random: RandomState, rows: int, features: int, dimension: int) -> Sample:
    projection = random.normal(size=(dimension, features))
    hidden = random.normal(size=(rows, dimension))
    bias = random.uniform(-1, 1, features)
    first_layer = random.normal(size=(dimension, dimension))
    outputs = np.tanh(hidden @ first_layer.T) @ random.normal(size=dimension)
    return np.tanh(hidden @ projection / np.sqrt(dimension) - bias), outputs >= np.median(outputs)


def two_curves(
    random: RandomState, rows: int, features: int, degree: int, offset: float, noise: float
) -> Sample:
    coefficients = random.uniform(size=(features, degree + 1, 2))
    cosines, sines = np.moveaxis(coefficients / np.linalg.norm(coefficients), 2, 0)
    points = np.empty((rows, features))
    for point in points:
        phases = np.arange(degree + 1) * np.pi * random.uniform()
        on_curve = cosines @ np.cos(phases) + sines @ np.sin(phases) + sines[:, 0]
        point[:] = on_curve + random.normal(0, noise, features)
    is_shifted = np.arange(rows) >= rows // 2
    points[is_shifted] += offset
    return scale(points), is_shifted


def hyperplanes_parity(
    random: RandomState, rows: int, features: int, planes: int, dimension: int
) -> Sample:
    normals, offsets = random.uniform(size=(planes, dimension)), random.uniform(size=planes)
    hidden = random.normal(size=(4 * rows, dimension))
    is_odd = (hidden @ normals.T + offsets > 0).sum(axis=1) % 2 == 1
    points = np.vstack([hidden[~is_odd][: rows // 2], hidden[is_odd][: rows - rows // 2]])
    if len(points) < rows:
        raise QStudyError("these planes leave too few points of one class; set another `seed`")
    return scale(points @ random.uniform(size=(dimension, features))), np.arange(rows) >= rows // 2


_GENERATORS: list[Callable[..., Sample]] = [
    linearly_separable,
    hidden_manifold,
    two_curves,
    hyperplanes_parity,
]


def convert(dataset: Generated, job: Conversion) -> None:
    random = RandomState(dataset.published_seed if dataset.seed is None else dataset.seed)
    generate = next(own for own in _GENERATORS if own.__name__ == dataset.kind)

    def shuffled(parameters: Parameters) -> Sample:
        inputs, labels = generate(random, **parameters)
        order = random.permutation(len(inputs))
        return inputs[order], labels[order]

    for parameters in dataset.earlier_draws or []:
        shuffled(parameters)
    inputs, labels = shuffled(dataset.parameters)
    cut = dataset.held_out_rows
    train, held_out = (inputs[cut:], labels[cut:]), (inputs[:cut], labels[:cut])
    save_arrays(job.target, joined(train, held_out, dataset.class_names))

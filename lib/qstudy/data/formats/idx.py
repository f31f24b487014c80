"""MNIST and Fashion-MNIST, in the IDX format."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.config.datasets import FashionMnist, Mnist
from qstudy.core.files import StrPath
from qstudy.core.hdf5 import Arrays, save_arrays
from qstudy.data.formats.parts import Conversion, Part, Paths, joined, reading, unit_pixels


def _array(path: StrPath, dimensions: int) -> NDArray[Any]:
    with reading(path):
        content = gzip.decompress(Path(path).read_bytes())
        magic, *shape = np.frombuffer(content, ">u4", 1 + dimensions)
        if magic != 2048 + dimensions:
            raise ValueError(f"expected the magic number {2048 + dimensions}, got {magic}")
        return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)


def idx_images(paths: Paths, classes: Sequence[str]) -> Arrays:
    def part(name: str) -> Part:
        images = _array(paths[f"{name}-images-idx3-ubyte.gz"], 3)
        return images[..., None], _array(paths[f"{name}-labels-idx1-ubyte.gz"], 1)

    return joined(part("train"), part("t10k"), classes) | unit_pixels(1)


def convert(dataset: Mnist | FashionMnist, job: Conversion) -> None:
    save_arrays(job.target, idx_images(job.paths, dataset.class_names))

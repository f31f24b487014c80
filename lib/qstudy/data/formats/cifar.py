"""CIFAR-10. Its batches are pickles, which are parsed here and never run."""

import pickletools
import tarfile
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

import numpy as np

from qstudy.config.datasets import Cifar10
from qstudy.core.files import StrPath
from qstudy.core.hdf5 import Arrays, save_arrays
from qstudy.data.formats.parts import Conversion, Part, joined, unit_pixels


def _batch(pickled: bytes) -> Part:
    """The pixels are its longest string, and the labels the numbers after the key `labels`."""
    values = [
        value.encode("latin1") if isinstance(value, str) else value
        for operation, value, _ in pickletools.genops(pickled)
        if any(kind in operation.name for kind in ("STRING", "BYTES", "UNICODE", "INT"))
    ]
    after_key = values[values.index(b"labels") + 1 :]
    labels = list(takewhile(lambda value: isinstance(value, int), after_key))
    pixels = max((value for value in values if isinstance(value, bytes)), key=len)
    planes = np.frombuffer(pixels, np.uint8).reshape(len(labels), 3, 32, 32)
    return planes.transpose(0, 2, 3, 1), labels


def cifar10(path: StrPath, classes: Sequence[str]) -> Arrays:
    names = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
    batches = {}
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            name = PurePosixPath(member.name).name
            if name in names and (file := archive.extractfile(member)):
                batches[name] = _batch(file.read())
    *train, test = (batches[name] for name in names)
    images, labels = map(np.concatenate, zip(*train, strict=True))
    return joined((images, labels), test, classes) | unit_pixels(3)


def convert(dataset: Cifar10, job: Conversion) -> None:
    (path,) = job.paths.values()
    save_arrays(job.target, cifar10(path, dataset.class_names))

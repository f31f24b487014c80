"""A user's folder of images."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qstudy.config.own_data import ImageFolder
from qstudy.core.hdf5 import add_arrays, writing
from qstudy.core.limits import MAX_IMAGE_BYTES
from qstudy.core.progress import Progress
from qstudy.data.formats.parts import Conversion, unit_pixels
from qstudy.data.images import as_pixels, deep_range
from qstudy.data.labelling import PART_NUMBERS, class_outcome, labelled_rows
from qstudy.data.problems import Problems
from qstudy.data.reading import Reading
from qstudy.data.spelling import some
from qstudy.errors import QStudyError, TooLargeError

IMAGES_AT_ONCE = 256
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF", "PPM", "AVIF", "JPEG2000")
_DARK = 32  # images with no brighter pixel are masks, or were cut from 16 bits to 8


def convert(dataset: ImageFolder, job: Conversion) -> None:
    notes = list[str]()
    names = _image_names(dataset, notes)
    labels, parts = _labels_and_parts(names)
    outcome = class_outcome(labels, dataset, notes, missing=[])
    groups = np.array([_group(dataset.group, name) for name in names]) if dataset.group else None
    shape = dataset.size, dataset.size, 3 if dataset.colour else 1
    if (size := len(names) * int(np.prod(shape))) > MAX_IMAGE_BYTES:
        raise TooLargeError(
            f"{len(names):,} images would take {size >> 30} GiB, past the limit of "
            f"{MAX_IMAGE_BYTES >> 30}; lower the size"
        )
    paths, problems = [dataset.path / name for name in names], Problems()
    digests, progress = list[bytes](), Progress(f"Reading {dataset.path}", len(names))
    files = np.array([name.as_posix() for name in names])
    arrays = {"folder": np.array(str(dataset.path)), "files": files}
    with writing(job.target, arrays) as file, ThreadPoolExecutor(job.threads) as pool:
        is_training = [parts is None or PART_NUMBERS[name.parts[0].lower()] == 0 for name in names]
        if pixel_range := deep_range(compress(paths, is_training), pool):
            low, high = pixel_range
            notes.append(f"In images of over 8 bits, {low:g} is black and {high:g} is white.")

        def decode(path: Path) -> NDArray[np.uint8]:
            with problems.caught():
                return as_pixels(path, shape, pixel_range)
            return np.zeros(shape, np.uint8)

        inputs, brightest = file.create_dataset("inputs", (len(names), *shape), np.uint8), 1
        for start in range(0, len(names), IMAGES_AT_ONCE):
            pixels = np.stack([*pool.map(decode, paths[start : start + IMAGES_AT_ONCE])])
            inputs[start : start + len(pixels)] = pixels
            brightest = max(brightest, int(pixels.max()))
            digests += [hashlib.sha1(image.tobytes()).digest() for image in pixels]
            progress.step(f"{len(digests):,} of {len(names):,} images", len(pixels))
        problems.raise_any()
        scaling = unit_pixels(shape[2])
        if brightest < _DARK:
            notes.append(f"The brightest pixel is {brightest} of 255; a CNN takes it as white.")
            scaling["deviation"][:] = brightest
        add_arrays(file, scaling | Reading(pixel_range=pixel_range).entry())
        add_arrays(file, labelled_rows(dataset, notes, digests, outcome, parts, groups))


def _labels_and_parts(names: list[Path]) -> tuple[NDArray[np.str_], NDArray[np.str_] | None]:
    folders = sorted({name.parts[0] for name in names})
    parts = [folder for folder in folders if folder.lower() in PART_NUMBERS]
    depth = int(parts == folders)
    if loose := [name for name in names if len(name.parts) < 2 + depth]:
        raise QStudyError(f"expected each image in the folder of a class, but not so {some(loose)}")
    if not depth and {"train", "test"} & {part.lower() for part in parts}:
        others = [folder for folder in folders if folder not in parts]
        raise QStudyError(f"expected parts or classes, got {some(parts)} beside {some(others)}")
    labels = np.array([name.parts[depth] for name in names])
    return labels, np.array([name.parts[0] for name in names]) if depth else None


def _image_names(settings: ImageFolder, notes: list[str]) -> list[Path]:
    every = [path.relative_to(settings.path) for path in settings.files_read]
    known = {end for end, kind in Image.registered_extensions().items() if kind in _FORMATS}
    if others := [name for name in every if name.suffix.lower() not in known]:
        notes.append(f"Left out, as not images: {some(others, 4)}.")
    if len(others) == len(every):
        raise QStudyError(f"expected a folder of images ({', '.join(_FORMATS)}) for each class")
    return [name for name in every if name.suffix.lower() in known]


def _group(pattern: str, name: Path) -> str:
    if not (found := re.search(pattern, name.as_posix())):
        raise QStudyError(f"the group's pattern does not match {name}")
    return found[found.lastindex or 0]

"""A user's folder of images."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from qstudy.config.own_data import ImageFolder
from qstudy.core.files import StrPath
from qstudy.core.hdf5 import add_arrays, writing
from qstudy.core.limits import MAX_IMAGE_BYTES
from qstudy.core.progress import Progress
from qstudy.data.formats.parts import unit_pixels
from qstudy.data.images import as_pixels
from qstudy.data.labelling import PART_NUMBERS, labelled_rows, some
from qstudy.errors import QStudyError, TooLargeError

IMAGES_AT_ONCE = 256
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF", "PPM")


def convert_folder(settings: ImageFolder, target: StrPath, threads: int = 1) -> None:
    notes = list[str]()
    names = _image_names(settings, notes)
    has_parts = all(name.parts[0].lower() in PART_NUMBERS for name in names)
    for name in (name for name in names if len(name.parts) < 2 + has_parts):
        raise QStudyError(f"{name} is in no folder of a class")
    if not has_parts and (mixed := {name.parts[0] for name in names} & {"train", "test"}):
        others = {name.parts[0] for name in names if name.parts[0].lower() not in PART_NUMBERS}
        raise QStudyError(f"expected parts or classes, got {some(mixed)} beside {some(others)}")
    groups = settings.group and [_group(settings.group, name) for name in names]
    shape = settings.size, settings.size, 3 if settings.colour else 1
    if (size := len(names) * int(np.prod(shape))) > MAX_IMAGE_BYTES:
        raise TooLargeError(
            f"{len(names):,} images would take {size >> 30} GiB, past the limit of "
            f"{MAX_IMAGE_BYTES >> 30}; lower the size"
        )
    arrays = {"files": np.array([name.as_posix() for name in names]), **unit_pixels(shape[2])}
    digests, progress = list[bytes](), Progress(f"Reading {settings.path}", len(names))
    with writing(target, arrays) as file, ThreadPoolExecutor(threads) as pool:
        inputs = file.create_dataset("inputs", (len(names), *shape), np.uint8)
        for start in range(0, len(names), IMAGES_AT_ONCE):
            batch = names[start : start + IMAGES_AT_ONCE]
            pixels = [*pool.map(lambda name: as_pixels(settings.path / name, shape), batch)]
            inputs[start : start + len(batch)] = pixels
            digests += [hashlib.sha1(image.tobytes()).digest() for image in pixels]
            progress.step(f"{len(digests):,} of {len(names):,} images", len(batch))
        labels = [name.parts[has_parts] for name in names]
        parts = [name.parts[0] for name in names] if has_parts else None
        add_arrays(file, labelled_rows(settings, notes, digests, labels, parts, groups or None))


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

"""From a picture to pixels, in the same way for training and for prediction."""

from contextlib import nullcontext
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qstudy.errors import QStudyError


def as_pixels(row: Any, shape: tuple[int, ...]) -> Any:
    """A row of any accepted form. Fractions of 1 are refused, since they would pass as black."""
    if isinstance(row, str | PathLike | Image.Image):
        try:
            return pixels_of(row, shape)
        except (OSError, Image.DecompressionBombError) as error:
            raise QStudyError(f"cannot read the image {row}: {error}") from error
    if (pixels := np.asarray(row)).dtype.kind == "f" and pixels.any() and pixels.max() <= 1:
        raise QStudyError("expected pixels from 0 to 255, got values up to 1")
    return pixels


def pixels_of(picture: Any, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """A file or a Pillow image, squashed to (height, width, 1 or 3 channels)."""
    height, width, channels = shape
    with nullcontext(picture) if isinstance(picture, Image.Image) else Image.open(picture) as image:
        if image.mode in ("I", "F"):
            raise OSError("its pixels have 32 bits; expected 8 or 16")
        if image.mode.startswith("I;16"):  # Pillow would cut these off at 255
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        converted = image.convert("RGB" if channels == 3 else "L")
        resized = converted.resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(resized).reshape(shape)

"""From a picture to pixels, in the same way for training and for prediction."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from qstudy.errors import QStudyError

PixelRange = tuple[float, float] | None  # black and white, in images of over 8 bits
_NEARLY_WHITE = 240


def is_picture(row: object) -> bool:
    return isinstance(row, str | PathLike | Image.Image)


def as_pixels(row: Any, shape: tuple[int, ...], pixel_range: PixelRange = None) -> NDArray[Any]:
    """A file, a Pillow image or an array. Only the first two are brought to this shape."""
    return pixels_of(row, shape, pixel_range) if is_picture(row) else _checked_array(row)


def as_image(row: Any, pixel_range: PixelRange = None) -> Image.Image:
    """A file, a Pillow image or an array, in colour and at its own size."""
    if is_picture(row):
        with _opened(row) as image:
            return _visible(image, pixel_range).convert("RGB")
    pixels = _checked_array(row)
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise QStudyError(f"expected an image of height x width x channels, got {pixels.shape}")
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    return as_image(Image.fromarray(pixels.round().astype(np.uint8)))


def pixels_of(
    picture: Any, shape: tuple[int, ...], pixel_range: PixelRange = None
) -> NDArray[np.uint8]:
    """A file or a Pillow image, squashed to (height, width, 1 or 3 channels)."""
    height, width, channels = shape
    with _opened(picture) as image:
        converted = _visible(image, pixel_range).convert("RGB" if channels == 3 else "L")
    return np.asarray(converted.resize((width, height), Image.Resampling.BILINEAR)).reshape(shape)


def deep_range(paths: Iterable[Path], pool: Executor) -> PixelRange:
    """The values that the images of over 8 bits use, if there are any. A camera's 12 bits are
    stored as 16, and would otherwise be nearly black."""
    found = np.array([own for own in pool.map(_extremes, paths) if own is not None])
    if not len(found):
        return None
    low, usual_high, high = found[:, 0].min(), found[:, 1].max(), found[:, 2].max()
    has_hot_pixels = 0 < 4 * (usual_high - low) < high - low
    return float(low), float(usual_high if has_hot_pixels else high)


def _extremes(path: Path) -> NDArray[np.float64] | None:
    with suppress(QStudyError), _opened(path) as image:  # the error comes when it is read
        if _is_deep(image) and (is_finite := np.isfinite(values := np.asarray(image))).any():
            return np.quantile(values[is_finite], [0, 0.995, 1], method="lower").astype(float)
    return None


def _checked_array(row: Any) -> NDArray[Any]:
    """Fractions of 1 are refused, since they would pass as black."""
    pixels = np.asarray(row)
    if pixels.dtype.kind not in "uif" or not np.isfinite(pixels).all():
        raise QStudyError("expected rows of finite numbers, image files or Pillow images")
    if pixels.dtype.kind == "f" and pixels.any() and pixels.max() <= 1:
        raise QStudyError("expected pixels from 0 to 255, got values up to 1")
    if pixels.size and not 0 <= pixels.min() <= pixels.max() <= 255:
        raise QStudyError(f"expected pixels from 0 to 255, got {pixels.min()} to {pixels.max()}")
    return pixels


@contextmanager
def _opened(picture: Any) -> Iterator[Image.Image]:
    try:
        with (
            nullcontext(picture) if isinstance(picture, Image.Image) else Image.open(picture) as own
        ):
            yield own
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        if not is_picture(picture):  # a member of an archive, which the caller names
            raise
        raise QStudyError(f"cannot read the image {picture}: {error}") from error


def _is_deep(image: Image.Image) -> bool:
    return image.mode in ("I", "F") or image.mode.startswith("I;16")


def _visible(image: Image.Image, pixel_range: PixelRange) -> Image.Image:
    """As a viewer shows it: upright, of 8 bits, and on a background."""
    image = ImageOps.exif_transpose(image)
    if _is_deep(image):  # Pillow would cut these off at 255
        if pixel_range is None and not image.mode.startswith("I;16"):
            raise OSError("its pixels have 32 bits, and those of the training images 8")
        low, high = pixel_range or (0, 65535)
        levels = (np.nan_to_num(np.asarray(image, float), nan=low) - low) * 256 / (high - low or 1)
        return Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    if not image.has_transparency_data:
        return image
    image = image.convert("RGBA")
    pixels = np.asarray(image)
    is_shown = pixels[..., 3] > 0
    if not is_shown.any():  # some programs leave the fourth channel empty
        return image.convert("RGB") if pixels.any() else Image.new("RGB", image.size, "white")
    background = "black" if pixels[is_shown, :3].min() >= _NEARLY_WHITE else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, background), image)

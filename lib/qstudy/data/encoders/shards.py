"""Embeds a data set in shards. Each is named by its content, so none is ever computed twice."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import transformers
from numpy.typing import NDArray

from qstudy.config.data_forms import Encoder, Images
from qstudy.core.files import StrPath, fingerprint
from qstudy.core.hdf5 import Arrays, load_arrays, open_arrays, read, save_arrays
from qstudy.core.progress import Progress, log
from qstudy.data.encoders.image import ImageEncoder, is_image_model
from qstudy.data.encoders.text import TextEncoder
from qstudy.data.reading import Reading

TEXTS_PER_SHARD, IMAGES_PER_SHARD = 1024, 256
METHOD = 1  # raise it if the same inputs and weights come to give another vector


class _Shard(NamedTuple):
    content: object  # that JSON can hold
    work: int
    embed: Callable[[], NDArray[np.float32]]


def download(encoder: str) -> Path:
    """The `config.json` of an encoder that loads, in its own folder or Hugging Face's cache."""
    encoder = str(Path(encoder).expanduser()) if encoder.startswith("~") else encoder
    if is_image_model(encoder):
        ImageEncoder(encoder, device="cpu")
    else:
        TextEncoder(encoder, max_tokens=3, device="cpu")
    return Path(transformers.utils.cached_file(encoder, "config.json")).absolute()


def embed_dataset(converted: StrPath, settings: Mapping[str, Any], cache: StrPath) -> Arrays:
    """A vector for each text or image of a data set.

    Args:
        converted: The data set's file.
        settings: The data set's `embedding`, whose `encoder` may be the folder of its download.
        cache: The folder of shards.

    Returns:
        `inputs` (rows x width), the `encoder_identity` of the weights, and the
        `encoder_precision` that the hardware allowed.
    """
    with open_arrays(converted) as file:
        if file["inputs"].ndim == 1:
            return embed_texts(list(read(file["inputs"])), Encoder(**settings), cache)
        return _embed_images(file, Images(**settings), cache)


def embed_texts(texts: Sequence[str], settings: Encoder, cache: StrPath) -> Arrays:
    encoder = TextEncoder(**settings.model_dump())
    distinct = sorted(set(texts), key=lambda text: (-len(text), text))
    starts = range(0, len(distinct), TEXTS_PER_SHARD)
    pieces = [encoder.tokenise(distinct[start : start + TEXTS_PER_SHARD]) for start in starts]
    shards = [_Shard(own, sum(map(len, own)), partial(encoder.embed, own)) for own in pieces]
    arrays = _joined(shards, encoder, f"{len(distinct):,} texts", cache)
    places = {text: place for place, text in enumerate(distinct)}
    return arrays | {"inputs": arrays["inputs"][[places[text] for text in texts]]}


def _embed_images(file: Arrays, settings: Images, cache: StrPath) -> Arrays:
    """A folder's images are read again at their own size. Others are taken as they are stored."""
    encoder = ImageEncoder(**settings.model_dump())
    images, pixel_range = file["inputs"], None
    if "folder" in file:
        images = np.array([Path(read(file["folder"]).item(), own) for own in read(file["files"])])
        pixel_range = Reading.model_validate_json(read(file["reading"]).item()).pixel_range

    def shard(start: int) -> _Shard:
        rows, digest = slice(start, start + IMAGES_PER_SHARD), hashlib.sha256()
        for image in (own := images[rows]):
            digest.update(image.read_bytes() if isinstance(image, Path) else image.tobytes())
        content = digest.hexdigest(), own.shape, pixel_range
        return _Shard(content, len(own), lambda: encoder(list(images[rows]), pixel_range))

    shards = [shard(start) for start in range(0, len(images), IMAGES_PER_SHARD)]
    return _joined(shards, encoder, f"{len(images):,} images", cache)


def _joined(
    shards: list[_Shard], encoder: TextEncoder | ImageEncoder, what: str, cache: StrPath
) -> dict[str, NDArray[Any]]:
    key = METHOD, encoder.identity, encoder.bfloat16
    paths = [Path(cache, f"{fingerprint(key, shard.content)}.h5") for shard in shards]
    missing = {path: own for path, own in zip(paths, shards, strict=True) if not path.exists()}
    device = "GPU" if encoder.device.type == "cuda" else "CPU"
    log.info(
        "Embedding %s on the %s: %d of %d shards to do", what, device, len(missing), len(paths)
    )
    progress = Progress("Embedding", sum(shard.work for shard in missing.values()))
    for number, (path, shard) in enumerate(missing.items(), 1):
        save_arrays(path, {"vectors": shard.embed()})
        progress.step(f"shard {number} of {len(missing)}", shard.work)
    return {
        "inputs": np.concatenate([load_arrays(path)["vectors"] for path in paths]),
        "encoder_identity": np.array(encoder.identity),
        "encoder_precision": np.array("bfloat16" if encoder.bfloat16 else "float32"),
    }

"""Embeds a data set in shards. Each is named by its content, so none is ever computed twice."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from qstudy.config.data_forms import Encoder
from qstudy.core.files import StrPath, fingerprint
from qstudy.core.hdf5 import Arrays, load_arrays, save_arrays
from qstudy.core.progress import Progress, log
from qstudy.text.encoder import TextEncoder

TEXTS_PER_SHARD = 1024
METHOD = 1  # raise it if the same tokens and weights come to give another vector


def embed_texts(texts: Sequence[str], settings: Encoder, cache: StrPath) -> Arrays:
    """The vectors as `inputs`, and the `encoder_identity` of the weights that made them."""
    encoder = TextEncoder(**settings.model_dump())
    distinct = sorted(set(texts), key=lambda text: (-len(text), text))
    starts = range(0, len(distinct), TEXTS_PER_SHARD)
    shards = [encoder.tokenise(distinct[start : start + TEXTS_PER_SHARD]) for start in starts]
    key = METHOD, encoder.identity, settings.bfloat16
    paths = [Path(cache, f"{fingerprint(key, tokens)}.h5") for tokens in shards]
    missing = {path: own for path, own in zip(paths, shards, strict=True) if not path.exists()}
    log.info(
        "Embedding %s texts on the %s: %d of %d shards to do",
        *(f"{len(distinct):,}", "GPU" if encoder.device.type == "cuda" else "CPU"),
        *(len(missing), len(paths)),
    )
    work = {path: sum(map(len, tokens)) for path, tokens in missing.items()}
    progress = Progress("Embedding", sum(work.values()))
    for number, (path, tokens) in enumerate(missing.items(), 1):
        save_arrays(path, {"vectors": encoder.embed(tokens)})
        progress.step(f"shard {number} of {len(missing)}", work[path])
    vectors = np.concatenate([load_arrays(path)["vectors"] for path in paths])
    places = {text: place for place, text in enumerate(distinct)}
    return {
        "inputs": vectors[[places[text] for text in texts]],
        "encoder_identity": np.array(encoder.identity),
    }

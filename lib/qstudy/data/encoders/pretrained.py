"""Loads a pretrained model. None of its own code is run, and no weights are unpickled."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from qstudy.core.private import has_packed_linear
from qstudy.errors import QStudyError


@contextmanager
def loading(encoder: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except QStudyError:
        raise
    except (OSError, ValueError, ImportError) as error:
        raise QStudyError(
            f"cannot load the encoder {encoder!r}: {str(error).strip().splitlines()[0]} With no "
            "network, run `hf download NAME --local-dir FOLDER` elsewhere and set `encoder` to "
            "that folder"
        ) from error


def pretrained_model(encoder: str) -> Any:
    model, report = transformers.AutoModel.from_pretrained(
        encoder,
        dtype=torch.float32,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    missing = [key for key in report["missing_keys"] if not key.endswith("num_batches_tracked")]
    if any(key.startswith("pooler") for key in missing):
        model.pooler = None
    if missing := [key for key in missing if not key.startswith("pooler")]:
        raise QStudyError(f"{encoder} lacks weights, which would be random: {min(missing)}")
    return model.eval()


def identity_of(weights: Iterable[torch.Tensor], extra: str = "") -> str:
    """A hash of the weights, since a name on the hub or a folder can come to hold others."""
    digest = hashlib.sha256(extra.encode())
    for weight in weights:
        digest.update(weight.detach().contiguous().numpy().data)
    return digest.hexdigest()[:16]


def has_bfloat16(device: torch.device) -> bool:
    """Whether it has instructions for it. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    is_native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return is_native and has_packed_linear() and torch.ops.mkldnn._is_mkldnn_bf16_supported()

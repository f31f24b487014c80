"""A frozen encoder that gives the first token's vector in its last layer."""

import platform
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from qstudy.core.devices import choose_device
from qstudy.core.private import has_packed_linear
from qstudy.data.encoders.pretrained import has_bfloat16, identity_of, loading, pretrained_model
from qstudy.errors import QStudyError

TOKENS_PER_BATCH = {"cpu": 2048, "cuda": 32768}
# Not cuDNN's, which plans anew for each shape of batch.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
# Past this module of the last layer, no token affects another.
_LAST_MIXING = {
    "distilbert": "transformer.layer.{}.sa_layer_norm",
    **dict.fromkeys(("bert", "roberta", "xlm-roberta"), "encoder.layer.{}.attention.output"),
}


class TextEncoder:
    def __init__(
        self, encoder: str, max_tokens: int = 128, bfloat16: bool = False, device: str = "auto"
    ) -> None:
        self.device, self._name = choose_device(device), encoder
        self._max_tokens, self.bfloat16 = max_tokens, bfloat16 and has_bfloat16(self.device)
        self._tokenizer, self._stock = _load(encoder)
        positions = getattr(self._stock.config, "max_position_embeddings", max_tokens)
        if max_tokens > (most := min(self._tokenizer.model_max_length, positions)):
            raise QStudyError(f"max_tokens is {max_tokens}, but {encoder} takes at most {most}")
        self.identity = identity_of(self._stock.parameters())

    def tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        tokens = self._tokenizer(list(texts), truncation=True, max_length=self._max_tokens)
        return tokens["input_ids"]

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self.embed(self.tokenise(texts))

    @torch.inference_mode()
    def embed(self, tokens: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        """A vector for each list of tokens. Batches hold lists of like length."""
        vectors = np.empty((len(tokens), self._stock.config.hidden_size), np.float32)
        for rows in _batches([*map(len, tokens)], TOKENS_PER_BATCH[self.device.type]):
            lengths = torch.tensor([len(tokens[row]) for row in rows])
            mask = torch.arange(int(lengths.max())) < lengths[:, None]
            padded = torch.full(mask.shape, self._tokenizer.pad_token_id)
            padded[mask] = torch.tensor([token for row in rows for token in tokens[row]])
            with (
                torch.autocast(self.device.type, torch.bfloat16, self.bfloat16),
                sdpa_kernel(_ATTENTION),
            ):
                states = self._model(padded.to(self.device), mask.long().to(self.device))[0]
            vectors[rows] = states[:, 0].float().cpu().numpy()
        if not np.isfinite(vectors).all():
            raise QStudyError(f"{self._name} gave a vector that is not finite")
        return vectors

    @cached_property
    def _model(self) -> Any:
        model, config = self._stock.to(self.device), self._stock.config
        if path := _LAST_MIXING.get(config.model_type):
            last = model.get_submodule(path.format(config.num_hidden_layers - 1))
            last.register_forward_hook(lambda module, inputs, states: states[:, :1])
            if self.device.type == "cpu" and _can_pack():
                dtype = torch.bfloat16 if self.bfloat16 else torch.float32
                for name, module in list(model.named_modules()):
                    if isinstance(module, nn.Linear):
                        model.set_submodule(name, _PackedLinear(module, dtype))
        return model


def _load(encoder: str) -> tuple[Any, Any]:
    with loading(encoder):
        model = pretrained_model(encoder)
        if model.main_input_name != "input_ids":
            raise QStudyError(f"{encoder} is no model of texts; use one like BERT")
        tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
    if tokenizer.cls_token is None or model.config.is_encoder_decoder:
        raise QStudyError(f"{encoder} has no [CLS] token to stand for a text; use one like BERT")
    model.pooler = None
    return tokenizer, model


def _batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Rows, longest first, in groups of at most `budget` tokens of which a tenth may be padding."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        longest = lengths[batch[0]] if batch else 0
        size = (len(batch) + 1) * longest
        if batch and (size > budget or (lengths[row] < 0.9 * longest and 4 * size > budget)):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def _can_pack() -> bool:
    return (
        platform.machine() == "x86_64"
        and torch.backends.mkldnn.is_available()
        and has_packed_linear()
    )


class _PackedLinear(nn.Module):
    """A linear layer on oneDNN, which unlike PyTorch's default uses AVX-512 on AMD too."""

    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        weight = layer.weight.detach().to(dtype)
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, TOKENS_PER_BATCH["cpu"])
        self._bias = None if layer.bias is None else layer.bias.detach().to(dtype)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs.to(self._weight.dtype)
        return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self._bias, "none", [], "")

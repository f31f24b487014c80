"""A frozen encoder that gives the first token's vector in its last layer."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch.nn.attention import SDPBackend, sdpa_kernel

from qstudy.core.devices import choose_device
from qstudy.data.encoders import unpadded
from qstudy.data.encoders.pretrained import has_bfloat16, identity_of, loading, pretrained_model
from qstudy.errors import QStudyError

TOKENS_PER_BATCH = {"cpu": unpadded.TOKENS_PER_BATCH, "cuda": 32768}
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
        self._is_padded = self.device.type != "cpu" or not unpadded.can_run_unpadded(
            self._stock.config
        )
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
        lengths, budget = [*map(len, tokens)], TOKENS_PER_BATCH[self.device.type]
        for rows in _batches(lengths, budget, self._is_padded):
            vectors[rows] = self._model([tokens[row] for row in rows]).float().cpu().numpy()
        if not np.isfinite(vectors).all():
            raise QStudyError(f"{self._name} gave a vector that is not finite")
        return vectors

    @cached_property
    def _model(self) -> Callable[[list[Sequence[int]]], torch.Tensor]:
        model, config = self._stock.to(self.device), self._stock.config
        if not self._is_padded:
            return unpadded.UnpaddedBert(model, torch.bfloat16 if self.bfloat16 else torch.float32)
        if path := _LAST_MIXING.get(config.model_type):
            last = model.get_submodule(path.format(config.num_hidden_layers - 1))
            last.register_forward_hook(lambda module, inputs, states: states[:, :1])
        return self._padded

    def _padded(self, tokens: list[Sequence[int]]) -> torch.Tensor:
        lengths = torch.tensor([*map(len, tokens)])
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        padded = torch.full(mask.shape, self._tokenizer.pad_token_id)
        padded[mask] = torch.tensor([token for text in tokens for token in text])
        with (
            torch.autocast(self.device.type, torch.bfloat16, self.bfloat16),
            sdpa_kernel(_ATTENTION),
        ):
            return self._stock(padded.to(self.device), mask.long().to(self.device))[0][:, 0]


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


def _batches(lengths: Sequence[int], budget: int, is_padded: bool) -> Iterator[list[int]]:
    """Rows, longest first, in groups of at most `budget` tokens of which a tenth may be padding."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        longest = lengths[batch[0]] if batch else 0
        size = (len(batch) + 1) * longest
        is_wasteful = is_padded and lengths[row] < 0.9 * longest and 4 * size > budget
        if batch and (size > budget or is_wasteful):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch

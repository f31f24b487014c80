"""BERT's layers on a processor, with no padding, and the last layer for the first token alone."""

from collections.abc import Callable, Sequence
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from qstudy.core.private import has_packed_linear

TOKENS_PER_BATCH = 2048


class _Names(NamedTuple):
    """Where a family of models keeps its layers, and each layer its parts."""

    layers: str
    query: str
    key: str
    value: str
    mix: str
    first_norm: str
    widen: str
    narrow: str
    second_norm: str


_BERT = _Names(
    "encoder.layer",
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)
_DISTILBERT = _Names(
    "transformer.layer",
    "attention.q_lin",
    "attention.k_lin",
    "attention.v_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
)
_FAMILIES = {"distilbert": _DISTILBERT, "bert": _BERT, "roberta": _BERT, "xlm-roberta": _BERT}


def can_run_unpadded(config: Any) -> bool:
    activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
    return (
        config.model_type in _FAMILIES
        and activation == "gelu"
        and not getattr(config, "is_decoder", False)
    )


class UnpaddedBert:
    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        names, heads = _FAMILIES[model.config.model_type], model.config.num_attention_heads
        self._embeddings = model.embeddings
        self._layers = [_Layer(own, names, heads, dtype) for own in model.get_submodule(names[0])]

    def __call__(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """The first token's vector of each text. Texts of one length should be neighbours."""
        groups = [torch.tensor([*own]) for _, own in groupby(tokens, len)]
        shapes = [own.shape for own in groups]
        states = torch.cat([self._embeddings(input_ids=own).flatten(0, 1) for own in groups])
        for layer in self._layers[:-1]:
            states = layer.of_all_tokens(states, shapes)
        firsts = states[[0, *accumulate(map(len, tokens[:-1]))]]
        return self._layers[-1].of_first_tokens(states, firsts, shapes)


class _Layer:
    """`states` has a row for each token, and `shapes` the texts and tokens of each group."""

    def __init__(self, layer: nn.Module, names: _Names, heads: int, dtype: torch.dtype) -> None:
        parts: list[Any] = [layer.get_submodule(name) for name in names[1:]]
        self._query, self._key, self._value, mix, self._norm, widen, narrow, self._last_norm = parts
        self._project, self._heads = _linear(parts[:3], dtype), heads
        self._mix, self._narrow = _linear([mix], dtype), _linear([narrow], dtype)
        self._widen = _linear([widen], dtype, with_gelu=True)

    def of_all_tokens(self, states: Tensor, shapes: list[torch.Size]) -> Tensor:
        attended = []
        for group in _grouped(self._project(states), shapes):
            query, key, value = group.unflatten(2, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
            mixed = scaled_dot_product_attention(query, key, value)
            attended.append(mixed.transpose(1, 2).reshape(-1, states.shape[1]))
        return self._finish(states, torch.cat(attended))

    def of_first_tokens(self, states: Tensor, firsts: Tensor, shapes: list[torch.Size]) -> Tensor:
        """With one query a text, it is cheaper to take the query through the keys' weights, and
        the weighted mean of the states through those of the values, than each token through both.
        The keys' bias adds the same to each score, and cancels."""
        keys, values = (
            own.weight.unflatten(0, (self._heads, -1)) for own in (self._key, self._value)
        )
        queries = self._query(firsts).unflatten(1, (self._heads, -1)) / keys.shape[1] ** 0.5
        probes = torch.einsum("thd,hdw->thw", queries, keys).split([texts for texts, _ in shapes])
        groups = zip(probes, _grouped(states, shapes), strict=True)
        means = torch.cat([(probe @ group.mT).softmax(dim=2) @ group for probe, group in groups])
        attended = torch.einsum("thw,hdw->thd", means, values).flatten(1) + self._value.bias
        return self._finish(firsts, attended)

    def _finish(self, states: Tensor, attended: Tensor) -> Tensor:
        states = self._norm(self._mix(attended).float().add_(states))
        return self._last_norm(self._narrow(self._widen(states)).float().add_(states))


def _grouped(rows: Tensor, shapes: list[torch.Size]) -> list[Tensor]:
    pieces = rows.split([shape.numel() for shape in shapes])
    return [piece.view(*shape, -1) for piece, shape in zip(pieces, shapes, strict=True)]


def _linear(
    layers: list[Any], dtype: torch.dtype, with_gelu: bool = False
) -> Callable[[Tensor], Tensor]:
    """Linear layers side by side.

    oneDNN uses AVX-512 on AMD too, which PyTorch's default does not. With AVX2 it is the slower.
    """
    weight = torch.cat([layer.weight.detach() for layer in layers]).to(dtype)
    bias = torch.cat([layer.bias.detach() for layer in layers]).to(dtype)
    if torch.backends.cpu.get_cpu_capability() == "AVX512" and has_packed_linear():
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, TOKENS_PER_BATCH)
        options: Any = "gelu" if with_gelu else "none", [], "none"
        return lambda rows: torch.ops.mkldnn._linear_pointwise(
            rows.to(dtype), packed, bias, *options
        )
    transposed = weight.T.contiguous()

    def plain(rows: Tensor) -> Tensor:
        outputs = torch.addmm(bias, rows.to(dtype), transposed)
        return torch.ops.aten.gelu_(outputs) if with_gelu else outputs

    return plain

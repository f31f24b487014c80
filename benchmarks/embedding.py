"""Times texts beside plain `transformers`. Usage: embedding.py SST-2.zip [ENCODER [TEXTS]]"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from qstudy.config.data_forms import Encoder
from qstudy.config.datasets import Sst2
from qstudy.core.devices import choose_device
from qstudy.data.encoders.text import TextEncoder
from qstudy.data.formats.reviews import sst2
from transformers import AutoModel, AutoTokenizer


def timed(embed: Callable[[list[str]], Any], texts: list[str]) -> tuple[float, Any]:
    embed(texts[:64])
    began = time.perf_counter()
    vectors = embed(texts)
    return len(texts) / (time.perf_counter() - began), vectors


def main(archive: str, name: str = Encoder().encoder, most: str = "32768") -> None:
    data, device = sst2(archive, Sst2.class_names), choose_device()
    tokenizer, model = (
        AutoTokenizer.from_pretrained(name),
        AutoModel.from_pretrained(name).to(device),
    )

    @torch.inference_mode()
    def plain(size: int, texts: list[str]) -> Any:
        vectors = []
        for start in range(0, len(texts), size):
            batch = tokenizer(
                texts[start : start + size],
                padding=True,
                truncation=True,
                max_length=128,
                return_tensors="pt",
            )
            vectors.append(model(**batch.to(device))[0][:, 0].cpu().numpy())
        return np.concatenate(vectors)

    phrases, sizes = (1024, (8, 32)) if device.type == "cpu" else (32768, (32, 256))
    samples = {
        "Held-out sentences": list(data["inputs"][data["held_out"]]),
        "Training phrases": list(data["inputs"][:phrases]),
    }
    print(f"\nSST-2 texts a second on the {device.type}; plain is the best of batches of {sizes}\n")
    print("| Texts | Plain | qstudy | Ratio | Largest difference | qstudy, bfloat16 |")
    print("|---" * 6 + "|")
    for label, sample in samples.items():
        texts = sample[: int(most)]
        rates, (expected, *_) = zip(*(timed(partial(plain, n), texts) for n in sizes), strict=True)
        ours, vectors = timed(TextEncoder(name), texts)
        np.testing.assert_allclose(vectors, expected, atol=1e-4, rtol=0)
        reduced, _ = timed(TextEncoder(name, bfloat16=True), texts)
        print(
            f"| {label} ({len(texts):,}) | {max(rates):.0f} | {ours:.0f} | "
            f"{ours / max(rates):.1f}x | {np.abs(vectors - expected).max():.0e} | {reduced:.0f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

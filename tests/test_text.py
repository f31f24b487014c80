"""Embedding, with the real encoder."""

import logging
import multiprocessing
import os
import signal

import numpy as np
import pytest
import torch
import transformers
from qstudy.config.data_forms import Encoder
from qstudy.data.encoders import shards
from qstudy.data.encoders.text import TextEncoder
from qstudy.errors import QStudyError
from tiny_encoder import DISTILBERT, save_tiny

TEXTS = [
    "A fine film.",
    "",
    "long and dull, " * 20_000,
    "素晴らしい映画 🎬",
    "фильм",
    " \x85\t",
    "[SEP] ok",
]


def plain_vectors(name, texts, max_tokens):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    batch = tokenizer(
        texts, padding=True, truncation=True, max_length=max_tokens, return_tensors="pt"
    )
    with torch.no_grad():
        return transformers.AutoModel.from_pretrained(name)(**batch)[0][:, 0].numpy()


def test_odd_texts_get_the_vectors_that_plain_transformers_gives():
    expected = plain_vectors(DISTILBERT, TEXTS, 128)
    np.testing.assert_allclose(TextEncoder(DISTILBERT)(TEXTS), expected, atol=1e-4)
    assert 0 < np.abs(TextEncoder(DISTILBERT, bfloat16=True)(TEXTS) - expected).mean() < 0.005


@pytest.mark.parametrize("family", ["Bert", "Roberta", "Electra"])
def test_other_encoders_in_a_folder(tmp_path, family):
    name = save_tiny(tmp_path, family)
    np.testing.assert_allclose(
        TextEncoder(name, 20)(TEXTS), plain_vectors(name, TEXTS, 20), atol=1e-4
    )


def test_bad_encoders_get_a_message(tmp_path):
    with pytest.raises(QStudyError, match=r"cannot load the encoder .* hf download|hf download"):
        TextEncoder(str(tmp_path))
    with pytest.raises(QStudyError, match="takes at most 512"):
        TextEncoder(save_tiny(tmp_path), 513)
    torch.save(
        transformers.AutoModel.from_pretrained(tmp_path).state_dict(),
        tmp_path / "pytorch_model.bin",
    )
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(QStudyError, match="safetensors"):
        TextEncoder(str(tmp_path))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_job_resumes_and_other_weights_start_afresh(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(shards, "TEXTS_PER_SHARD", 2)
    settings, texts = Encoder(encoder=save_tiny(tmp_path / "tiny")), [*TEXTS[:2], *"abcdefb"]

    def doomed():
        embed, calls = TextEncoder.embed, iter(range(9))
        TextEncoder.embed = lambda *given: (
            embed(*given) if next(calls) < 3 else os.kill(os.getpid(), signal.SIGKILL)
        )
        shards.embed_texts(texts, settings, tmp_path / "cache")

    (process := multiprocessing.get_context("fork").Process(target=doomed)).start()
    process.join(60)
    assert process.exitcode == -signal.SIGKILL
    caplog.set_level(logging.INFO, "qstudy")
    for seed, message in [(0, "1 of 4 shards"), (0, "0 of 4 shards"), (1, "4 of 4 shards")]:
        name = save_tiny(tmp_path / "tiny", seed=seed)
        vectors = shards.embed_texts(texts, settings, tmp_path / "cache")["inputs"]
        assert message in caplog.messages[-1]
        np.testing.assert_allclose(vectors, plain_vectors(name, texts, 128), atol=1e-4)

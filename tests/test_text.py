"""Embedding, with the real encoder."""

import logging
import multiprocessing
import os
import signal

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from own_files import new_rows, of_frame
from qstudy.config.data_forms import Encoder
from qstudy.data.encoders import shards
from qstudy.data.encoders.text import TextEncoder
from qstudy.errors import DataNotice, QStudyError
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
    reduced = TextEncoder(DISTILBERT, bfloat16=True)
    error = np.abs(reduced(TEXTS) - expected).mean()
    assert error < 0.005 and (error > 1e-4) == reduced.bfloat16


def test_bfloat16_is_not_emulated(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True})
    settings = Encoder(encoder=save_tiny(tmp_path / "tiny"), bfloat16=True)
    found = shards.embed_texts(TEXTS, settings, tmp_path / "cache")
    expected = plain_vectors(settings.encoder, TEXTS, 128)
    np.testing.assert_allclose(found["inputs"], expected, atol=1e-4)
    assert found["encoder_precision"] == "float32"


def test_new_rows_have_their_numbers_beside_their_texts(tmp_path):
    frame = pd.DataFrame({"age": [30, None, 7] * 2, "review": [*"abcdef"], "kind": [*"pq"] * 3})
    data = of_frame(tmp_path, frame, text="review", columns="age")
    np.testing.assert_equal(data["numbers"], frame[["age"]].to_numpy())
    settings = Encoder(encoder=save_tiny(tmp_path / "tiny")).model_dump()
    found = shards.embed_dataset(tmp_path / "out.h5", settings, tmp_path / "cache")
    keys = {"encoder": settings, "encoder_identity": found["encoder_identity"].item()}
    with pytest.warns(DataNotice):
        rows = new_rows(data, tmp_path / "wine.csv", **keys)
    np.testing.assert_allclose(rows, np.hstack([found["inputs"], data["numbers"]]), atol=1e-5)
    with pytest.raises(QStudyError, match="with the columns 'review', 'age'"):
        new_rows(data, ["a"], **keys)


@pytest.mark.parametrize("capability", ["AVX2", "AVX512"])
@pytest.mark.parametrize("family", ["Bert", "Roberta", "Electra"])
def test_other_encoders_in_a_folder(tmp_path, monkeypatch, family, capability):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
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

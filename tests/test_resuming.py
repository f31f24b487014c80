"""A training job is killed by a real signal at a chosen moment, and then run again."""

import json
import logging
import multiprocessing
import os
import signal

import h5py
import numpy as np
import pytest
import torch
from qstudy.config.models import Job, Model
from qstudy.config.study import Run
from qstudy.core.hdf5 import load_arrays, save_arrays
from qstudy.errors import QStudyError
from qstudy.training import checkpoints
from qstudy.training.job import train
from qstudy.training.loop import Fit
from tasks import IMAGES, gate_list

STEPS = 5  # per epoch
TRAINING = {"epochs": 6, "dropout": 0.2, "plateau": 1, "batch_size": 20, "weight_decay": 1e-4}
DEVICES = [
    "cpu",
    pytest.param(
        "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
    ),
]
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.fixture(autouse=True)
def saving_at_every_epoch(monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_EPOCH_SAVES", 0)


@pytest.fixture
def folder(tmp_path):
    save_arrays(tmp_path / "images.h5", IMAGES)
    gate_list().save(tmp_path / "gates.json")
    return tmp_path


def run(folder, name="run", device="cpu", code="code", **changes):
    model = Model(kind="circuit", circuit="qcnn", training=TRAINING | changes)
    job = Job(model=model, front_end="joint", split={"limits": {"train": 100}}, device=device)
    inputs = {"dataset": folder / "images.h5", "circuit": folder / "gates.json"}
    outputs = {key: folder / name / key for key in ("record", "weights", "model", "test")}
    train(Run("qcnn", 4, 1, 1), job, inputs, outputs, code)
    return json.loads(outputs.pop("record").read_text()), *map(load_arrays, outputs.values())


def signal_at(monkeypatch, owner, method, call, number):
    original, calls = getattr(owner, method), iter(range(1, 10**6))

    def deadly(*arguments):
        if next(calls) == call:
            os.kill(os.getpid(), number)
        return original(*arguments)

    monkeypatch.setattr(owner, method, deadly)


def kill(folder, owner, method, call, **changes):
    def doomed():
        signal_at(pytest.MonkeyPatch(), owner, method, call, signal.SIGKILL)
        run(folder, **changes)

    process = multiprocessing.get_context("fork").Process(target=doomed)
    process.start()
    process.join(60)
    assert process.exitcode == -signal.SIGKILL
    assert not (folder / "run" / "record").exists()


@pytest.mark.parametrize(
    ("owner", "method", "call", "message"),
    [
        (Fit, "step", 2, ""),
        (Fit, "step", 3 * STEPS + 2, "resuming in epoch 4"),
        (Fit, "_end_epoch", 6, "resuming in epoch 6"),
        (h5py.Group, "__setitem__", 130, "resuming in epoch 3"),  # while it saves a checkpoint
        (h5py.Group, "__setitem__", 325, ""),  # while it saves its results
    ],
)
def test_after_sigkill_a_run_ends_bit_for_bit(folder, caplog, owner, method, call, message):
    kill(folder, owner, method, call)
    with caplog.at_level(logging.INFO, "qstudy"):
        np.testing.assert_equal(run(folder), run(folder, "unbroken"))
    assert message in caplog.text
    assert {path.name for path in folder.glob("run/*")} == {"model", "record", "test", "weights"}


@pytest.mark.parametrize("device", DEVICES)
def test_sigterm_saves_the_step_and_a_run_can_be_stopped_often(folder, monkeypatch, device):
    changes = {"device": device, "learning_rate": [0.05, 0.5]}
    for _ in range(8):  # each time after 7 steps, of 60
        with monkeypatch.context() as patch, pytest.raises(QStudyError, match="SIGTERM"):
            signal_at(patch, Fit, "step", 7, signal.SIGTERM)
            run(folder, **changes)
    with monkeypatch.context() as patch:
        signal_at(patch, Fit, "step", 5, signal.SIGTERM)
        resumed = run(folder, **changes)
    np.testing.assert_equal(resumed, run(folder, "unbroken", **changes))
    assert min(resumed[0]["history"]["rate_factor"]) < 1
    assert resumed[0]["settings"]["device"] == device


@pytest.mark.parametrize("change", [{"learning_rate": 0.01}, {"code": "edited"}, {}])
def test_a_change_of_setting_code_or_data_starts_afresh(folder, caplog, change):
    kill(folder, Fit, "step", 3 * STEPS + 2)
    if not change:
        save_arrays(folder / "images.h5", IMAGES | {"inputs": 255 - IMAGES["inputs"]})
    with caplog.at_level(logging.INFO, "qstudy"):
        np.testing.assert_equal(run(folder, **change), run(folder, "unbroken", **change))
    assert "resuming" not in caplog.text

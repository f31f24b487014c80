"""A training job is killed by a real signal at a chosen moment, and then run again."""

import logging
import multiprocessing
import os
import signal

import h5py
import numpy as np
import pytest
import torch
from qstudy.core.hdf5 import save_arrays
from qstudy.errors import QStudyError
from qstudy.studies.supervised.training_job import train
from qstudy.training import checkpoints
from qstudy.training.loop import Loop
from qstudy.training.trainee import Trainee
from tasks import DIGITS, IMAGES, prepare, results

STEPS = 5  # per epoch
TRAINING = {"epochs": 6, "dropout": 0.2, "plateau": 1, "batch_size": 20, "weight_decay": 1e-4}
ONE_CNN = {"dataset": IMAGES, "split": {"limits": {"train": 100}}}
STACK = {"dataset": DIGITS, "split": {"folds": 2, "limits": {"train": 100}}, "patience": 2}
STACK["learning_rate"] = [0.05, 2]
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.fixture(autouse=True)
def saving_at_every_epoch(monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_EPOCH_SAVES", 0)
    monkeypatch.setattr(checkpoints, "SHARE_FOR_SAVING", float("inf"))


def run(job, code="code"):
    train(*job, code)
    return results(job[-1])


def signal_at(monkeypatch, owner, method, call, number):
    original, calls = getattr(owner, method), iter(range(1, 10**6))

    def deadly(*arguments):
        if next(calls) == call:
            os.kill(os.getpid(), number)
        return original(*arguments)

    monkeypatch.setattr(owner, method, deadly)


def kill(job, owner, method, call):
    def doomed():
        signal_at(pytest.MonkeyPatch(), owner, method, call, signal.SIGKILL)
        run(job)

    process = multiprocessing.get_context("fork").Process(target=doomed)
    process.start()
    process.join(60)
    assert process.exitcode == -signal.SIGKILL
    assert not job[-1]["record"][-1].exists()


@pytest.mark.parametrize(
    ("kind", "owner", "method", "call", "message"),
    [
        (ONE_CNN, Loop, "step", 2, ""),
        (ONE_CNN, Loop, "step", 3 * STEPS + 2, "resuming in epoch 4"),
        (ONE_CNN, h5py.Group, "__setitem__", 130, "resuming in epoch 3"),  # in a checkpoint
        (ONE_CNN, h5py.Group, "__setitem__", 330, ""),  # while it saves its results
        (STACK, Trainee, "end_epoch", 14, "resuming in epoch 4"),
        (STACK, Trainee, "snapshot", 7, "resuming in epoch 2"),  # between two members' files
    ],
)
def test_after_sigkill_a_run_ends_bit_for_bit(tmp_path, caplog, kind, owner, method, call, message):
    job = prepare(tmp_path, **TRAINING | kind)
    unbroken = run(job)
    for record in job[-1]["record"]:
        record.unlink()
    kill(job, owner, method, call)
    with caplog.at_level(logging.INFO, "qstudy"):
        np.testing.assert_equal(run(job), unbroken)
    assert message in caplog.text
    assert len([*job[-1]["record"][0].parent.iterdir()]) == 4


@pytest.mark.parametrize(
    ("kind", "device"),
    [(ONE_CNN, "cpu"), (STACK, "cpu"), pytest.param(ONE_CNN, "cuda", marks=NO_GPU)],
)
def test_sigterm_saves_the_step_and_a_run_can_be_stopped_often(tmp_path, monkeypatch, kind, device):
    changes = {"protocol": {"device": device}, "learning_rate": [0.05, 0.5]}
    job = prepare(tmp_path, **TRAINING | kind | changes)
    unbroken, stops = run(job), 0
    while True:
        with monkeypatch.context() as patch:
            signal_at(patch, Loop, "step", 7, signal.SIGTERM)
            try:
                resumed = run(job)
                break
            except QStudyError as error:
                assert "SIGTERM" in str(error) and (stops := stops + 1) < 9
    assert stops >= 3
    np.testing.assert_equal(resumed, unbroken)
    assert resumed[0].record["settings"]["device"] == device


@pytest.mark.parametrize("change", ["setting", "code", "data"])
def test_a_change_of_setting_code_or_data_starts_afresh(tmp_path, caplog, change):
    runs, protocol, inputs, outputs = job = prepare(tmp_path, **TRAINING | ONE_CNN)
    kill(job, Loop, "step", STEPS + 2)
    if change == "data":
        save_arrays(inputs["dataset"], IMAGES | {"inputs": 255 - IMAGES["inputs"]})
    if change == "setting":
        protocol = protocol.model_copy(update={"score": "macro_f1"})
    with caplog.at_level(logging.INFO, "qstudy"):
        train(runs, protocol, inputs, outputs, "edited" if change == "code" else "code")
    assert "resuming" not in caplog.text and outputs["record"][0].exists()

"""The study `benchmark`, and the features of the engine that it is made of."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qstudy
import torch
from in_process import train_study
from qstudy.config.training import Training
from qstudy.config.validation import read_config
from qstudy.config.yaml_file import parse_yaml
from qstudy.core.hdf5 import load_arrays
from qstudy.errors import QStudyError
from qstudy.models.heads import Bias, Matrix, WeightedFidelity
from qstudy.models.layers import Linear
from qstudy.studies.config import validate
from qstudy.tasks import task_for
from qstudy.training.checkpoints import Checkpoints
from qstudy.training.learner import Member, Objective
from qstudy.training.loop import Loop, train
from qstudy.training.network import Network
from qstudy.training.rows import Rows
from qstudy.training.trainee import Trainee
from workflows import ROOT

OBJECTIVE = Objective(task_for("classify"), "accuracy")
INPUTS = np.random.default_rng(0).uniform(-1, 1, (40, 3))
ROWS = Rows(INPUTS, (INPUTS[:, 0] + np.sin(99 * INPUTS[:, 1]) > 0).astype(int))


def sliced(**changes):
    config = read_config(ROOT / "config.yaml")
    own = config["studies"]["benchmark"] | {"dataset": "linearly_separable_3"}
    own |= changes
    own["overrides"] = {key: v for key, v in own["overrides"].items() if key in own["models"]}
    return config | {"studies": {"benchmark": own}}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_plan_has_whole_grids_and_each_data_sets_width():
    study = validate(read_config(ROOT / "config.yaml")).all_studies["benchmark"]
    assert len(study.runs) == 11 * 15 * 5
    assert all(run.dataset.endswith(f"_{run.qubits}") for run in study.runs)
    searching = [
        run for run in study.runs if "searched" not in study.train_model(run.folder).inputs
    ]
    assert {run.seed for run in searching} == {1}


def test_a_slice_runs_every_model():
    config = sliced(seeds=[1, 2])
    config["studies"]["benchmark"]["training"] |= {"learning_rate": 0.1, "convergence": 20}
    config["studies"]["benchmark"]["tuning"] |= {"folds": 2}
    for own in [*config["circuits"].values(), *config["models"].values()]:
        lists = {k: v for k, v in own.get("settings", {}).items() if isinstance(v, list)}
        own["settings"] = own.get("settings", {}) | {key: v[1:2] for key, v in lists.items()}
    config["circuits"]["iqp_embedding"]["settings"]["layers"] = [10, 1]
    records = train_study(config, "benchmark")
    accuracy = {run.model: own["metrics"]["test_accuracy"] for run, own in records.items()}
    weak = {"circuit_centric", "tree_tensor", "iqp_variational", "separable_kernel"}
    assert len(accuracy) == 11
    assert all(own > (0.5 if name in weak else 0.8) for name, own in accuracy.items()), accuracy

    data = load_arrays("results/_shared/datasets/linearly_separable_3.h5")
    for run, record in records.items():
        if run.seed == 2:
            assert (
                record["tuning"]
                == next(r for k, r in records.items() if k.model == run.model)["tuning"]
            )
            model = qstudy.load_model(f"results/benchmark/runs/{run.folder}")
            found = model.scores(data["inputs"][record["test"]["row"]]).argmax(1)
            assert found.tolist() == record["test"]["prediction"]
            assert run.model != "iqp_kernel" or record["settings"]["layers"] == 1


def test_the_models_without_chance_give_the_published_results():
    path = Path(os.environ.get("QSTUDY_TEST_REFERENCE", ""), "benchmark/published.csv")
    if not path.is_file():
        pytest.skip("QSTUDY_TEST_REFERENCE does not hold the published results")
    published = pd.read_csv(path, index_col="model").query("data == 'two_curves' and features == 3")
    config = sliced(models=["svc", "separable_kernel"], dataset="two_curves_3", seeds=1)
    for run, record in train_study(config, "benchmark").items():
        expected = published.loc[run.model, "test_accuracy"]
        assert record["metrics"]["test_accuracy"] == pytest.approx(expected, abs=1e-4)


def trainee(network, rate=0.05, **training):
    settings = Training(learning_rate=rate, batch_size=8, **training)
    weights = network.initialise(settings, 1, ROWS)
    return Trainee(Member({"learning_rate": rate}, 1, ROWS), weights, OBJECTIVE)


CONVERGING = {"epoch_steps": 7, "convergence": 10, "epochs": 100}
LINEAR = Network([Linear("head", 3, 2)], np.dtype(float))


def test_each_member_stops_at_the_first_step_that_passes_the_test(monkeypatch):
    alone, losses, step = trainee(LINEAR, **CONVERGING), [], Loop.step

    def recorded(self, batches):
        step(self, batches)
        losses.append(alone.latest_losses[-1])

    with monkeypatch.context() as patch:
        patch.setattr(Loop, "step", recorded)
        train(LINEAR, [alone], OBJECTIVE)
    windows = np.lib.stride_tricks.sliding_window_view(losses, 20).reshape(-1, 2, 10)
    passes = abs(np.diff(windows.mean(2))[:, 0]) <= windows[:, 1].std(1) / (2 * np.sqrt(10))
    assert np.flatnonzero(passes).tolist() == [len(passes) - 1]

    stack = [trainee(LINEAR, rate, **CONVERGING) for rate in (0.001, 0.05, 0.5, 0.01)]
    train(LINEAR, stack, OBJECTIVE)
    assert stack[0].moments.steps < alone.moments.steps or stack[2].moments.steps < len(losses)
    np.testing.assert_equal(stack[1].weights.arrays, alone.weights.arrays)


@pytest.mark.parametrize("saves", [5, 23, 26])
def test_convergence_resumes_after_a_kill(tmp_path, saves):
    class Killed(Checkpoints):
        left = saves

        def save_if_due(self, after_epoch):
            self.left -= 1
            self._is_stopping = not self.left
            super().save_if_due(after_epoch)

    whole, killed, resumed = (
        [trainee(LINEAR, rate, **CONVERGING) for rate in (0.001, 0.05, 0.5)] for _ in range(3)
    )
    train(LINEAR, whole, OBJECTIVE)
    with pytest.raises(QStudyError, match="SIGTERM"):
        train(LINEAR, killed, OBJECTIVE, Killed(tmp_path, ""))
    train(LINEAR, resumed, OBJECTIVE, Checkpoints(tmp_path, ""))
    for one, other in zip(whole, resumed, strict=True):
        np.testing.assert_equal(one.weights.arrays, other.weights.arrays)
        assert one.stopping.history == other.stopping.history


def fidelity_loss(z, signs, factors):
    fidelities, wanted = ((1 + own[..., None] * torch.tensor([-1, 1])) / 2 for own in (z, signs))
    return 4 * ((factors * fidelities - wanted) ** 2).mean()


def squared(outputs, signs):
    return ((outputs - signs * torch.tensor([-1, 1])) ** 2).mean()


@pytest.mark.parametrize(
    ("head", "width", "name", "loss"),
    [
        (WeightedFidelity(3), 3, "factors", fidelity_loss),
        (Bias(2), 2, "bias", lambda z, signs, bias: squared(z + bias, signs)),
        (Matrix(3, 2), 3, "weight", lambda z, signs, weight: squared(z @ weight.T, signs)),
    ],
)
def test_a_head_has_the_loss_and_gradients_of_its_formula(head, width, name, loss):
    network = Network([Linear("body", 3, width), head], np.dtype(float))
    own = trainee(network, loss="squared_error")
    own.weights.arrays[f"head.{name}"] += np.random.default_rng(0).normal(0, 0.3, 1)
    tensors = {k: torch.tensor(a, requires_grad=True) for k, a in own.weights.arrays.items()}
    z = torch.tensor(INPUTS) @ tensors["body.weight"].T + tensors["body.bias"]
    expected = loss(z, torch.tensor(2.0 * ROWS.targets[:, None] - 1), tensors[f"head.{name}"])
    expected.backward()
    loop = Loop(network, [own], OBJECTIVE, "")
    loop.step(np.arange(40)[None])
    assert own.sums[0] / 40 == pytest.approx(expected.item())
    for key, tensor in tensors.items():
        np.testing.assert_allclose(loop._optimiser.stack.gradients[key][0], tensor.grad)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dataset": "iris"}, "tuning.once: each seed draws its own test rows of iris"),
        ({"tuning": {"once": True}}, "this needs `folds`"),
        ({"dataset": "imdb"}, "and imdb is not one"),
        ({"qubits": "column"}, "qubits"),
    ],
)
def test_a_wrong_protocol(changes, message):
    with pytest.raises(QStudyError, match=message):
        validate(sliced(**changes))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layers": [1, 0]}, "settings.layers: expected a whole number"),
        ({"layer": 2}, "did you mean 'layers'"),
        ({"entanglement": ["full", "ring"]}, "settings.entanglement: 'ring'"),
        ({"layers": []}, "at least one entry"),
    ],
)
def test_wrong_settings_of_a_circuit(settings, message):
    config = sliced()
    config["circuits"]["iqp_embedding"]["settings"] = settings
    with pytest.raises(QStudyError, match=message):
        validate(config)


def test_an_argument_keeps_its_type_whatever_its_name():
    assert parse_yaml("settings: {time: [0.1, 1]}", "") == {"settings": {"time": [0.1, 1]}}

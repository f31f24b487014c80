"""The layer follows whatever a circuit reads, or else says where it cannot."""

import argparse
import dataclasses
import datetime
import enum
import functools
import itertools
import linecache
import math
import operator
import os
import random
import re
import time
from collections import defaultdict, deque, namedtuple
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pennylane as qml
import pytest
import qstudy
import torch
from qstudy.errors import FallbackNotice
from qstudy.layer import torch_layer

X = torch.tensor([[0.3], [0.8]], dtype=torch.float64)


def layer_for(scale):
    def circuit(inputs):
        qml.RX(inputs[..., 0] * scale(), 0)
        return qml.expval(qml.Z(0))

    return qstudy.TorchLayer(qml.QNode(circuit, qml.device("default.qubit")), {})


def assert_scale(layer, scale):
    torch.testing.assert_close(layer(X), (X[:, 0] * scale).cos())


@pytest.fixture
def attempts(monkeypatch):
    """One item for each time that a layer traces."""
    made, attempt = [], torch_layer.Attempt
    monkeypatch.setattr(torch_layer, "Attempt", lambda *own: made.append(1) or attempt(*own))
    return made


@dataclasses.dataclass(slots=True)
class Slots:
    value: float = 1.0


class Indexed:
    def __init__(self):
        self.hidden = [1.0]

    def __getitem__(self, place):
        return self.hidden[place]

    @functools.cached_property
    def cached(self):
        return self.hidden


class Axis(enum.Enum):
    ONE = 1.0
    TWO = 2.0


Pair = namedtuple("Pair", "first second")


def frozen_linear():
    linear = torch.nn.Linear(1, 1, bias=False).requires_grad_(False)
    linear.weight.fill_(1)
    return linear


def graph():
    return nx.Graph([(0, 1, {"weight": 1.0})])


def set_weight(own):
    own[0][1]["weight"] = 2.0


def set_value(own):
    own.value = 2.0


def set_first(own):
    own[0] = 2.0


def set_cell(table):
    table.loc[0, "a"] = 2.0


def by_name(own, name):
    return getattr(own, name, 1.5)


def of_a_call(find, name):
    return getattr(find("thing"), name)


def drawn_from(seed):
    return np.random.RandomState(seed).randint(2, 3)


class Network(nx.Graph):
    pass


NAME, GET_VALUE, SEEDS = "val", operator.attrgetter("value"), SimpleNamespace(set=1, unset=None)
# How to make a thing, read 1 from it, and change that to 2.
READS = {
    "edge": (graph, lambda own: own[0][1]["weight"], set_weight),
    "edges": (graph, lambda own: sum(w for *_, w in own.edges(data="weight")), set_weight),
    "graph function": (graph, lambda own: nx.to_numpy_array(own)[0, 1], set_weight),
    "own graph class": (lambda: Network(graph()), lambda own: own[0][1]["weight"], set_weight),
    "getter": (Slots, lambda own: GET_VALUE(own), set_value),
    "table": (lambda: pd.DataFrame({"a": [1.0]}), lambda own: own["a"].iloc[0], set_cell),
    "array": (lambda: np.ones(2), lambda own: own[0], set_first),
    "tensor": (lambda: torch.ones(2), lambda own: own[0], set_first),
    "deque": (lambda: deque([1.0]), lambda own: own[0], set_first),
    "default": (lambda: defaultdict(lambda: 1.0), lambda own: own[0], set_first),
    "slots": (Slots, lambda own: own.value, set_value),
    "asdict": (Slots, lambda own: sum(dataclasses.asdict(own).values()), set_value),
    "computed name": (Slots, lambda own: getattr(own, f"{NAME}ue"), set_value),
    "name in a local": (Slots, lambda own: by_name(own, f"{NAME}ue"), set_value),
    "name beside a call": (Slots, lambda own: of_a_call(lambda _: own, f"{NAME}ue"), set_value),
    "new attribute": (SimpleNamespace, lambda own: getattr(own, "value", 1.0), set_value),
    "arguments": (lambda: argparse.Namespace(value=1.0), lambda own: own.value, set_value),
    "special method": (Indexed, lambda own: own[0], lambda own: set_first(own.hidden)),
    "cached property": (Indexed, lambda own: own.cached[0], lambda own: set_first(own.hidden)),
    "enum": (lambda: [Axis.ONE], lambda own: own[0].value, lambda own: own.insert(0, Axis.TWO)),
    "in a tuple": (lambda: Pair([1.0], 0), lambda own: own.first[0], lambda own: set_first(own[0])),
    "frozen module": (
        lambda: torch.nn.Sequential(frozen_linear()),
        lambda own: own(torch.ones(1))[0],
        lambda own: own[0].weight.fill_(2),
    ),
    "number from a weight": (
        lambda: torch.nn.Parameter(torch.ones(())),
        lambda own: own.item(),
        lambda own: own.data.fill_(2),
    ),
    "operator": (
        lambda: qml.RX(1.0, 0),
        lambda own: own.parameters[0],
        lambda own: setattr(own, "data", (2.0,)),
    ),
}


@pytest.mark.parametrize("name", READS)
def test_a_change_is_followed_and_nothing_else_is_traced(name, attempts):
    make, read, change = READS[name]
    thing = make()
    layer = layer_for(lambda: read(thing))
    for scale in (1, 2):
        assert_scale(layer, scale)
        assert_scale(layer, scale)
        assert len(attempts) == scale
        change(thing)


@functools.cache
def cached_scale():
    return math.sqrt(4)


@pytest.mark.parametrize(
    "two",
    [
        lambda: np.random.default_rng(5).integers(2, 3),
        lambda: np.random.RandomState(5).randint(2, 3),
        lambda: np.random.RandomState(seed=SEEDS.set).randint(2, 3),
        lambda: np.random.RandomState(seed=5000).randint(2, 3),
        lambda: np.random.RandomState(SEEDS.set + 1).randint(2, 3),
        lambda: drawn_from(5),
        lambda: random.Random(5).randint(2, 2),
        lambda: len(nx.path_graph(3).edges),
        lambda: len(list(itertools.combinations(range(2), 1))),
        lambda: cached_scale(),
        lambda: print(end="") or 2,
    ],
)
def test_what_gives_the_same_every_time_is_traced(two):
    assert_scale(layer_for(two), 2)


COUNTER, GENERATOR, CALLS = itertools.count(), np.random.default_rng(0), []
STREAM = (1 for _ in itertools.count())
UNWATCHABLE = [
    ("random numbers", lambda: 1 + (np.random.default_rng().random() < 1e-9)),
    ("random numbers", lambda: 1 + (np.random.RandomState().rand() < 1e-9)),
    ("random numbers", lambda: 1 + (np.random.RandomState(SEEDS.unset).rand() < 1e-9)),
    ("random numbers", lambda: 1 + (np.random.RandomState(seed=None).rand() < 1e-9)),
    ("random numbers", lambda: 1 + (np.random.RandomState(seed=SEEDS.unset).rand() < 1e-9)),
    ("random numbers", lambda: 1 + (np.random.RandomState(vars(SEEDS)["unset"]).rand() < 1e-9)),
    ("random numbers", lambda: 1 + (random.Random().random() < 1e-9)),
    ("random numbers", lambda: 1 + (random.random() < 1e-9)),
    ("random numbers from `GENERATOR`", lambda: 1 + (GENERATOR.random() < 1e-9)),
    ("fresh random seed", lambda: 1 + (torch.Generator().seed() == 0)),
    ("`time`", lambda: 1 + (time.time() < 0)),
    ("`datetime`", lambda: 1 + (datetime.datetime.now().year < 0)),
    ("`os`", lambda: float(os.environ.get("UNSET_SCALE", 1))),
    ("`Path`", lambda: 1 + Path("unset_scale").exists()),
    ("`is_grad_enabled`", lambda: 1 + 0 * torch.is_grad_enabled()),
    ("`loadtxt`", lambda: float(np.loadtxt(["1"]))),
    ("`eval`", lambda: eval("1")),
    ("`STREAM`", lambda: next(STREAM)),
    ("`COUNTER`", lambda: 1 + (next(COUNTER) < 0)),
    ("changes `CALLS`", lambda: CALLS.append(1) or 1),
]


def noticed_line(notices):
    (notice,) = (own for own in notices if own.category is FallbackNotice)
    file, line = re.search(r"\((\S+), line (\d+)\)\.$", str(notice.message)).groups()
    return linecache.getline(file, int(line))


@pytest.mark.parametrize(("reason", "scale"), UNWATCHABLE)
def test_what_cannot_be_watched_is_not_trusted(reason, scale, attempts):
    layer = layer_for(scale)
    with pytest.warns(FallbackNotice, match=reason) as notices:
        for _ in range(3):
            assert_scale(layer, 1)
    assert noticed_line(notices) == linecache.getline(__file__, scale.__code__.co_firstlineno)
    assert len(attempts) == 1


@pytest.mark.parametrize(
    "gate",
    [
        lambda x: qml.RX(x[..., 0] if x.sum() > 0 else 0, 0),
        lambda x: qml.RX((x - x.mean(0))[..., 0], 0),
        lambda x: qml.DiagonalQubitUnitary(torch.cat([x, x], -1).sign(), 0),
        lambda x: qml.RX(torch.nn.functional.dropout(x)[..., 0], 0),
        lambda x: qml.RandomLayers(torch.ones(1, 2), [0, 1], seed=None),
    ],
)
def test_a_notice_names_the_line_of_a_gate_that_is_not_traced(gate):
    def circuit(inputs):
        qml.RY(inputs[..., 0], 0)
        gate(inputs)
        return qml.expval(qml.Z(0))

    with pytest.warns(FallbackNotice) as notices:
        qstudy.TorchLayer(qml.QNode(circuit, qml.device("default.qubit")), {})(X)
    assert noticed_line(notices) == linecache.getline(__file__, gate.__code__.co_firstlineno)


def test_a_seed_gives_the_draws_of_pennylanes_layer():
    layer = layer_for(lambda: torch.rand(()))
    torch.manual_seed(3)
    scale = torch.rand(())
    torch.manual_seed(3)
    with pytest.warns(FallbackNotice):
        assert_scale(layer, scale)


class Hybrid(torch.nn.Module):
    def __init__(self, style):
        super().__init__()
        self.n, self.gate, self.noise, self.steps = 2, "RY", 0, 0
        self.device = qml.device("lightning.qubit" if style == "device" else "default.qubit", 2)
        self.before = torch.nn.Linear(1, self.n)

        def closure(inputs, weights):
            return self.method(inputs, weights)

        function = (
            closure if style == "closure" else getattr(self, style.replace("device", "sizes"))
        )
        self.qnode = qml.QNode(function, self.device)
        self.layer = qstudy.TorchLayer(self.qnode, {"weights": (self.n,)})

    def method(self, inputs, weights):
        for wire in self.wires:
            getattr(qml, self.gate)(inputs[..., wire] * weights[wire], wire)
        if self.training and self.noise:
            qml.RX(np.random.normal(0, self.noise), 0)
        return [qml.expval(qml.Z(wire)) for wire in range(self.n)]

    def sizes(self, inputs, weights):
        assert len(self.device.wires) == self.layer.weights.shape[0] == self.before.out_features
        return self.method(inputs.to(self.before.weight.device), weights)

    def forward(self, x):
        self.steps += 1
        self.wires = list(range(self.n))
        return self.layer(self.before(x))


@pytest.mark.parametrize("style", ["closure", "method", "sizes", "device"])
def test_a_model_written_as_a_class_is_traced_once_for_each_mode(style, attempts):
    model = Hybrid(style).double()
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for step in range(12):
        model.train(step % 2 == 0)(X).sum().backward()
        optimizer.step()
    torch.testing.assert_close(model(X), (model.before(X) * model.layer.weights).cos())
    assert len(attempts) == 2


def test_noise_in_training_leaves_evaluation_fast(monkeypatch):
    model = Hybrid("method").double()
    model.noise = 0.1
    with pytest.warns(FallbackNotice, match="random numbers"):
        assert not torch.equal(model(X), model(X))
    monkeypatch.delattr(torch_layer, "on_own_device")
    assert torch.equal(model.eval()(X), model(X))


def test_the_fast_path_returns_once_a_variable_settles(monkeypatch):
    monkeypatch.setattr(torch_layer, "CALLS_OF_A_PAUSE", 3)
    scale = 0
    layer = layer_for(lambda: scale)
    with pytest.warns(FallbackNotice, match="keeps changing"):
        for scale in [*range(10), 9, 9, 9]:
            assert_scale(layer, scale)
    monkeypatch.delattr(torch_layer, "on_own_device")
    assert_scale(layer, 9)

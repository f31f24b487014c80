"""Small training tasks on the digits, as features and as images."""

from functools import cache

import numpy as np
from qstudy.circuits.loading import gate_list_of
from qstudy.config.bundled import Digits
from qstudy.config.circuits import BUILTIN_CIRCUITS
from qstudy.config.models import ON_THE_CIRCUIT, Model
from qstudy.config.splits import Features, Split
from qstudy.data.features import extract_features
from qstudy.data.formats.bundled import bundled_arrays
from qstudy.data.splitting import split_dataset
from qstudy.training.blueprint import Blueprint, without_entanglement
from qstudy.training.trials import Task

DIGITS = bundled_arrays(Digits(kind="digits"))
PICTURES = np.kron(DIGITS["inputs"].reshape(-1, 8, 8), np.full((2, 2), 15)).astype(np.uint8)
IMAGES = DIGITS | {"inputs": PICTURES[..., None]}


@cache
def gate_list(name="qcnn", qubits=4):
    return gate_list_of(BUILTIN_CIRCUITS[name], qubits, 1)


def features(count=4, dataset=DIGITS, seed=1, **split):
    return extract_features(dataset, count, Split(**split), Features(standardise=True), seed)


def task(
    kind="circuit", parts=None, seed=1, images=None, circuit=None, precision="float32", **training
):
    if parts is None:
        parts = split_dataset(images, Split(limits={"train": 300}), 1) if images else features()
    if kind in ON_THE_CIRCUIT:
        circuit = circuit or gate_list()
    blueprint = Blueprint(
        model=Model(kind=kind, training=training),
        classes=list(parts["classes"]),
        input_shape=(images or DIGITS)["inputs"].shape[1:],
        width=4 if images else parts["train_features"].shape[1],
        circuit=without_entanglement(circuit) if kind == "no_entanglement" else circuit,
        front_end="pretrained" if kind == "cnn" else "joint" if images else "none",
        precision=precision,
    )
    return Task(blueprint, parts, seed, dataset=images, device="cpu")

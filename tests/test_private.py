"""A release of PyTorch or Numba that lacks a private name costs speed, and nothing else."""

import subprocess
import sys

import numpy as np
from qstudy.core import private
from qstudy.core.numba_cache import compiled_on_call

WITHOUT_PRIVATE_NAMES = """
import math, warnings
import pennylane as qml, torch
from torch.autograd import forward_ad

# Gone while qstudy is imported. The libraries themselves still need them afterwards.
names = [
    (torch._C, "_are_functorch_transforms_active"),
    (torch._C, "_is_tracing"),
    (torch._C._functorch, "is_legacy_batchedtensor"),
    (torch.utils._pytree, "tree_leaves"),
]
kept = [getattr(*name) for name in names]
for name in names:
    delattr(*name)
from qstudy import TorchLayer
from qstudy.errors import FallbackNotice
for name, value in zip(names, kept):
    setattr(*name, value)

@qml.qnode(qml.device("default.qubit"))
def circuit(inputs):
    qml.RX(inputs[..., 0], 0)
    return qml.expval(qml.Z(0))

layer, x = TorchLayer(circuit, {}), torch.tensor([0.3], requires_grad=True)
warnings.simplefilter("error", FallbackNotice)
slopes = [*torch.autograd.grad(layer(x), x)]
warnings.simplefilter("ignore")
slopes.append(torch.func.grad(layer)(x))
with forward_ad.dual_level():
    slopes.append(forward_ad.unpack_dual(layer(forward_ad.make_dual(x, torch.ones(1)))).tangent)
assert all(abs(slope.item() + math.sin(0.3)) < 1e-6 for slope in slopes)
"""


def run(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_layer_works_without_the_private_names():
    run(WITHOUT_PRIVATE_NAMES)


def test_numba_compiles_without_the_private_names(monkeypatch):
    features = set(private.numba_features().split(","))
    monkeypatch.setattr(private, "find", lambda name: None)
    assert set(private.numba_features().split(",")) == features

    @compiled_on_call()
    def first(values):
        return values[0]

    assert first(np.array([2.0])) == 2


def test_the_module_loads_without_pytorch_and_numba():
    run(
        "import sys; sys.modules.update(torch=None, numba=None);"
        "from qstudy.core.private import find; assert find('torch._C:_is_tracing') is None"
    )

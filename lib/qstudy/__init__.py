"""Quantum machine learning studies. Importing this package loads no heavy library."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qstudy.layer.torch_layer import TorchLayer

__all__ = ["TorchLayer"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name == "TorchLayer":
        from qstudy.layer.torch_layer import TorchLayer

        return TorchLayer
    if name == "metrics":
        return import_module("qstudy.metrics")
    raise AttributeError(f"module 'qstudy' has no attribute {name!r}")

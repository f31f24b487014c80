"""Quantum machine learning studies. Importing this package loads no heavy library."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qstudy.layer.torch_layer import TorchLayer
    from qstudy.training.saved import load_model

__all__ = ["TorchLayer", "load_model"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    if name == "TorchLayer":
        from qstudy.layer.torch_layer import TorchLayer

        return TorchLayer
    if name == "load_model":
        from qstudy.training.saved import load_model

        return load_model
    if name in ("metrics", "manifold"):
        return import_module(f"qstudy.{name}")
    raise AttributeError(f"module 'qstudy' has no attribute {name!r}")

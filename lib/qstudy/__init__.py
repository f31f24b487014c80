"""Quantum machine learning studies. Importing this package loads no heavy library."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qstudy.layer.torch_layer import TorchLayer
    from qstudy.models.saved import load_model

__all__ = ["SNAKEFILE", "TorchLayer", "load_model"]
__version__ = "0.3.0"

_PACKAGE = Path(__file__).parent
# A wheel carries the workflow; in a checkout it lies beside lib/.
_WORKFLOW = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent.parent
SNAKEFILE = str(_WORKFLOW / "Snakefile")


def __getattr__(name: str) -> Any:
    if name == "TorchLayer":
        from qstudy.layer.torch_layer import TorchLayer

        return TorchLayer
    if name == "load_model":
        from qstudy.models.saved import load_model

        return load_model
    if name in ("metrics", "manifold", "errors"):
        return import_module(f"qstudy.{name}")
    raise AttributeError(f"module 'qstudy' has no attribute {name!r}")

"""Quantum machine learning studies. Importing this package loads no heavy library."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qstudy.api import run
    from qstudy.estimators import QuantumClassifier, QuantumRegressor
    from qstudy.layer.quantum_kernel import QuantumKernel
    from qstudy.layer.torch_layer import TorchLayer
    from qstudy.models.saved import load_model
    from qstudy.studies.results import load_results

__all__ = [
    "SNAKEFILE",
    "QuantumClassifier",
    "QuantumKernel",
    "QuantumRegressor",
    "TorchLayer",
    "load_model",
    "load_results",
    "run",
]
__version__ = "0.4.0"

_MODULES = {
    "run": "api",
    "load_results": "studies.results",
    "load_model": "models.saved",
    "QuantumClassifier": "estimators",
    "QuantumRegressor": "estimators",
    "QuantumKernel": "layer.quantum_kernel",
    "TorchLayer": "layer.torch_layer",
}
_PACKAGE = Path(__file__).parent
# A wheel carries the workflow; in a checkout it lies beside lib/.
_WORKFLOW = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent.parent
SNAKEFILE = str(_WORKFLOW / "Snakefile")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"qstudy.{_MODULES[name]}"), name)
    if name in ("metrics", "manifold", "errors"):
        return import_module(f"qstudy.{name}")
    raise AttributeError(f"module 'qstudy' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__", "errors", "manifold", "metrics"]

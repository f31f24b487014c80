"""Geodesic distances and embeddings from wave packets (Kumar and Sarovar, arXiv:2212.00682)."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qstudy.manifold.estimator import QuantumManifold

__all__ = ["QuantumManifold"]


def __getattr__(name: str) -> Any:
    # On demand, so that `qstudy manifold` need not load scikit-learn.
    if name == "QuantumManifold":
        from qstudy.manifold.estimator import QuantumManifold

        return QuantumManifold
    raise AttributeError(f"module 'qstudy.manifold' has no attribute {name!r}")

"""What a Gram matrix of training rows says about its kernel."""

import numpy as np
from scipy.linalg import eigh, eigvalsh
from sklearn.metrics.pairwise import rbf_kernel

from qstudy.config.own_models import GEOMETRIC_RIDGE, RBF_GRID
from qstudy.tasks.task import Array

_RIDGES = np.logspace(-3, 1, 5)  # that the RBF kernel is tuned with


def alignment(gram: Array, targets: Array) -> float:
    """The cosine between the centred Gram matrix and that of the centred targets (Cortes et al.
    2012). `targets` has a column for each class, or one of numbers.

    >>> signs = np.array([[1.0], [-1], [1]])
    >>> round(alignment(signs @ signs.T, signs), 6)
    1.0
    """
    centred = gram - gram.mean(0) - gram.mean(1, keepdims=True) + gram.mean()
    targets = targets - targets.mean(0)
    norms = np.linalg.norm(centred) * np.linalg.norm(targets.T @ targets)
    return float((targets * (centred @ targets)).sum() / norms) if norms > 1e-12 else 0.0


def off_diagonal_variance(gram: Array) -> float:
    return float(gram[np.triu_indices(len(gram), 1)].var())


def spectrum(gram: Array) -> Array:
    """The eigenvalues as shares of the trace, with the greatest first."""
    return eigvalsh(gram)[::-1].clip(0) / np.trace(gram)


def geometric_difference(quantum: Array, classical: Array, ridge: float = GEOMETRIC_RIDGE) -> float:
    """|sqrt(Q) (C + ridge I)^-1 sqrt(Q)|^(1/2), with both traces scaled to the number of rows
    (after Huang et al. 2021).

    >>> round(geometric_difference(np.eye(4), np.eye(4), ridge=3), 6)
    0.5
    """
    rows = len(quantum)
    quantum, classical = (own * rows / np.trace(own) for own in (quantum, classical))
    # The same eigenvalues solve Q v = g^2 (C + ridge I) v.
    largest = eigvalsh(quantum, classical + ridge * np.eye(rows), subset_by_index=[rows - 1] * 2)
    return float(np.sqrt(largest[0]))


def tuned_rbf(inputs: Array, targets: Array) -> Array:
    """The RBF Gram matrix whose ridge regression has the least leave-one-out error."""
    spread, centred = inputs.shape[1] * inputs.var() or 1, targets - targets.mean(0)

    def error(gram: Array) -> float:
        values, vectors = eigh(gram, driver="evd")
        inverses, turned = 1 / (values + _RIDGES[:, None]), vectors.T @ centred
        residuals = vectors @ (inverses[..., None] * turned) / (inverses @ vectors.T**2)[..., None]
        return (residuals**2).sum((1, 2)).min()

    return min((rbf_kernel(inputs, gamma=own / spread) for own in RBF_GRID["gamma"]), key=error)

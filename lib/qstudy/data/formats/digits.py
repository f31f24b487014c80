"""scikit-learn's handwritten digits."""

from sklearn.datasets import load_digits

from qstudy.core.hdf5 import Arrays


def digits() -> Arrays:
    data = load_digits()
    return {"inputs": data.data, "labels": data.target, "classes": data.target_names.astype(str)}

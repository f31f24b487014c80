"""The data sets that come with scikit-learn."""

import numpy as np
from sklearn import datasets

from qstudy.config.bundled import Bundled
from qstudy.core.hdf5 import Arrays, save_arrays
from qstudy.data.formats.parts import Conversion


def bundled_arrays(dataset: Bundled) -> Arrays:
    data = getattr(datasets, f"load_{dataset.kind}")()
    if not dataset.class_names:
        return {"inputs": data.data, "targets": data.target.astype(float)}
    return {"inputs": data.data, "labels": data.target, "classes": np.array(dataset.class_names)}


def convert(dataset: Bundled, job: Conversion) -> None:
    save_arrays(job.target, bundled_arrays(dataset))

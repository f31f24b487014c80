"""The share of the targets' variance that is explained. It is negative if their mean is closer."""

import math

import numpy as np

from qstudy.tasks.task import Array, Score


def r2(targets: Array, outputs: Array) -> float:
    error = np.square(outputs[:, 0] - targets).mean()
    return 1 - error / targets.var() if np.ptp(targets) else math.nan


SCORE = Score("R²", r2, bounds=(-math.inf, 1), is_share=False)

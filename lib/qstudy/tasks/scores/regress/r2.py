"""The share of the targets' variance that is explained. It is negative if their mean is closer."""

import math

from sklearn.metrics import r2_score

from qstudy.tasks.task import Score

SCORE = Score(
    "R²",
    lambda targets, outputs: r2_score(targets, outputs[:, 0], force_finite=False),
    bounds=(-math.inf, 1),
    is_share=False,
)

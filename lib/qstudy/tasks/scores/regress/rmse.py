"""The root of the mean squared error."""

import math

from qstudy.tasks.task import Score

SCORE = Score(
    "RMSE",
    lambda targets, outputs: math.sqrt(((outputs[:, 0] - targets) ** 2).mean()),
    bounds=(0, math.inf),
    higher_is_better=False,
    is_share=False,
)

"""The mean absolute error."""

import math

from qstudy.tasks.task import Score

SCORE = Score.mean_of(
    "MAE",
    lambda targets, outputs: abs(outputs[..., 0] - targets),
    bounds=(0, math.inf),
    higher_is_better=False,
    is_share=False,
)

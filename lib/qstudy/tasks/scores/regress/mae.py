"""The mean absolute error."""

import math

from sklearn.metrics import mean_absolute_error

from qstudy.tasks.task import Score

SCORE = Score(
    "MAE",
    lambda targets, outputs: mean_absolute_error(targets, outputs[:, 0]),
    per_row=lambda targets, outputs: abs(outputs[..., 0] - targets),
    bounds=(0, math.inf),
    higher_is_better=False,
    is_share=False,
)

"""The area under the ROC curve. Past two classes, the mean over each against the rest."""

from functools import partial

import numpy as np

from qstudy.tasks.classify import mean_area
from qstudy.tasks.task import Array, Score


def by_ranks(is_positive: Array, values: Array) -> float:
    """The chance that a positive row has a higher value than a negative one; a tie counts half."""
    negatives, positives = np.sort(values[~is_positive]), values[is_positive]
    beaten = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return beaten.mean() / (2 * len(negatives))


SCORE = Score("ROC-AUC", partial(mean_area, by_ranks, positive=1), is_share=False)

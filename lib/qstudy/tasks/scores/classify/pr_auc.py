"""Average precision. Of two classes it is that of the rare one or, if neither is rare, of the
second. Past two classes, it is the mean over each against the rest."""

from functools import partial

import numpy as np

from qstudy.tasks.classify import mean_area
from qstudy.tasks.task import Array, Score


def by_ranks(is_positive: Array, values: Array) -> float:
    """The mean precision, with the value of each positive row as the threshold."""
    positives, rows = np.sort(values[is_positive]), np.sort(values)
    found, flagged = (len(own) - own.searchsorted(positives) for own in (positives, rows))
    return (found / flagged).mean()


SCORE = Score("PR-AUC", partial(mean_area, by_ranks), is_share=False, takes_positive=True)

"""Average precision. Of two classes it is that of the rare one or, if neither is rare, of the
second. Past two classes, it is the mean over each against the rest."""

import math
from functools import partial

import numpy as np
from sklearn.metrics import average_precision_score

from qstudy.tasks.classify import Area, log_odds, rare_or_second
from qstudy.tasks.task import Array, Score


def pr_auc(
    labels: Array, outputs: Array, area: Area = average_precision_score, positive: int | None = None
) -> float:
    classes = np.unique(labels)
    if len(classes) < 2:
        return math.nan
    if outputs.shape[1] == 2:
        classes = classes[[rare_or_second(labels) if positive is None else positive]]
    return float(np.mean([area(labels == c, log_odds(outputs, c)) for c in classes]))


def by_ranks(is_positive: Array, values: Array) -> float:
    """The mean precision, with the value of each positive row as the threshold."""
    positives, rows = np.sort(values[is_positive]), np.sort(values)
    found, flagged = (len(own) - own.searchsorted(positives) for own in (positives, rows))
    return (found / flagged).mean()


SCORE = Score(
    "PR-AUC", pr_auc, is_share=False, takes_positive=True, unchecked=partial(pr_auc, area=by_ranks)
)

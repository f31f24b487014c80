"""The area under the ROC curve. Past two classes, the mean over each against the rest."""

import math
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score

from qstudy.tasks.classify import Area, log_odds
from qstudy.tasks.task import Array, Score


def roc_auc(labels: Array, outputs: Array, area: Area = roc_auc_score) -> float:
    present = np.unique(labels)
    if len(present) < 2:
        return math.nan
    classes = [1] if outputs.shape[1] == 2 else present
    return float(np.mean([area(labels == c, log_odds(outputs, c)) for c in classes]))


def by_ranks(is_positive: Array, values: Array) -> float:
    """The chance that a positive row has a higher value than a negative one; a tie counts half."""
    negatives, positives = np.sort(values[~is_positive]), values[is_positive]
    beaten = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return beaten.mean() / (2 * len(negatives))


SCORE = Score("ROC-AUC", roc_auc, is_share=False, unchecked=partial(roc_auc, area=by_ranks))

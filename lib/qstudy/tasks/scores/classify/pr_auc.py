"""Average precision. Of two classes it is that of the rare one or, if neither is rare, of the
second. Past two classes, it is the mean over each against the rest."""

import math

import numpy as np
from sklearn.metrics import average_precision_score

from qstudy.tasks.classify import is_unbalanced, log_odds
from qstudy.tasks.task import Array, Score


def pr_auc(labels: Array, outputs: Array) -> float:
    classes, counts = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        return math.nan
    if outputs.shape[1] == 2:
        classes = classes[[int(counts.argmin()) if is_unbalanced(labels) else 1]]
    areas = [average_precision_score(labels == c, log_odds(outputs, c)) for c in classes]
    return float(np.mean(areas))


SCORE = Score("PR-AUC", pr_auc, is_share=False)

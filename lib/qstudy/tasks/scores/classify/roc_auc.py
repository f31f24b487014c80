"""The area under the ROC curve. Past two classes, the mean over each against the rest."""

import math

import numpy as np
from sklearn.metrics import roc_auc_score

from qstudy.tasks.classify import log_odds
from qstudy.tasks.task import Array, Score


def roc_auc(labels: Array, outputs: Array) -> float:
    present = np.unique(labels)
    if len(present) < 2:
        return math.nan
    classes = [1] if outputs.shape[1] == 2 else present
    return float(np.mean([roc_auc_score(labels == c, log_odds(outputs, c)) for c in classes]))


SCORE = Score("ROC-AUC", roc_auc, is_share=False)

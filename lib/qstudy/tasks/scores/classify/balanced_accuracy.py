"""The mean over classes of the share of their rows that are found."""

from functools import partial

from qstudy.tasks.classify import mean_over_classes
from qstudy.tasks.task import Score

SCORE = Score(
    "Balanced accuracy", partial(mean_over_classes, recall_share=1), weighs_classes_equally=True
)

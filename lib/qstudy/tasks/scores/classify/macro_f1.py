"""The plain mean of each class's F1."""

from functools import partial

from qstudy.tasks.classify import mean_over_classes
from qstudy.tasks.task import Score

SCORE = Score("Macro F1", partial(mean_over_classes, recall_share=0.5), weighs_classes_equally=True)

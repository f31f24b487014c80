"""The mean of each class's F1, weighted by its rows."""

from functools import partial

from qstudy.tasks.classify import weighted_by_rows
from qstudy.tasks.task import Score

SCORE = Score("Weighted F1", partial(weighted_by_rows, recall_share=0.5))

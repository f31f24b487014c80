"""The mean of each class's precision, weighted by its rows."""

from functools import partial

from qstudy.tasks.classify import weighted_by_rows
from qstudy.tasks.task import Score

SCORE = Score("Weighted precision", partial(weighted_by_rows, recall_share=0))

"""The mean of each class's recall, weighted by its rows. It equals the accuracy."""

from functools import partial

from qstudy.tasks.classify import weighted_by_rows
from qstudy.tasks.task import Score

SCORE = Score("Weighted recall", partial(weighted_by_rows, recall_share=1))

"""The mean of each class's precision, weighted by its rows."""

from sklearn.metrics import precision_score

from qstudy.tasks.task import Score

SCORE = Score(
    "Weighted precision",
    lambda labels, outputs: precision_score(labels, outputs.argmax(1), average="weighted"),
)

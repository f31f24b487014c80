"""The mean of each class's recall, weighted by its rows. It equals the accuracy."""

from sklearn.metrics import recall_score

from qstudy.tasks.task import Score

SCORE = Score(
    "Weighted recall",
    lambda labels, outputs: recall_score(labels, outputs.argmax(1), average="weighted"),
)

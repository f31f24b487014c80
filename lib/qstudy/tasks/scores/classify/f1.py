"""The mean of each class's F1, weighted by its rows."""

from sklearn.metrics import f1_score

from qstudy.tasks.task import Score

SCORE = Score(
    "Weighted F1", lambda labels, outputs: f1_score(labels, outputs.argmax(1), average="weighted")
)

"""The share of rows that are predicted rightly."""

from sklearn.metrics import accuracy_score

from qstudy.tasks.task import Score

SCORE = Score(
    "Accuracy",
    lambda labels, outputs: accuracy_score(labels, outputs.argmax(1)),
    per_row=lambda labels, outputs: (outputs.argmax(-1) == labels).astype(float),
)

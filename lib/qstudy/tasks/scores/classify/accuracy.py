"""The share of rows that are predicted rightly."""

from qstudy.tasks.task import Score

SCORE = Score.mean_of("Accuracy", lambda labels, outputs: outputs.argmax(-1) == labels)

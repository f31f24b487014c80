"""The plain mean of each class's F1."""

from sklearn.metrics import f1_score

from qstudy.tasks.task import Score

SCORE = Score(
    "Macro F1",
    lambda labels, outputs: f1_score(labels, outputs.argmax(1), average="macro"),
    weighs_classes_equally=True,
)

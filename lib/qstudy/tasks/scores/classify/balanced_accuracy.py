"""The mean over classes of the share of their rows that are found."""

from sklearn.metrics import balanced_accuracy_score

from qstudy.tasks.classify import balancing_weights
from qstudy.tasks.task import Score

SCORE = Score(
    "Balanced accuracy",
    lambda labels, outputs: balanced_accuracy_score(labels, outputs.argmax(1)),
    per_row=lambda labels, outputs: (
        (outputs.argmax(1) == labels) * balancing_weights(labels, labels)
    ),
    weighs_classes_equally=True,
)

"""The classical models of the study `benchmark`.

Under `sklearn` in the configuration, they would have scikit-learn imported before every study.
"""

from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC


def mlp(inputs: int, outputs: int) -> MLPClassifier:
    return MLPClassifier(batch_size=32, max_iter=3000)


def svc(inputs: int, outputs: int) -> SVC:
    return SVC()

"""A support vector machine with an RBF kernel."""

from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from qstudy.models.estimator_learner import EstimatorLearner
from qstudy.training.learner import Settings
from qstudy.training.rows import Rows

MOST_EXACT_ROWS = 5_000  # an exact machine's time grows with the square of its rows
MOST_EXACT_CELLS = 500_000
LANDMARKS_PER_COLUMN, MOST_LANDMARKS, MOST_KERNEL_CELLS = 50, 1_000, 100_000_000


def is_exact(rows: Rows) -> bool:
    cells = len(rows) * rows.inputs.shape[1]
    return len(rows) <= MOST_LANDMARKS or (
        len(rows) <= MOST_EXACT_ROWS and cells <= MOST_EXACT_CELLS
    )


def kernel_machine(strength: float, rows: Rows, is_regression: bool) -> BaseEstimator:
    """For columns of unit variance. On many rows, least squares on Nystroem's approximation."""
    columns = rows.inputs.shape[1]
    if not is_exact(rows):
        count = min(LANDMARKS_PER_COLUMN * columns, MOST_LANDMARKS, MOST_KERNEL_CELLS // len(rows))
        ridge = (Ridge if is_regression else RidgeClassifier)(alpha=0.1 / strength, copy_X=False)
        return make_pipeline(Nystroem(gamma=1 / columns, n_components=max(count, 50)), ridge)
    if is_regression:
        return TransformedTargetRegressor(
            SVR(C=strength, gamma="auto"), transformer=StandardScaler()
        )
    return SVC(C=strength, gamma="auto")


class Svm(EstimatorLearner):
    label, description = "SVM", "an RBF support vector machine on the circuit's features"

    def make(self, settings: Settings, rows: Rows) -> BaseEstimator:
        if not is_exact(rows):
            self.description = f"{Svm.description}, by least squares on Nystroem's approximation"
        machine = kernel_machine(settings.get("C", 1), rows, self.is_regression)
        return make_pipeline(StandardScaler(), machine)


LEARNER = Svm

"""Users' estimators, modules, heads and front ends."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qstudy import load_model
from qstudy.config.bundled import Iris
from qstudy.core.hdf5 import load_arrays, save_arrays
from qstudy.data.formats.bundled import bundled_arrays
from qstudy.errors import QStudyError
from qstudy.studies.config import validate
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier
from tasks import features, trained

IRIS = bundled_arrays(Iris(kind="iris"))
MODELS = """
import numpy as np
from neighbour import square
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from torch import nn

class Nearest(ClassifierMixin, BaseEstimator):
    def __init__(self, power=2):
        self.power = power
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == own].mean(0) for own in self.classes_])
        return self
    def predict(self, X):
        return self.classes_[(abs(X[:, None] - self.means_) ** self.power).sum(2).argmin(1)]

def nearest(inputs, outputs): return Nearest()
def piped(inputs, outputs): return make_pipeline(FunctionTransformer(square), SVC())
def nameless(inputs, outputs): return make_pipeline(FunctionTransformer(lambda x: x), SVC())
def wary(inputs, outputs): return FixedThresholdClassifier(LogisticRegression(), threshold=0.9)
def line(inputs, outputs): return LinearRegression()
def narrow(inputs, outputs): return nn.Linear(inputs - 1, outputs)
def lazy(inputs, outputs): return nn.Sequential(nn.ELU(inplace=True), nn.LazyLinear(outputs))
def build(inputs, outputs, hidden=8):
    return nn.Sequential(nn.Linear(inputs, hidden), nn.BatchNorm1d(hidden), nn.Linear(hidden, outputs))
"""  # noqa: E501
QUICK = {"epochs": 5, "batch_size": 16}  # 97 training rows leave a last batch of one


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models.py").write_text(MODELS)
    Path("neighbour.py").write_text("def square(x): return x + x * x / 9")


def file(function):
    return {"file": "models.py", "function": function}


def own(settings, **more):
    return trained("own", IRIS, model={"own": settings}, **QUICK | more)


def saved(result, name="model"):
    save_arrays(path := Path(f"results/study/runs/{name}/model.h5"), result.model)
    return path


def test_every_kind_of_model_learns_and_loads_in_a_new_process():
    options = {"split": {"limits": {"train": 97}}}
    network = {"sklearn": "sklearn.neural_network.MLPClassifier", "reads": "all_columns"}
    network["settings"] = {"hidden_layer_sizes": [[9], [9, 9]], "solver": "lbfgs", "max_iter": 20}
    results = [
        own(file("nearest") | {"settings": {"power": [1, 2]}}),
        own(file("piped") | {"settings": {"svc__C": [1, 10]}}),
        own(file("build") | {"settings": {"hidden": [3, 5]}}, **options),
        own(file("lazy")),
        own(network),
        own({"sklearn": "sklearn.svm.SVC", "settings": {"decision_function_shape": "ovo"}}),
        trained("circuit", IRIS, model={"head": file("build")}, **QUICK, **options),
        trained("circuit", IRIS, protocol={"front_end": file("lazy")}, **QUICK),
    ]
    assert all(one.record["metrics"]["test_accuracy"] > 0.6 for one in results)
    paths = [saved(result, number) for number, result in enumerate(results)]
    save_arrays("rows.h5", {"rows": IRIS["inputs"][results[0].test["rows"]]})
    code = (
        "import sys, qstudy, numpy as np; from qstudy.core.hdf5 import load_arrays, save_arrays;"
        "rows = load_arrays('rows.h5')['rows'];"
        "models = [*map(qstudy.load_model, sys.argv[1:])];"
        "save_arrays('scores.h5', {'all': np.stack([own.scores(rows) for own in models])})"
    )
    subprocess.run([sys.executable, "-c", code, *paths], check=True)
    expected = [result.test["scores"] for result in results]
    np.testing.assert_allclose(load_arrays("scores.h5")["all"], expected, atol=1e-4)


def test_an_estimators_own_threshold_decides_and_its_ranking_stays():
    split = {"classes": [1, 2]}
    result, parts = own(file("wary"), split=split), features(4, IRIS, **split)
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.9)
    model.fit(parts["train_features"], parts["train_labels"])
    rows, labels = parts["test_features"], parts["test_labels"]
    assert result.record["test"]["prediction"] == model.predict(rows).tolist()
    assert (model.predict(rows) != model.estimator_.predict(rows)).any()
    area = roc_auc_score(labels, model.decision_function(rows))
    assert result.record["metrics"]["test_roc_auc"] == pytest.approx(area)


def test_only_trust_runs_a_file_that_has_changed_or_lies_elsewhere(monkeypatch):
    path = saved(own(file("nearest"))).absolute()
    Path("neighbour.py").write_text("def square(x): return x")
    with pytest.raises(QStudyError, match="has changed since training"):
        load_model(path)
    monkeypatch.chdir("results")
    with pytest.raises(QStudyError, match="trust=True"):
        load_model(path)
    assert load_model(path, trust=True).predict(IRIS["inputs"][:1]) == ["setosa"]


def test_a_model_with_a_lambda_is_tested_and_says_why_it_does_not_load():
    result = own(file("nameless"))
    assert result.record["metrics"]["test_accuracy"] > 0.8
    with pytest.raises(QStudyError, match="top level"):
        load_model(saved(result)).predict(IRIS["inputs"])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (file("line"), "line in models.py is a regressor"),
        (file("narrow"), "models.py: RuntimeError: .*mat1 and mat2"),
        (
            {"sklearn": "sklearn.neighbors.KNeighborsClassifier", "settings": {"n_neighbors": 999}},
            "KNeighborsClassifier: ValueError",
        ),
    ],
)
def test_a_failure_names_the_model(settings, words):
    with pytest.raises(QStudyError, match=words):
        own(settings)


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("xgbost.XGBClassifier", {}, "models.m.sklearn: cannot import"),
        ("sklearn.svm.SVC", {"c": 1}, "models.m.settings.c: .*did you mean 'C'"),
        ("sklearn.svm.SVC", {"C": [1, -1]}, "models.m.settings: The 'C' parameter"),
        ("sklearn.ensemble.VotingClassifier", {}, "models.m.settings: .*'estimators'"),
        ("sklearn.svm.SVR", {}, "studies.s.models: .*is a regressor"),
        ("sklearn.cluster.KMeans", {}, "studies.s.models: .*is a clusterer"),
        ("sklearn.decomposition.PCA", {}, "studies.s.models: .*no method `predict`"),
    ],
)
def test_an_impossible_estimator_is_refused_with_its_key(name, settings, words):
    study = {"kind": "classify", "dataset": "iris", "models": "m"}
    with pytest.raises(QStudyError, match=words):
        validate(
            {"models": {"m": {"sklearn": name, "settings": settings}}, "studies": {"s": study}}
        )


def test_a_wrong_path_to_a_model_is_shown_a_right_one(tmp_path):
    (fold := tmp_path / "runs/svm/q4_l2/seed1/fold1").mkdir(parents=True)
    (fold / "model.h5").touch()
    for wrong in (fold.parent, tmp_path / "runs/svm/q4_l2/seed2"):
        with pytest.raises(QStudyError, match=r"no file .*such as .*seed1/fold1$"):
            load_model(wrong)

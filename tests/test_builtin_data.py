"""The data sets that need no download."""

import numpy as np
import pytest
from qstudy.config.datasets import BUILTIN_DATASETS, parse_dataset
from qstudy.core.hdf5 import load_arrays
from qstudy.data.converting import convert
from qstudy.errors import QStudyError
from sklearn import datasets
from sklearn.svm import SVC

EXACT = [kind for kind, own in BUILTIN_DATASETS.items() if getattr(own, "is_extent_exact", False)]


def loaded(folder, kind, **keys):
    dataset = parse_dataset({"kind": kind, **keys})
    convert(dataset, {}, folder / "out.h5", task=dataset.tasks[0])
    return dataset, load_arrays(folder / "out.h5")


@pytest.mark.parametrize("kind", EXACT)
def test_the_settings_know_the_data(tmp_path, kind):
    dataset, data = loaded(tmp_path, kind)
    assert data["inputs"].shape == dataset.extent
    assert ("held_out" in data) == dataset.has_held_out_rows
    if dataset.class_sizes:
        assert tuple(np.bincount(data["labels"])) == dataset.class_sizes
        names = getattr(datasets, f"load_{kind}")().target_names
        assert data["classes"].tolist() == [*map(str, names)]


def test_diabetes_is_for_regression(tmp_path):
    dataset, data = loaded(tmp_path, "diabetes")
    assert data["targets"][:2].tolist() == [151, 75] and "labels" not in data
    with pytest.raises(QStudyError, match="is for regression"):
        convert(dataset, {}, tmp_path / "out.h5")


@pytest.mark.parametrize(
    ("kind", "features", "cost", "gamma", "correct"),
    [  # the benchmark's best settings of an SVM, and its score in test rows of 60
        ("hidden_manifold", 2, 100, 0.1, 42),
        ("hidden_manifold", 3, 10, 0.1, 35),
        ("hidden_manifold", 6, 10, 0.1, 50),
        ("linearly_separable", 3, 100, 0.1, 59),
        ("two_curves", 2, 100, 1, 54),
        ("two_curves", 3, 100, 1, 55),
    ],
)
def test_an_svm_gets_its_published_score(tmp_path, kind, features, cost, gamma, correct):
    dataset, data = loaded(tmp_path, kind, features=features)
    inputs, labels = data["inputs"], data["labels"]
    assert data["held_out"].tolist() == [False] * 240 + [True] * 60
    model = SVC(C=cost, gamma=gamma).fit(inputs[:240], labels[:240])
    assert (model.predict(inputs[240:]) == labels[240:]).sum() == correct
    assert "the published rows" in dataset.credit


def test_other_settings_are_new_draws(tmp_path):
    dataset, data = loaded(tmp_path, "linearly_separable", features=30, rows=50)
    sums = data["inputs"].sum(axis=1)
    assert (np.abs(sums) > 0.6).all() and (data["labels"] == (sums < 0)).all()
    assert "a new draw" in dataset.credit and data["held_out"].sum() == 10
    draws = [{}, {"series": "difficulty"}, {"seed": 3}, {"degree": 7}]
    assert len({loaded(tmp_path, "two_curves", **own)[1]["inputs"][0, 0] for own in draws}) == 4
    _, data = loaded(tmp_path, "hyperplanes_parity", planes=5)
    assert data["labels"].sum() == 150 and np.linalg.matrix_rank(data["inputs"]) == 3

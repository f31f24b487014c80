"""Regression, and its check on a simulated device."""

import numpy as np
import pytest
from qstudy.config.bundled import Diabetes
from qstudy.core.hdf5 import save_arrays
from qstudy.data.formats.bundled import bundled_arrays
from qstudy.hardware.trained import load_trained
from qstudy.simulator.runner import Simulator
from sklearn.metrics import mean_absolute_error, r2_score
from tasks import IMAGES, gate_list, trained

DIABETES = bundled_arrays(Diabetes(kind="diabetes"))


def test_a_circuit_explains_two_fifths_of_the_variance_in_diabetes():
    runs = trained("circuit", DIABETES, circuit=gate_list("enc_angle", 4, 2), split={"folds": 5})
    for run in runs:
        targets, predicted = (run.record["test"][key] for key in ("target", "prediction"))
        assert targets == DIABETES["targets"][run.test["rows"]].tolist()
        assert run.record["metrics"]["test_r2"] == pytest.approx(r2_score(targets, predicted))
        error = mean_absolute_error(targets, predicted)
        assert run.record["metrics"]["test_mae"] == pytest.approx(error)
    assert np.mean([run.record["metrics"]["test_r2"] for run in runs]) > 0.4


@pytest.mark.parametrize(("kind", "factor"), [("circuit", 1e-25), ("circuit", 1e25), ("svm", 1e9)])
def test_the_targets_units_do_not_matter(kind, factor):
    usual, scaled = (
        trained(kind, DIABETES | {"targets": own * DIABETES["targets"]}, epochs=3).test["scores"]
        for own in (1, factor)
    )
    np.testing.assert_allclose(scaled / factor, usual, rtol=2e-3)


def test_test_targets_reach_nothing_that_is_fitted():
    clean, targets = trained("circuit", DIABETES, epochs=3), DIABETES["targets"].copy()
    targets[clean.test["rows"]] += 1e6
    spoilt = trained("circuit", DIABETES | {"targets": targets}, epochs=3)
    np.testing.assert_array_equal(clean.test["scores"], spoilt.test["scores"])


def test_a_front_end_learns_a_number_from_images():
    ink = {"inputs": IMAGES["inputs"], "targets": IMAGES["inputs"].mean((1, 2, 3))}
    assert trained("no_circuit", ink, epochs=8).record["metrics"]["test_r2"] > 0.7


def test_a_device_is_sent_rows_from_the_whole_range_of_targets(tmp_path):
    run = trained("circuit", DIABETES, epochs=3)
    save_arrays(tmp_path / "model.h5", run.model)
    save_arrays(tmp_path / "test.h5", run.test)
    sample = load_trained(tmp_path, rows_per_class=3)
    edges = np.quantile(run.test["targets"], [0, 0.25, 0.5, 0.75, 1])[:, None]
    by_quarter = sample.targets.reshape(4, 3)
    assert ((edges[:-1] <= by_quarter) & (by_quarter <= edges[1:])).all()
    predicted = sample.scores(Simulator(sample.circuit)(sample.angles, sample.weights))
    expected = run.test["scores"][run.test["rows"].searchsorted(sample.rows)]
    np.testing.assert_allclose(predicted, expected, rtol=1e-4)

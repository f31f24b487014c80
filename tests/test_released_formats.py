"""What version 0.1.0 stored still opens, and its settings still give its numbers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from qstudy.config.loading import validate
from qstudy.config.splits import Features
from qstudy.data.features import extract_features
from qstudy.data.store import load_arrays
from qstudy.records import read_record
from qstudy.report.collecting import collect
from qstudy.report.comparisons import comparison_table
from qstudy.report.results import Results
from qstudy.training.run import train_and_test
from tasks import DIGITS, gate_list, task

OLD = Results(Path(__file__).parent / "formats/study_v1")
RUN = OLD.folder / "runs/qcnn/q2_l1/seed1"


def test_its_records_give_its_tables():
    paths = [
        RUN / "run.json",
        RUN / "entanglement.json",
        OLD.folder / "runs/mlp/q2_l1/seed1/run.json",
    ]
    for name in ("runs", "history", "predictions"):
        pd.testing.assert_frame_equal(collect(name, map(read_record, paths)), getattr(OLD, name))
    differences = comparison_table(OLD.runs, OLD.pairs)["difference"]
    np.testing.assert_allclose(differences, OLD.comparisons["difference"])
    assert OLD.audits[0]["model"] == "qcnn"


def test_its_settings_give_its_features_and_weights():
    study = validate({"studies": {"old": OLD.settings["study"]}}).all_studies["old"]
    parts = extract_features(DIGITS, 2, study.split, Features(**study.features), 1)
    for name, array in load_arrays(OLD.folder / "features/n2_seed1.h5").items():
        assert parts[name] == pytest.approx(array, abs=1e-9)
    own = task(parts=parts, circuit=gate_list("qcnn", 2), precision="float64", **study.training)
    result = train_and_test(own)
    for name, array in load_arrays(RUN / "weights.h5").items():
        np.testing.assert_allclose(result.weights[name], array, atol=1e-5)
    assert result.record["test"] == read_record(RUN / "run.json")["test"]

"""What versions 0.1.0 and 0.2.0 stored still opens, and their settings give their numbers."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qstudy
from qstudy.config.data_forms import Encoder
from qstudy.config.hardware import Hardware
from qstudy.config.splits import Features
from qstudy.core.hdf5 import load_arrays
from qstudy.core.records import read_record
from qstudy.data.encoders.shards import embed_texts
from qstudy.data.features import extract_features
from qstudy.hardware.analysis import analyse
from qstudy.hardware.ledger import Ledger
from qstudy.hardware.trained import load_trained
from qstudy.hardware.workload import split_into_jobs
from qstudy.report.collecting import read_run, section_table
from qstudy.report.results import Results
from qstudy.studies import reporting
from qstudy.studies.config import validate
from qstudy.training.checkpoints import Checkpoints
from qstudy.training.run import train_and_test
from tasks import DIGITS, features, gate_list, task

OLD = Results(Path(__file__).parent / "formats/study_v1")
STORED = OLD.folder.with_name("study_0_2")
RUN = OLD.folder / "runs/qcnn/q2_l1/seed1"


def test_its_records_give_its_tables(tmp_path):
    paths = [
        RUN / "run.json",
        RUN / "entanglement.json",
        OLD.folder / "runs/mlp/q2_l1/seed1/run.json",
    ]
    shutil.copy(OLD.folder / "settings.json", tmp_path)
    reporting.collect_tables(tmp_path, paths)
    reporting.compare_models(tmp_path)
    for name in ("runs", "history", "predictions"):
        old = OLD.table(name)
        pd.testing.assert_frame_equal(Results(tmp_path).table(name)[old.columns], old)
    differences = Results(tmp_path).comparisons["difference"]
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


def test_saved_models_repeat_their_scores():
    for model in ("enc_iqp", "svm"):
        run = STORED / f"trained/runs/{model}/q2_l1/seed1"
        test = load_arrays(run / "test.h5")
        scores = qstudy.load_model(run).scores(DIGITS["inputs"][test["rows"]])
        np.testing.assert_allclose(scores, test["scores"], atol=1e-9)


def test_a_qpu_job_keeps_its_tag_and_its_analysis():
    study = Hardware(**Results(STORED / "device").settings["study"])
    trained = load_trained(STORED / "trained/runs/enc_iqp/q2_l1/seed1", study.rows_per_class)
    (work,) = split_into_jobs(trained, study)
    found = analyse(trained, [f"simulated-{work.key(study)}-1"], Ledger(STORED / "_qpu_jobs"))
    stored = read_record(STORED / "device/runs/enc_iqp/q2_l1/seed1/hardware.json")
    assert found["metrics"] == pytest.approx(stored["metrics"])


def test_a_checkpoint_resumes(tmp_path, caplog):
    caplog.set_level("INFO", "qstudy")
    checkpoints = Checkpoints(shutil.copytree(STORED / "checkpoints", tmp_path / "own"), "key")
    own = task(precision="float64", epochs=4, parts=features(limits={"train": 60}))
    weights = train_and_test(own._replace(checkpoints=checkpoints)).weights
    assert "resuming in epoch 3" in caplog.text
    for name, array in load_arrays(STORED / "unbroken_weights.h5").items():
        np.testing.assert_allclose(weights[name], array, atol=1e-5)


def test_a_shard_is_not_embedded_again(tmp_path, caplog):
    caplog.set_level("INFO", "qstudy")
    embed_texts(["A fine film."], Encoder(), shutil.copytree(STORED / "shards", tmp_path / "own"))
    assert "0 of 1 shards to do" in caplog.text


def test_a_manifold_run_opens():
    run = STORED / "surface/runs/quantum/cloud/seed1"
    table = section_table("embeddings", [read_run(run / "manifold.json")])
    embedding = load_arrays(run / "manifold.h5")["embedding"]
    np.testing.assert_allclose(table.query("model == 'quantum'")[["x", "y"]], embedding, atol=1e-4)

"""What versions 0.1.0 to 0.3.0 stored still opens, and their settings give their numbers."""

import contextlib
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qstudy
from qstudy.config.data_forms import Encoder
from qstudy.config.hardware import Hardware
from qstudy.config.splits import Features, Split
from qstudy.config.validation import read_config
from qstudy.core.hdf5 import load_arrays, save_arrays
from qstudy.core.records import read_record
from qstudy.data.encoders.shards import embed_texts
from qstudy.hardware.analysis import analyse
from qstudy.hardware.ledger import Ledger
from qstudy.hardware.trained import load_trained
from qstudy.hardware.workload import split_into_jobs
from qstudy.report.collecting import read_run, section_table
from qstudy.report.results import Results
from qstudy.studies import reporting
from qstudy.studies.config import validate
from qstudy.studies.paths import RUN_FILES
from qstudy.studies.run_key import RunKey
from qstudy.studies.supervised.training_job import train
from qstudy.training.checkpoints import Checkpoints
from tasks import DIGITS, features_of, results, trained

OLD = Results(Path(__file__).parent / "formats/study_v1")
STORED = OLD.folder.with_name("study_0_2")
RELEASED = OLD.folder.with_name("study_0_3")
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
    study = validate({"studies": {"old": OLD.settings["study"]}}).all_studies["old"].settings
    parts = features_of(DIGITS, 2, study.split, Features(**study.features))
    for name, array in load_arrays(OLD.folder / "features/n2_seed1.h5").items():
        assert parts[name] == pytest.approx(array, abs=1e-9)
    result = trained(
        width=2,
        split=study.split.model_dump(),
        standardise=False,
        protocol={"precision": "float64"},
        **study.training,
    )
    for name, array in load_arrays(RUN / "weights.h5").items():
        np.testing.assert_allclose(result.weights[name], array, atol=1e-5)
    assert result.record["test"] == read_record(RUN / "run.json")["test"]


@pytest.mark.parametrize(
    "run",
    [file.parent for folder in (STORED, RELEASED) for file in sorted(folder.rglob("model.h5"))],
    ids=lambda run: "-".join(run.parts[-6:-2]),
)
def test_a_saved_model_repeats_its_scores(run):
    test, study = load_arrays(run / "test.h5"), run.parts[-5]
    rows = DIGITS["inputs"] if study == "trained" else np.load(RELEASED / "pictures.npz")["x"]
    if study == "table":
        rows = pd.read_csv(RELEASED / "plants.csv").iloc
    scores = qstudy.load_model(run).scores(rows[test["rows"]])
    if "svm" not in run.parts:
        np.testing.assert_allclose(scores, test["scores"], atol=1e-6)
    elif scores.shape[1] == 2:  # it stored votes, and now gives the decision values behind them
        assert np.array_equal(scores.argmax(1), test["scores"].argmax(1))
        assert len(np.unique(scores[:, 1])) == len(scores)
    else:
        np.testing.assert_array_equal(scores.round(), test["scores"])


def stored_job(study, model, folder):
    """The job that made a run of 0.3.0, on the inputs that 0.3.0 cached."""
    config = read_config(RELEASED / "config.yaml")
    config["studies"][study]["training"] |= {"learning_rate": 0.05}
    with contextlib.chdir(RELEASED):
        own = validate(config).all_studies[study]
        run = RunKey(model, 1, 2, 1)
        protocol, dataset = own.protocol(own.model(model), run), own.settings.dataset
    inputs = {"dataset": RELEASED / f"_shared/datasets/{dataset}.h5"}
    inputs["circuit"] = RELEASED / f"_shared/circuits/{own.model(model).circuit}/q2_l1/gates.json"
    if not protocol.model.circuit:
        del inputs["circuit"]
    if not protocol.split:
        data, settings = load_arrays(inputs["dataset"]), Features(**own.features_of(run))
        save_arrays(folder / "features.h5", found := features_of(data, 2, Split(), settings))
        for name, array in load_arrays(RELEASED / "table/features/n2_seed1.h5").items():
            assert found[name] == pytest.approx(array, abs=1e-9)
        inputs["features"] = [folder / "features.h5"]
    return [run], protocol, inputs, {key: [folder / name] for key, name in RUN_FILES.items()}


def check_equal(job, study, model):
    train(*job, "code")
    (found,), stored = results(job[-1]), RELEASED / f"{study}/runs/{model}/q2_l1/seed1"
    np.testing.assert_allclose(
        found.test["scores"], load_arrays(stored / "test.h5")["scores"], atol=1e-5
    )
    for name, column in read_record(stored / "run.json").get("history", {}).items():
        assert found.record["history"][name] == pytest.approx(column, abs=1e-5)


@pytest.mark.parametrize("model", ["mlp", "attention", "no_circuit", "logistic_cos"])
def test_the_settings_of_0_3_give_its_results(model, tmp_path):
    check_equal(stored_job("table", model, tmp_path), "table", model)


@pytest.mark.parametrize(("study", "model"), [("table", "enc_iqp"), ("joint", "qcnn")])
def test_a_checkpoint_of_0_3_resumes(study, model, tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "qstudy")
    checkpoint = shutil.copy(RELEASED / study / "checkpoint.h5", tmp_path)
    monkeypatch.setattr(Checkpoints, "path", lambda *_: Path(checkpoint))
    check_equal(stored_job(study, model, tmp_path), study, model)
    assert "resuming in epoch" in caplog.text


def test_the_records_and_tables_of_0_3_open():
    records = [*RELEASED.glob("*/runs/**/*.json")]
    assert len({path.name for path in records}) == 6
    assert all(read_record(path)["metrics"] for path in records)
    assert len(Results(RELEASED / "table").comparisons) > 20


@pytest.mark.parametrize(("stored", "source"), [(STORED, "trained"), (RELEASED, "table")])
def test_a_qpu_job_keeps_its_tag_and_its_analysis(stored, source):
    study = Hardware(**Results(stored / "device").settings["study"])
    model = load_trained(stored / source / "runs/enc_iqp/q2_l1/seed1", study.rows_per_class)
    (work,) = split_into_jobs(model, study)
    found = analyse(model, [f"simulated-{work.key(study)}-1"], Ledger(stored / "_qpu_jobs"))
    record = read_record(stored / "device/runs/enc_iqp/q2_l1/seed1/hardware.json")
    assert found["metrics"] == pytest.approx(record["metrics"])


def test_a_checkpoint_of_0_2_resumes(tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "qstudy")
    checkpoint = shutil.copy(*STORED.glob("checkpoints/*"), tmp_path)
    monkeypatch.setattr(Checkpoints, "path", lambda *_: Path(checkpoint))
    split = {"limits": {"train": 60, "even_classes": True}}
    weights = trained(protocol={"precision": "float64"}, epochs=4, split=split).weights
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

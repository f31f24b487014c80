"""The band of the EEG, and the control that reads its trials."""

import tarfile

import numpy as np
import pytest
from mne.decoding import CSP
from qstudy.config.datasets import parse_dataset
from qstudy.config.splits import Split
from qstudy.data.formats.eeg import eeg_trials
from qstudy.data.splitting import split_dataset
from qstudy.models.saved import SavedModel
from qstudy.studies.config import validate
from qstudy.studies.run_key import RunKey
from samples import sample_folder
from scipy.signal import welch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from tasks import trained


def test_a_band_keeps_its_frequencies_alone(tmp_path):
    with tarfile.open(next(sample_folder("eeg").iterdir())) as archive:
        archive.extract(name := "S001/S001R04.edf", tmp_path, filter="data")
    powers = []
    for band in (None, [8, 30]):
        dataset = parse_dataset({"kind": "eeg", "rate": 80, "band": band})
        trials = eeg_trials({name: tmp_path / name}, dataset)["inputs"][..., 0]
        hertz, power = welch(trials, 80, nperseg=160)
        powers.append(power.mean((0, 1)))
    kept = powers[1] / powers[0]
    np.testing.assert_allclose(kept[(hertz >= 9) & (hertz <= 29)], 1, atol=0.02)
    assert kept[(hertz <= 5) | (hertz >= 38.5)].max() < 0.01


def test_csp_is_that_of_mne_and_predicts_from_its_file():
    draw, labels = np.random.default_rng(0), np.arange(120) % 2
    sources = draw.normal(size=(120, 8, 60))
    sources[labels == 1, 0] *= 2  # the classes differ in power alone
    trials = (draw.normal(size=(8, 8)) @ sources).astype(np.float32)
    dataset = {"inputs": trials[..., None], "labels": labels, "classes": np.array(["l", "r"])}
    result = trained("csp", dataset)
    assert result.record["metrics"]["test_accuracy"] > 0.9

    split = split_dataset(dataset, Split(), 1, None, None)[0]
    train, test = split["train_rows"], result.test["rows"]
    theirs = make_pipeline(CSP(4), LinearDiscriminantAnalysis())
    theirs.fit(trials[train].astype(float), labels[train])
    expected = theirs.decision_function(trials[test].astype(float))
    np.testing.assert_allclose(result.test["scores"][:, 1], expected, rtol=1e-6)
    np.testing.assert_allclose(SavedModel(result.model).scores(trials[test]), result.test["scores"])


@pytest.mark.parametrize("front_end", ["joint", "pretrained", "none"])
def test_csp_reads_the_trials_whatever_the_front_end(front_end):
    given = {"kind": "classify", "dataset": "eeg", "models": "qcnn", "controls": "csp"}
    study = validate({"studies": {"s": given | {"front_end": front_end}}}).all_studies["s"]
    assert study.train_model(RunKey("csp", 1, 8, 2).folder).inputs.keys() == {"dataset"}

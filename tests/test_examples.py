"""The worked examples, the interface for notebooks, and the Python reference."""

import doctest
import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
import qstudy
from qstudy.commands.python_reference import public_names, reference
from qstudy.config.validation import read_config
from qstudy.errors import QStudyError
from qstudy.studies.config import validate
from workflows import ROOT

PAGE = (ROOT / "docs/examples.md").read_text()


def prepared(name, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / name, tmp_path / name))
    runpy.run_path("make_data.py")
    return read_config("config.yaml")


@pytest.mark.parametrize("name", ["cancer", "regression", "photos"])
def test_the_page_shows_each_example_whole(name, tmp_path, monkeypatch):
    assert validate(prepared(name, tmp_path, monkeypatch)).studies
    assert all(file.read_text() in PAGE for file in [*Path().glob("*.py"), Path("config.yaml")])


def test_a_forecast_and_its_check_on_a_device_from_python(tmp_path, monkeypatch):
    config = prepared("regression", tmp_path, monkeypatch)
    quick = {"seeds": np.arange(1), "controls": ("last_value",), "training": {"epochs": 5}}
    config["studies"]["forecast"] |= quick | {"split": {"folds": 2}, "models": "enc_angle"}
    config["datasets"]["sunspots"]["path"] = Path("sunspots.csv")
    config["studies"]["device"] |= {"study": "forecast", "backend": "fake_manila"}
    config["studies"]["device"] |= {"rows_per_class": 2, "shots": 512}
    Path("config.yaml").write_text("not: read")
    run = qstudy.run
    found = run(config, "forecast", "device", cores=1)
    monkeypatch.setattr(qstudy, "run", lambda file, study: found, raising=False)  # for time
    exec(re.findall(r"```python\n(.*?)```", PAGE, re.S)[-1], names := {})
    assert Path("rmse.svg").is_file()

    changes = np.diff(np.loadtxt("sunspots.csv", delimiter=",", skiprows=1)[:, 1])
    folds = changes[-202:].reshape(2, -1)  # the last two thirds of 305 years
    errors = names["errors"].set_index("model")["mean"]
    assert errors["last_value"] == pytest.approx(np.sqrt((folds**2).mean(1)).mean())

    truth, last, _ = found["forecast"].figure("forecast").axes[0].lines
    series = np.loadtxt("sunspots.csv", delimiter=",", skiprows=1)[:, 1]
    assert truth.get_xdata().tolist() == [*range(len(series) - 202, len(series))]
    np.testing.assert_allclose(
        [truth.get_ydata(), last.get_ydata()], [series[-202:], series[-203:-1]]
    )

    rows = found["device"].predictions.set_index("row")
    tested = found["forecast"].predictions.query("model == 'enc_angle'").set_index("row")
    expected = tested.loc[rows.index, "prediction"]
    np.testing.assert_allclose(rows["simulator_prediction"], expected, atol=1e-2)
    assert len(rows) == 8 and 0 < abs(rows["device_prediction"] - expected).mean() < 15
    assert "had an RMSE of" in found["device"].finding


def test_the_docstrings_that_need_a_study_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for function in (qstudy.run, qstudy.load_results, qstudy.load_model):
        names = {function.__name__: function}
        for example in doctest.DocTestParser().get_examples(function.__doc__):
            exec(example.source, names)
            assert not example.want or f"{eval(example.source, names)!r}\n" == example.want
    assert Path("accuracy.svg").is_file()


def test_a_failure_raises_its_cause(tmp_path):
    config = {"studies": {"own": {"kind": "classify", "dataset": "iris", "models": "svn"}}}
    with pytest.raises(QStudyError, match="unknown study 'onw'; did you mean 'own'"):
        qstudy.run(config, "onw", folder=tmp_path)
    with pytest.raises(QStudyError, match=r"^Error in the configuration.*did you mean 'svm'"):
        qstudy.run(config, folder=tmp_path / "new")
    with pytest.raises(QStudyError, match=r"config\.circuits\.mine: .* got function"):
        qstudy.run(config | {"circuits": {"mine": prepared}}, folder=tmp_path)


def test_the_python_reference_is_current():
    assert (ROOT / "docs/python-reference.md").read_text() == f"{reference()}\n", "run `make docs`"


def test_every_public_name_has_its_arguments_and_an_example():
    for name, own in public_names().items():
        if not name.startswith(("qstudy.errors", "qstudy.models")):
            assert "Args:" in own.__doc__ and ">>> " in own.__doc__, name

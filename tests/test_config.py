import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from qstudy.config.metrics import METRICS
from qstudy.errors import QStudyError
from qstudy.studies.classify.kind import Classify
from qstudy.studies.config import validate
from qstudy.studies.reference import reference_page

ROOT = Path(__file__).parent.parent
STUDY = {"kind": "classify", "dataset": "digits", "models": ["qcnn"]}


def with_study(text):
    return {"studies": {"s": STUDY | yaml.safe_load(text)}}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("seed: 1", "studies.s.seed: unknown key; did you mean 'seeds'?"),
        ("Qubits: 4", "studies.s.Qubits: unknown key; did you mean 'qubits'?"),
        ("training: {epoch: 3}", "studies.s.training.epoch: unknown key; did you mean 'epochs'?"),
        ("kind: clasify", "studies.s.kind: unknown value 'clasify'; did you mean 'classify'?"),
        ("kind: ", "studies.s.kind: it has no value; choose from classify"),
        ("models: [qcn]", "studies.s.models: unknown model 'qcn'; did you mean 'qcnn'?"),
        ("dataset: cifar", "studies.s.dataset: unknown data set 'cifar'; did you mean 'cifar10'?"),
        ("training: {epochs: [3, 0]}", "studies.s.training.epochs: expected a number greater"),
        ("training: {epochs: []}", "studies.s.training.epochs: expected at least one entry"),
        ("features: {max_angle: [1, 2]}", "studies.s.features.max_angle: expected one value"),
        ("overrides: {qcn: {epochs: 1}}", "studies.s.overrides.qcn: not in models; did you mean"),
        ("overrides: {qcnn: {epochs: [1, 2]}}", "would try 6 settings and the others 3"),
        ("controls: [frozn]", "studies.s.controls: unknown value 'frozn'; did you mean 'frozen'?"),
        ("front_end: joint", "studies.s.front_end: a CNN needs images, and digits has none"),
        ("{dataset: mnist, models: svm}", "studies.s.models: svm needs fixed features"),
        ("{dataset: mnist, controls: csp}", "studies.s.controls: csp reads trials of EEG"),
        ("models: csp", "studies.s.models: csp reads trials of EEG, and digits is not"),
        ("{dataset: mnist, models: cnn}", "needs front_end: pretrained"),
        ("{dataset: mnist, split: {test: 0.1}}", "split.test: the official held-out rows fill"),
        ("split: {held_out: both}", "studies.s.split.held_out: digits has no official"),
        ("{dataset: cifar10, split: {classes: [Cat, dogs]}}", "did you mean 'dog'?"),
        ("{dataset: cifar10, split: {classes: [cat, 3]}}", "'cat' is listed twice"),
        ("simulator: lightning", "did you mean 'lightning.qubit'?"),
        ("layers: [1, 4]", "studies.s.layers: qcnn halves its wires in each layer, so 8 qubits"),
        ("qubits: 1", "studies.s.qubits: qcnn needs at least 2 qubits"),
        ("qubits: 4000", "studies.s.qubits: expected a number less than or equal to 1000"),
        ("{qubits: 40, models: strongly_entangling}", "40 wires, whose state would take 16 TiB"),
        ("qubits: true", "studies.s.qubits: expected a valid integer, got True"),
        ("seeds: [1, 2, 1]", "studies.s.seeds: 1 is listed twice"),
        ("seeds: []", "studies.s.seeds: expected at least one entry"),
        ("split: {test: 0.9}", "studies.s.split: validation and test must add up to less than 1"),
        ("split: {test: 0.001}", "studies.s.split: test gets 2 rows, fewer than the 10 classes"),
        ("training: {learning_rate: .nan}", "studies.s.training.learning_rate: expected a"),
        ("training: fast", "studies.s.training: expected keys with values, got 'fast'"),
        (
            f"{{seeds: {[*range(9000)]}, qubits: [4, 5, 6]}}",
            "189,000 runs; the limit is 20,000",
        ),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_study_gets_one_line(setting, message):
    with pytest.raises(QStudyError, match=re.escape(message)) as caught:
        validate(with_study(setting))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("circuit", "message"),
    [
        ("c: {builtin: QCNN}", "circuits.c.builtin: unknown value 'QCNN'; did you mean 'qcnn'?"),
        (
            "c: {builtin: qcnn, poolin: no}",
            "circuits.c.poolin: unknown key; did you mean 'pooling'?",
        ),
        ("c: {bultin: qcnn}", "circuits.c: expected 'builtin' or 'file' as a key, got {'bultin'"),
        ("c: {builtin: qcnn, distance: 3}", "circuits.c.distance: unknown key"),
        ("c: {file: mien.py}", "circuits.c.file: no file 'mien.py'; did you mean 'mine.py'?"),
        ("c: {file: mine.py, function: biuld}", "defines no 'biuld'; did you mean 'build'?"),
        ("c: {file: broken.py}", "circuits.c.file: broken.py, line 2: "),
        ("c: {}", "circuits.c: expected 'builtin' or 'file'"),
        ("c: qcnn", "circuits.c: expected 'builtin' or 'file'"),
        ("qcnn: {file: mine.py, inputs: 65}", "takes 65 features, but the data give at most 64"),
        ("../c: {builtin: qcnn}", "circuits.../c: expected a name"),
        ("Qcnn: {builtin: qcnn}", "shares a folder with 'qcnn'"),
    ],
)
def test_a_bad_circuit_gets_one_line(circuit, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def build(qubits, layers): ...")
    Path("broken.py").write_text("\ndef build(:")
    with pytest.raises(QStudyError, match=re.escape(message)):
        validate({"circuits": yaml.safe_load(circuit), "studies": {"s": STUDY}})


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("circuits: [linear]", "studies.s.circuits: unknown circuit 'linear'"),
        ("skip: [fischer]", "studies.s.skip: unknown value 'fischer'; did you mean 'fisher'?"),
        (f"skip: {list(METRICS)}", "studies.s.skip: every metric is skipped"),
        ("input_range: [1, -1]", "studies.s.input_range: expected [low, high]"),
        ("input_range: [1]", "studies.s.input_range: expected [low, high]"),
        ("input_range: 1", "studies.s.input_range: expected [low, high]"),
        ("qubits: 22", "studies.s.qubits: metrics of the state take at most 20 qubits, got 22"),
        ("dataset: digits", "studies.s.dataset: unknown key"),
    ],
)
def test_a_bad_grid_gets_one_line(setting, message):
    study = {"kind": "metrics", "circuits": "qcnn"} | yaml.safe_load(setting)
    with pytest.raises(QStudyError, match=re.escape(message)):
        validate({"studies": {"s": study}})


def test_settings_as_people_type_them():
    given = with_study("{models: mlp, seeds: 7, split: , training: {learning_rate: 1e-3}}")
    study = validate({"circuits": None, **given}).studies["s"]
    assert (study.models, study.seeds, study.training["learning_rate"]) == (["mlp"], [7], 0.001)


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("coco: {source: 'https://me:secret@host/x'}", "coco.source: expected an address with no"),
        ("coco: {source: 'ftp://host'}", "expected a folder, or an address"),
        ("coco: {checksums: {val2017.zip: abc}}", "expected the 64 digits"),
        (f"coco: {{checksums: {{val.zip: {'a' * 64}}}}}", "did you mean 'val2017.zip'?"),
        ("eeg: {band: [30, 8]}", "datasets.eeg.band: expected the lower frequency first"),
        ("eeg: {band: [8, 30], rate: 16}", "datasets.eeg.band: 30 Hz needs a `rate` above 60"),
        ("eeg: {subjects: 999999999999}", "datasets.eeg.subjects: expected a number less than"),
        ("mine: {source: here}", "datasets.mine: expected 'kind' as a key"),
    ],
)
def test_a_bad_data_set_gets_one_line(dataset, message):
    with pytest.raises(QStudyError, match=re.escape(message)) as caught:
        validate({"datasets": yaml.safe_load(dataset), "studies": {"s": STUDY}})
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("setting", "controls"),
    [
        ("{}", "qcnn.no_entanglement qcnn.frozen no_circuit logistic svm all_columns"),
        ("dataset: mnist", "qcnn.no_entanglement qcnn.frozen no_circuit all_columns"),
        ("{controls: [no_circuit, svm], overrides: {qcnn: {epochs: 1}}}", "qcnn.no_circuit svm"),
        ("{controls: no_circuit, overrides: {qcnn: {circuit_start: zero}}}", "no_circuit"),
        ("{controls: svm, models: [qcnn, svm]}", "svm"),
        ("{controls: svm, models: [qcnn, svm], overrides: {svm: {epochs: 1}}}", "svm"),
        ("controls: []", ""),
    ],
)
def test_circuits_share_a_control_only_if_it_is_the_same_model(setting, controls):
    assert validate(with_study(setting)).all_studies["s"].lineup.controls == {
        "qcnn": controls.split()
    }


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (
            "{kind: hardware, study: t}",
            "studies.h.study: no classify or regress study 't'; choose from s",
        ),
        ("{kind: hardware, study: s, seeds: 9}", "h.seeds: s trains no circuit for 9; it has 1, 2"),
        ("{kind: hardware, study: s, spend: 'no'}", "studies.h.spend: expected a valid boolean"),
        ("{kind: hardware, study: s, backend: fake_fes}", "did you mean 'fake_fez'?"),
        ("{kind: hardware, study: s, token: abc}", "studies.h.token: unknown key"),
        ("{kind: overview, studies: s, trainability: s}", "no trainability study 's'"),
    ],
)
def test_a_study_that_builds_on_another(study, message):
    with pytest.raises(QStudyError, match=re.escape(message)):
        validate({"studies": {"s": STUDY, "h": yaml.safe_load(study)}})


def test_a_misspelt_device_is_refused_with_its_key():
    with pytest.raises(QStudyError, match=r"conditions\.c\.device: .*did you mean 'fake_torino'"):
        validate({"conditions": {"c": {"device": "fake_turino"}}, "studies": {"s": STUDY}})


def test_a_users_names_come_before_built_in_ones():
    circuits = {name: {"builtin": "qcnn"} for name in ("svm", "Quantum")}
    study = with_study("{models: [svm, Quantum], controls: svm}")
    lineup = validate({"circuits": circuits, **study}).all_studies["s"].lineup
    assert (lineup.models["svm"].kind, lineup.controls["svm"]) == ("circuit", ["svm.svm"])


ANY_YAML = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 99) | st.floats() | st.text("ab.1", max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["test", "file", "builtin", 1]), inner)
    ),
    max_leaves=4,
)


@given(st.sampled_from([*Classify.model_fields, None]), ANY_YAML)
def test_any_value_is_accepted_or_gets_a_message(key, value):
    given = {"studies": {"s": STUDY | {key: value}}} if key else {"circuits": {"c": value}}
    try:
        assert validate(given).all_studies["s"].runs
    except QStudyError as error:
        assert str(error).startswith("Error in the configuration, at ")


def test_importing_the_configuration_loads_no_heavy_library():
    code = "import sys, qstudy.launch.steps; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "torch", "pennylane", "numba", "pandas"} & set(loaded)


def test_the_reference_page_is_current():
    assert (ROOT / "docs/configuration.md").read_text() == reference_page(), "run `make docs`"

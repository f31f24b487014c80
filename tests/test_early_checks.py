"""Faults that show only in the data or in a traced circuit stop a study before it trains."""

import re
from pathlib import Path

import pytest
import yaml
from in_process import run_step
from qstudy.errors import QStudyError
from qstudy.studies.config import validate
from qstudy.studies.plan import Plan
from workflows import ROOT, snakemake

STUDY = {"kind": "classify", "dataset": "iris", "models": "mine", "qubits": 2, "layers": 1}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(sections, **study):
    plan = Plan(validate(yaml.safe_load(sections) | {"studies": {"s": STUDY | study}}))
    own = plan.studies["s"]
    for name in own.dataset_names:
        data = plan.load_dataset(name, ".targets" if own.task == "regression" else "")
        run_step(data, {"dataset": data.output})
    step = own.check_models()
    for file in step.inputs["circuits"]:
        name, *size, kind = re.search(r"(\w+)/q(\d+)_l(\d+)/(\w+)", file).groups()
        key = "grid" if kind == "grid" else "circuit"
        run_step(getattr(plan, f"trace_{key}")(name, *size), {key: file})
    assert all(own.train_model(run.folder).after in ((), [step.output]) for run in own.runs)
    run_step(step, {})


def circuit(keys):
    return f"circuits: {{mine: {{builtin: hardware_efficient, {keys}}}}}"


@pytest.mark.parametrize(
    ("keys", "study", "message"),
    [
        ("start: {wieghts: zero}", {}, "circuits.mine: start: the circuit has no weight 'wieghts'"),
        ("head: none", {}, "mine on iris: head: none needs a measurement for each of the 3"),
        ("head: bias", {"qubits": [3, 4]}, "3 classes, and the circuit has 4 outputs; measure"),
        ("head: none", {"kind": "regress", "dataset": "diabetes"}, "needs one measurement, and"),
        ("head: none, settings: {readout: [z, xyz]}", {"qubits": 3}, "the circuit has 9 outputs"),
        ("head: attention, readout: first_z", {}, "a measurement for each of the 2 inputs, got 1"),
        ("head: weighted_fidelity", {}, "is for two classes, and there are 3"),
    ],
)
def test_a_circuit_that_does_not_fit_gets_one_line(keys, study, message):
    with pytest.raises(QStudyError, match=re.escape(message)) as caught:
        check(circuit(keys), **study)
    assert "\n" not in str(caught.value)


def test_the_classes_that_count_are_those_that_the_study_keeps():
    check(circuit("head: none"), qubits=3)
    check(circuit("head: none"), split={"classes": [0, 2]})
    with pytest.raises(QStudyError, match="one or two measurements for two classes"):
        check(circuit("head: none"), qubits=3, split={"classes": [0, 2]})


def test_a_kernel_past_its_rows_is_refused_unless_they_are_limited():
    rows = "".join(f"{row},{row % 7},{row % 2}\n" for row in range(26_000))
    Path("rows.csv").write_text(f"a,b,y\n{rows}")
    sections = """
    datasets: {rows: {kind: table, path: rows.csv, label: y, columns: [a, b]}}
    models: {mine: {kernel: fidelity, circuit: iqp}}
    """
    with pytest.raises(QStudyError, match="mine on rows: a Gram matrix of 20,800 x 20,800 rows"):
        check(sections, dataset="rows")
    with pytest.raises(QStudyError, match="20,400 x 20,400"):
        check(sections, dataset="rows", split={"limits": {"train": [100, 16_500]}})
    check(sections, dataset="rows", split={"limits": {"train": 16_000}})


def test_a_study_with_nothing_to_check_waits_for_nothing():
    study = validate({"studies": {"s": STUDY | {"models": "qcnn"}}}).all_studies["s"]
    assert not study.train_model(study.runs[0].folder).after


def test_nothing_trains_before_the_check_has_passed(tmp_path):
    """With --keep-going, the baseline would train although the check fails."""
    config = {
        "datasets": {"many": {"kind": "linearly_separable", "features": 2, "rows": 26_000}},
        "models": {"mine": {"kernel": "fidelity", "circuit": "iqp"}},
        "studies": {"s": STUDY | {"dataset": "many", "models": ["logistic", "mine"]}},
    }
    Path("config.yaml").write_text(yaml.safe_dump(config))
    targets = "results/_shared/checks/s.done", "results/s/runs/logistic/q2_l1/seed1/run.json"
    output = snakemake(tmp_path, *targets, "-s", ROOT / "Snakefile", "-k", succeeds=False)
    assert "Error: mine on many: a Gram matrix of 20,800 x 20,800 rows" in output
    assert Path("results/s/features/n2_seed1.h5").exists() and not Path("results/s/runs").exists()


@pytest.mark.parametrize(
    ("dataset", "advice"),
    [
        ("rows", "write the number of its feature columns, as in `qubits: 4`, and add `features"),
        ("mnist", "write how many features to reduce it to"),
    ],
)
def test_qubits_columns_says_what_to_write_where_it_cannot_work(dataset, advice):
    Path("rows.csv").touch()
    datasets = {"rows": {"kind": "table", "path": "rows.csv", "label": "y"}}
    study = STUDY | {"dataset": dataset, "models": "qcnn", "qubits": "columns"}
    with pytest.raises(QStudyError, match=f"studies.s.qubits: .*{advice}"):
        validate({"datasets": datasets, "studies": {"s": study}})

"""Which jobs run after each kind of change. All cases start from one finished project."""

import json
import os
import shutil
from contextlib import contextmanager

import h5py
import pytest
import qstudy
from sklearn.datasets import load_iris
from workflows import copy_project, edit, planned, snakemake

CONFIG = """
datasets:
  flowers: {kind: table, path: "flowers{1}.csv", label: target}
circuits:
  mine: {file: mine/circuit.py}
studies:
  trial:
    kind: classify
    dataset: flowers
    models: [qcnn, enc_angle, mine, logistic, linear]
    controls: []
    qubits: 2
    layers: 1
    seeds: [1]
    training: {epochs: 1}
  grid: {kind: metrics, circuits: [qcnn], qubits: 2, layers: 1, seeds: 5, pairs: 100}
"""
CIRCUIT = """
import pennylane as qml
from .gates import encode

def build(qubits, layers):
    def circuit(inputs, weights):
        encode(inputs)
        qml.BasicEntanglerLayers(weights, range(qubits))
        return [qml.expval(qml.Z(wire)) for wire in range(qubits)]
    return circuit, {"weights": (layers, qubits)}
"""
GATES = 'import pennylane as qml\n\ndef encode(x):\n    qml.AngleEmbedding(x, range(2), "Y")\n'
SUMMARIES = {
    *("write_settings", "audit_circuits", "compare_models", "compare_predictions"),
    *("collect_classify_tables", "collect_metrics_tables"),
    *("plot_figure", "write_table", "write_report", "quickstart"),
}
CODE = "\nEDITED = True\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = copy_project(tmp_path_factory.mktemp("reruns"))
    (folder / "config.yaml").write_text(CONFIG)
    load_iris(as_frame=True).frame.to_csv(folder / "flowers{1}.csv", index=False)
    (folder / "mine").mkdir()
    (folder / "mine/circuit.py").write_text(CIRCUIT)
    (folder / "mine/gates.py").write_text(GATES)
    snakemake(folder)
    return folder


@contextmanager
def edited(path, old, new):
    """The edited file is dated long before the results."""
    shutil.copy2(path, original := path.with_suffix(".original"))
    edit(path, old, new) if old else path.write_text(path.read_text() + new)
    os.utime(path, (1e9, 1e9))
    try:
        yield
    finally:
        original.replace(path)


def work(jobs):
    return {rule: count for rule, count in jobs.items() if rule not in SUMMARIES}


ONE_CIRCUIT = {"trace_circuit": 1, "draw_circuit": 1, "train_model": 1, "measure_trained": 1}
ONE_SEED = {"extract_features": 1, "train_model": 5, "measure_trained": 3}
CHANGES = [
    ("config.yaml", "linear]", "linear, enc_iqp]", ONE_CIRCUIT),
    ("config.yaml", "epochs: 1", "epochs: 2", {"train_model": 4, "measure_trained": 3}),
    ("flowers{1}.csv", "5.1,", "5.2,", {"load_dataset": 1, **ONE_SEED}),
    ("mine/gates.py", '"Y"', '"X"', ONE_CIRCUIT),
    ("lib/qstudy/circuits/builtin/encodings.py", "", CODE, ONE_CIRCUIT),
    ("lib/qstudy/models/estimators/logistic.py", "", CODE, {"train_model": 1}),
    ("lib/qstudy/metrics/fisher.py", "", CODE, {"measure_trained": 3, "measure_circuit": 1}),
]


@pytest.mark.xdist_group("reruns")
class TestAFinishedProject:
    @pytest.mark.parametrize(("file", "old", "new", "expected"), CHANGES)
    def test_a_change_runs_what_depends_on_it(self, project, file, old, new, expected):
        with edited(project / file, old, new):
            jobs = planned(project)
        assert work(jobs) == expected
        assert jobs["write_report"] == (2 if "measure_circuit" in expected else 1)

    def test_a_new_study_shares_what_there_is(self, project):
        study = "  new: {kind: metrics, circuits: [mine], qubits: 2, layers: 1}\n"
        with edited(project / "config.yaml", "", study):
            jobs = planned(project)
        assert (work(jobs), jobs["write_report"]) == ({"measure_circuit": 3}, 1)

    def test_an_edit_to_a_report_retrains_nothing(self, project):
        with edited(project / "lib/qstudy/studies/metrics/report/plotting.py", "", CODE):
            jobs = planned(project)
        assert not work(jobs) and jobs["plot_figure"]

    def test_a_new_matplotlibrc_draws_everything_again(self, project):
        (project / "matplotlibrc").write_text("font.size: 11")
        jobs = planned(project)
        (project / "matplotlibrc").unlink()
        assert work(jobs) == {"draw_circuit": 3} and not jobs["write_table"]
        assert jobs["plot_figure"] == len([*project.glob("results/*/figures/*.pdf")])

    def test_the_simulator_is_not_behind_the_baselines(self, project):
        with edited(project / "lib/qstudy/simulator/blocks.py", "", CODE):
            assert planned(project)["train_model"] == 3

    def test_dates_comments_and_code_that_no_job_runs_change_nothing(self, project):
        library = project / "lib/qstudy"
        for path in [*project.glob("*.csv"), *project.glob("[rw]*/*.[ps]*"), library / "errors.py"]:
            if "results" not in path.parts:
                path.touch()
        with (
            edited(library / "core/limits.py", "", "# A comment\n"),
            edited(library / "training/loop.py", "The one training loop", "The loop"),
            edited(library / "data/formats/eeg.py", "", CODE),
            edited(library / "manifold/waves.py", "", CODE),
            edited(library / "circuits/builtin/strongly_entangling.py", "", CODE),
        ):
            assert planned(project) == {}

    def test_a_copy_without_snakemakes_records_knows_what_made_it(self, project, tmp_path):
        copy = shutil.copytree(project, tmp_path / "copy", ignore=lambda *_: [".snakemake"])
        assert planned(copy) == {}
        first = {path: path.stat().st_mtime_ns for path in copy.glob("results/trial/runs/**/*.*")}
        edit(copy / "config.yaml", "[1]", "[1, 2]")
        assert work(planned(copy)) == ONE_SEED
        snakemake(copy)
        assert first == {path: path.stat().st_mtime_ns for path in first}

        shutil.rmtree(copy / ".snakemake")
        edit(copy / "mine/gates.py", "range(2)", "rnage(2)")
        output = snakemake(copy, succeeds=False)
        assert "mine/gates.py, line 4: NameError" in output and len(output.splitlines()) <= 8
        assert "trial/report.html" not in output and "Not finished: trial" in output
        assert "trial/report.html" not in (copy / "results/index.html").read_text()

    def test_one_file_builds_only_what_it_needs(self, project):
        jobs = planned(project, "results/trial/runs/mlp/q3_l1/seed9/run.json")
        assert jobs == {"extract_features": 1, "train_model": 1}

    def test_results_say_what_made_them(self, project):
        record = json.loads((project / "results/trial/runs/qcnn/q2_l1/seed1/run.json").read_text())
        made = record["provenance"]
        assert made["settings"]["job"]["model"]["training"]["batch_size"] == 32
        assert made["qstudy"] == qstudy.__version__ and len(made["code"]) == 16
        assert made["versions"]["h5py"] == h5py.__version__ and "torch" in made["versions"]
        with h5py.File(project / "results/trial/features/n2_seed1.h5") as file:
            made = json.loads(file.attrs["provenance"])
        assert made["settings"]["features"]["scaling"] == "minmax"
        assert "torch" not in made["versions"]  # whatever its worker ran before

    def test_snakemakes_report_has_captions(self, project):
        snakemake(project, "--report", "report.html")
        page = (project / "report.html").read_text()
        assert "Controls are grey" in page and "learning_curves" in page

"""Which jobs run after each kind of change. All cases start from one finished project."""

import json
import shutil
from contextlib import contextmanager

import h5py
import pytest
import qstudy
from workflows import copy_project, edit, planned, snakemake

CONFIG = """
circuits:
  mine: {file: examples/reuploading.py}
studies:
  trial:
    kind: classify
    dataset: digits
    models: [qcnn, enc_angle, mine, logistic, linear]
    controls: []
    qubits: 2
    layers: 1
    seeds: [1]
    training: {epochs: 1}
  grid: {kind: metrics, circuits: [qcnn], qubits: 2, layers: 1, seeds: 5, pairs: 100}
"""
SUMMARIES = {
    *("write_settings", "audit_circuits", "compare_models", "compare_predictions"),
    *("collect_classify_tables", "collect_metrics_tables"),
    *("plot_figure", "write_table", "write_report", "quickstart"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = copy_project(tmp_path_factory.mktemp("reruns"))
    (folder / "config.yaml").write_text(CONFIG)
    snakemake(folder)
    return folder


@contextmanager
def edited(path, old, new):
    shutil.copy2(path, original := path.with_suffix(".original"))
    edit(path, old, new) if old else path.write_text(path.read_text() + new)
    try:
        yield
    finally:
        original.replace(path)


def work(jobs):
    return {rule: count for rule, count in jobs.items() if rule not in SUMMARIES}


ONE_CIRCUIT = {"trace_circuit": 1, "draw_circuit": 1, "train_model": 1, "measure_trained": 1}
CHANGES = [
    (
        "config.yaml",
        "[1]",
        "[1, 2]",
        {"extract_features": 1, "train_model": 5, "measure_trained": 3},
    ),
    ("config.yaml", "linear]", "linear, mlp]", {"train_model": 1}),
    ("config.yaml", "linear]", "linear, enc_iqp]", ONE_CIRCUIT),
    ("config.yaml", "epochs: 1", "epochs: 2", {"train_model": 4, "measure_trained": 3}),
    ("examples/reuploading.py", '"Y"', '"X"', ONE_CIRCUIT),
    ("lib/qstudy/circuits/builtin/encodings.py", "", "#", ONE_CIRCUIT),
    ("lib/qstudy/training/fitted.py", "", "#", {"train_model": 1}),
    ("lib/qstudy/metrics/fisher.py", "", "#", {"measure_trained": 3, "measure_circuit": 1}),
]


@pytest.mark.xdist_group("reruns")
class TestAFinishedProject:
    @pytest.mark.parametrize(("file", "old", "new", "expected"), CHANGES)
    def test_a_change_runs_what_depends_on_it(self, project, file, old, new, expected):
        with edited(project / file, old, new):
            jobs = planned(project)
        assert work(jobs) == expected
        assert jobs["write_report"] == 1 + ("measure_circuit" in expected)

    def test_a_new_study_shares_what_there_is(self, project):
        study = "  new: {kind: metrics, circuits: [mine], qubits: 2, layers: 1}\n"
        with edited(project / "config.yaml", "", study):
            jobs = planned(project)
        assert (work(jobs), jobs["write_report"]) == ({"measure_circuit": 3}, 1)

    def test_an_edit_to_a_plot_trains_nothing(self, project):
        plots = project / "lib/qstudy/studies/supervised/report/plotting.py"
        with edited(plots, "Epoch", "Pass"):
            jobs = planned(project)
        assert "plot_figure" in jobs
        assert not work(jobs)

    def test_the_simulator_is_not_behind_the_baselines(self, project):
        with edited(project / "lib/qstudy/simulator/blocks.py", "", "#"):
            assert planned(project)["train_model"] == 3

    def test_code_that_no_job_runs_changes_nothing(self, project):
        library = project / "lib/qstudy"
        (library / "training/loop.py").touch()
        with (
            edited(library / "data/formats/eeg.py", "", "#"),
            edited(library / "manifold/waves.py", "", "#"),
            edited(library / "circuits/builtin/strongly_entangling.py", "", "#"),
        ):
            assert planned(project) == {}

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
            settings = json.loads(file.attrs["provenance"])["settings"]
        assert settings["features"]["scaling"] == "minmax"

    def test_snakemakes_report_has_captions(self, project):
        snakemake(project, "--report", "report.html")
        page = (project / "report.html").read_text()
        assert "Controls are grey" in page and "learning_curves" in page

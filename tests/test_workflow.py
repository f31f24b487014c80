"""Whole workflows, run as a user runs them, in a copy of the project."""

import json
import re
import shutil

import pandas as pd
import pytest
import yaml
from pages import compile_tables, open_in_browser
from qstudy.manifold.shapes import sphere
from qstudy.studies.results import load_results
from workflows import ROOT, copy_project, edit, planned, snakemake


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("http_proxy", "https_proxy"):  # nothing here may reach another machine
        monkeypatch.setenv(name, "http://127.0.0.1:1")
    return copy_project(tmp_path / "my study")


def check_the_grid(study):
    keys = ["model", "seed", "qubits", "layers", "metric"]
    runs = pd.read_csv(study / "runs.csv", index_col=keys).sort_index()
    assert runs.notna().all(axis=None)
    draws = pd.read_parquet(study / "draws.parquet").groupby(keys)["value"]
    run = "qcnn_conv", 2025, 6, 2, "concentratable"
    assert [*runs.loc[run]] == pytest.approx([draws.mean()[run], draws.sem()[run]])
    page = (study / "report.html").read_text()
    plain, dilated = "QCNN without pooling", "Dilated QCNN without pooling"
    assert f"Meyer-Wallach: {plain} led {dilated} at 2 of 2 sizes" in page
    assert f"{dilated} is 2 separate circuits" in page
    assert len([*study.glob("figures/*.pdf")]) == 5


def check_the_rehearsal(study):
    rows = pd.read_csv(study / "predictions.csv")
    trained = pd.read_csv(study.with_name("encodings") / "predictions.csv")
    both = rows.merge(trained, on=["model", "seed", "row", "label"])
    assert both["label"].tolist() == sorted([*range(10)] * 10) * 2
    assert both["simulator_prediction"].equals(both["prediction"])
    agrees = both["device_prediction"] == both["prediction"]
    assert agrees.equals(both["device_margin"] > 0) and agrees.mean() > 0.7
    fits = pd.read_csv(study / "fits.csv").query("output == 'all'")
    assert fits["slope"].between(0.85, 0.995).all()
    assert "Nothing ran on quantum hardware" in (study / "report.html").read_text()
    assert (study / "runs/enc_iqp/q8_l1/seed1/circuit.qasm").read_text().startswith("OPENQASM 3")


def test_the_quickstart(project):
    # With fewer models, for time.
    edit(project / "config.yaml", "linear, mlp]", "mlp]\n    controls: svm")
    edit(project / "config.yaml", "enc_dense, enc_iqp, enc_reupload]", "enc_iqp]")
    output = snakemake(project, cores="all")
    study = project / "results/digits"
    assert f"Report: {study / 'report.html'}" in output
    assert f"digits: {load_results(study).finding}" in output
    assert len(output.splitlines()) <= 60
    again = snakemake(project)
    assert "Nothing to be done" in again and f"Report: {study / 'report.html'}" in again

    runs = pd.read_csv(study / "runs.csv")
    assert [*runs.columns] == [
        "model",
        "seed",
        "qubits",
        "layers",
        "metric",
        "value",
        "standard_error",
    ]
    accuracy = runs.query("metric == 'test_accuracy'").pivot(
        index="seed", columns="model", values="value"
    )
    assert accuracy.shape == (3, 4)
    assert (accuracy[["qcnn", "dilated_qcnn"]].mean() >= 0.9).all()
    predictions = pd.read_csv(study / "predictions.csv").eval("right = label == prediction")
    recounted = predictions.pivot_table("right", "seed", "model")
    pd.testing.assert_frame_equal(recounted, accuracy)

    page = (study / "report.html").read_text()
    assert f"QCNN ({100 * accuracy['qcnn'].mean():.1f} %)" in page
    assert re.findall(r'src="(.{15})', page) == ["data:image/png;"] * 6
    assert json.loads((study / "settings.json").read_text())["study"]["simulator"] == "qstudy"

    entanglement = runs.query("model == 'qcnn' and seed == 2024").set_index("metric")["value"]
    assert 0 < entanglement["meyer_wallach"] != entanglement["meyer_wallach_start"] > 0
    assert "no gate joins some of the wires in dilated_conv (2 separate circuits)." in output
    check_the_grid(project / "results/small_grid")
    roll = pd.read_csv(project / "results/small_manifold/runs.csv", index_col=["model", "metric"])
    assert roll.loc[("quantum", "distance_error"), "value"] < 0.005
    check_the_rehearsal(project / "results/rehearsal")
    scan = pd.read_csv(project / "results/small_scan/runs.csv", index_col="metric")["value"]
    assert [*scan["gradient_variance"]] == pytest.approx([9.757, 9.757], rel=0.1)

    edit(project / "config.yaml", "rows_per_class: 10", "rows_per_class: 10\n    backend: ibm_none")
    refusal = snakemake(project, "results/rehearsal/submitted.json", succeeds=False)
    assert "about 291 QPU seconds on ibm_none. To allow that, set spend: true" in refusal
    assert len([*project.glob("results/_qpu_jobs/*.result.h5")]) == 2
    edit(project / "config.yaml", "\n    backend: ibm_none", "")
    compile_tables(project.glob("results/*/tables/*.tex"), project)
    index, *_ = open_in_browser(
        project / "results/index.html", *project.glob("results/*/report.html")
    )
    studies = yaml.safe_load((project / "config.yaml").read_text())["studies"]
    reports = [*project.glob("results/*/report.html")]
    assert index.count("No report yet") == len(studies) - len(reports) > 0


def test_a_users_circuit(project):
    config = yaml.safe_load((project / "examples/own_circuit.yaml").read_text())
    config["studies"]["own_circuit"] |= {
        "models": ["mine", "linear"],
        "seeds": 1,
        "training": {"epochs": 3},
        "features": {"whiten": [False, True], "scaling": "sigmoid"},
        "controls": [],
    }
    (project / "config.yaml").write_text(yaml.safe_dump(config))
    snakemake(project, "own_circuit")
    assert (
        "the randomness of training is not covered"
        in (project / "results/own_circuit/report.html").read_text()
    )
    changes = pd.read_csv(project / "results/own_circuit/changes.csv")
    assert changes["model"].tolist() == ["mine", "linear"]
    assert (changes["difference"] != 0).any()

    edit(project / "examples/cancer/reuploading.py", "scales[layer]", "scale[layer]")
    assert planned(project)["train_model"] == 2
    output = snakemake(project, succeeds=False)
    assert (
        "examples/cancer/reuploading.py, line 14: NameError: name 'scale' is not defined" in output
    )
    assert "Traceback" not in output


def test_a_users_cloud_beside_its_peers(project):
    cloud = sphere(150)
    table = pd.DataFrame(cloud.points, columns=[*"xyz"]).assign(Side=["=1+1", "<b>$"] * 75)
    table.loc[3, "x"], table.loc[9] = None, table.loc[7]
    table.to_csv(project / "my cloud.csv", sep=";", decimal=",", index=False)
    study = {"kind": "manifold", "dataset": ["mine", "known"], "paths": [[0, 9]]}
    study |= {
        "methods": ["published", "diffusion", "heat"],
        "published": {"H_test": True, "nColl": 9},
    }
    datasets = {"mine": {"kind": "points", "path": "my cloud.csv", "label": "side"}}
    datasets["known"] = {"kind": "sphere", "points": 300}
    config = {"datasets": datasets, "studies": {"surface": study}}
    (project / "config.yaml").write_text(yaml.safe_dump(config))
    snakemake(project)
    folder = project / "results/surface"
    rows = pd.read_csv(folder / "embeddings.csv").query("dataset == 'mine' and model != 'heat'")
    assert rows.loc[rows["x"].isna(), "row"].tolist() == [3, 3, 3]  # with the control, Dijkstra
    assert set(rows["name"]) == {"'=1+1", "<b>$"}
    assert "have no result: 3." in (folder / "report.html").read_text()
    errors = pd.read_csv(folder / "runs.csv").query("metric == 'distance_error'")
    assert errors.set_index("model")["value"]["heat"] < 0.1
    assert len([*folder.glob("figures/*.pdf")]) == 4
    edit(project / "my cloud.csv", "=1+1", "north")
    assert planned(project)["learn_manifold"] == 4


def test_one_run_of_the_published_grid_is_a_target(project):
    assert planned(project, "circuit_metrics")["measure_circuit"] == 2 * 60
    one = "results/circuit_metrics/runs/dilated_conv/q12_l3/seed2028/metrics.json"
    assert planned(project, one) == {"compile_kernels": 1, "trace_circuit": 1, "measure_circuit": 1}


def test_the_examples_run_as_they_are(project):
    files = sorted(project.glob("examples/*.yaml"))
    snakemake(project, "--configfile", *files, "--", *(file.stem for file in files))
    assert len([*project.glob("results/*/report.html")]) == len(files)

    def means(study):
        return (
            pd.read_csv(project / f"results/{study}/summary.csv")
            .groupby(["metric", "model"])["mean"]
            .last()
        )

    assert means("own_circuit")["test_accuracy", "mine"] > 0.85
    assert means("three_sources")["meyer_wallach", "sim_14"] == pytest.approx(0.54, abs=0.04)
    assert means("wide")["effective_volume", "enc_iqp"] == pytest.approx(5.92)


def test_the_workflow_is_a_module(project, tmp_path):
    study = {"kind": "metrics", "circuits": "sim_9", "qubits": 4, "layers": 1, "seeds": 1}
    study["input_range"] = [0, 0]
    (tmp_path / "Snakefile").write_text(f"""
rule mine:
    input: "quantum/results/grid/summary.csv"
    output: "copy.csv"
    shell: "cp {{input}} {{output}}"

module qstudy:
    snakefile: {str(project / "Snakefile")!r}
    config: {{"studies": {{"grid": {study}}}}}
    prefix: "quantum"

use rule * from qstudy as qstudy_*
""")
    snakemake(tmp_path)
    means = pd.read_csv(tmp_path / "copy.csv", index_col="metric")["mean"]
    assert means["meyer_wallach"] == pytest.approx(1)


def test_a_typo_stops_the_workflow_with_one_message(project):
    edit(project / "config.yaml", "mlp]\n    qubits:", "mlp]\n    qbits:")
    *_, last = output = snakemake(project, succeeds=False).splitlines()
    assert last.endswith("studies.digits.qbits: unknown key; did you mean 'qubits'?")
    assert len(output) <= 2
    assert not (project / "results").exists()


def test_a_new_kind_is_one_folder_and_a_new_model_or_score_one_file(project):
    library = project / "lib/qstudy"
    shutil.copytree(ROOT / "tests/new_kind", library / "studies/gates")
    wide = (library / "models/networks/mlp.py").read_text().replace("= 32", "= 100")
    (library / "models/networks/wide.py").write_text(wide)
    (library / "tasks/scores/classify/kappa.py").write_text("""
from sklearn.metrics import cohen_kappa_score
from qstudy.tasks.task import Score
SCORE = Score("Kappa", lambda y, outputs: cohen_kappa_score(y, outputs.argmax(1)), is_share=False)
""")
    size = {"qubits": 2, "layers": 1, "seeds": 1}
    trial = {"kind": "classify", "dataset": "iris", "models": "wide", "score": "kappa"}
    studies = {"count": size | {"kind": "gates", "circuits": ["qcnn", "sim_1"]}}
    studies["trial"] = size | trial | {"training": {"epochs": 3}}
    (project / "config.yaml").write_text(yaml.safe_dump({"studies": studies}))
    output = snakemake(project)
    assert "count: sim_1 has the fewest gates: 6." in output and "test kappa" in output.lower()
    runs = pd.read_csv(project / "results/trial/runs.csv", index_col="metric")["value"]
    assert runs["weights"] == 3 * 100 + 101 * 3 and runs["validation_kappa"] > 0.5


def test_a_study_cannot_take_a_rules_name(project):
    edit(project / "config.yaml", "  small_grid:", "  train_model:")
    assert "studies.train_model: a rule has that name" in snakemake(project, succeeds=False)


def test_a_regression_with_folds_and_a_kernel_under_conditions(project):
    config = """
conditions:
  lossy: {depolarizing: [0.01, 0.3]}
models:
  overlap: {kernel: fidelity, circuit: iqp, settings: {C: 1, bandwidth: 0.5}}
studies:
  s:
    {kind: regress, dataset: diabetes, models: [enc_angle, overlap], controls: mean, qubits: 2,
     layers: 1, seeds: 1, split: {folds: 2}, training: {epochs: 5}, test_under: [exact, lossy]}
"""
    (project / "config.yaml").write_text(config)
    snakemake(project)
    runs = pd.read_csv(project / "results/s/runs.csv").query("metric == 'test_r2'")
    scores = runs.pivot_table("value", "model", "test_under")
    assert sorted(runs["fold"].unique()) == [1, 2] and scores.loc["mean"].nunique() == 1
    circuits = scores.loc[["enc_angle", "overlap"]]
    assert (circuits["exact"] > circuits["lossy-0.3"] + 0.05).all()
    edit(project / "config.yaml", "0.01, ", "0.02, ")
    assert not [rule for rule in planned(project) if rule.startswith("train")]

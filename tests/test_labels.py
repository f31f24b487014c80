"""A label is given once, reaches every report, and is part of no other job."""

import json

import pytest
from qstudy.config.yaml_file import parse_yaml
from qstudy.errors import QStudyError
from qstudy.report.results import Results
from qstudy.studies.config import validate
from qstudy.studies.plan import Plan

CONFIG = """
circuits:
  mine: {builtin: enc_angle, label: Mine}
  map: {builtin: iqp, label: Map}
  quantum: {builtin: enc_iqp, label: A circuit}
models:
  kernel: {kernel: fidelity, circuit: map, label: 2024}
  tree: {sklearn: sklearn.tree.DecisionTreeClassifier, label: Tree}
  same_tree: {sklearn: sklearn.tree.DecisionTreeClassifier, label: The same}
studies:
  plain: &plain {kind: classify, dataset: digits, models: [mine, kernel, tree, same_tree], seeds: 1}
  renamed: {<<: *plain, labels: {mine: Ours}}
  grid: {kind: metrics, circuits: mine}
  scan: {kind: trainability, circuits: mine}
  device: {kind: hardware, study: renamed}
  both: {kind: overview, studies: [renamed, plain], labels: {tree: Oak}}
  roll: {kind: manifold, dataset: swiss_roll, methods: quantum}
"""
OWN = {"mine": "Mine", "map": "Map", "kernel": "2024", "tree": "Tree", "same_tree": "The same"}


def planned(text=CONFIG, with_labels=True):
    given = parse_yaml(text, "config.yaml")
    if not with_labels:
        for entry in [*given["circuits"].values(), *given["models"].values()]:
            del entry["label"]
    return Plan(validate(given))


def test_each_kind_of_study_takes_the_labels_of_what_it_uses():
    labels = {name: own.resolved["study"]["labels"] for name, own in planned().studies.items()}
    assert labels == {
        "plain": OWN,
        "renamed": OWN | {"mine": "Ours"},
        "grid": {"mine": "Mine"},
        "scan": {"mine": "Mine"},
        "device": OWN | {"mine": "Ours"},
        "both": OWN | {"mine": "Ours", "tree": "Oak"},
        "roll": {},
    }


def test_a_label_is_part_of_no_step_but_the_reports():
    def steps(plan):
        plain, grid, scan, device = map(plan.studies.get, ("plain", "grid", "scan", "device"))
        return [
            *(plain.train_model(run.folder) for run in plain.runs),
            plan.trace_circuit("mine", "8", "2"),
            plain.audit_circuits(),
            grid.measure_circuit(grid.runs[0].folder),
            scan.measure_gradients(scan.runs[0].folder),
            device.submit_jobs(),
            plain.describe(),
        ]

    assert steps(planned()) == steps(planned(with_labels=False))


def test_an_overview_shows_its_studies_under_its_own_labels(tmp_path):
    for name, study in planned().studies.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "settings.json").write_text(json.dumps(study.resolved))
    (tmp_path / "plain/runs.csv").write_text("model\nmine.frozen\n")
    assert Results(tmp_path / "both").of_study("plain").labels == OWN | {
        "mine": "Ours",
        "mine.frozen": "Ours with frozen weights",
        "tree": "Oak",
    }


def test_an_overview_refuses_a_label_for_a_model_that_it_lacks():
    with pytest.raises(QStudyError, match=r"both\.labels\.tre: not in this study; did you mean"):
        planned(CONFIG.replace("{tree: Oak}", "{tre: Oak}"))


@pytest.mark.parametrize(
    ("study", "label"),
    [
        ({"dataset": "imdb"}, "Classical on the whole embedding"),
        ({"dataset": "mnist", "front_end": "pretrained"}, "Classical on all activations"),
        ({"dataset": "mnist"}, None),  # beside a joint front end, it does read the pixels
        ({"dataset": "imdb", "controls": []}, None),
    ],
)
def test_the_control_on_all_columns_is_named_for_what_it_reads(study, label):
    config = validate({"studies": {"s": {"kind": "classify", "models": "qcnn"} | study}})
    assert config.all_studies["s"].labels.get("all_columns") == label

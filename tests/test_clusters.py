"""What a cluster asks of jobs, as far as it can be tested without one."""

import fcntl
import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from qstudy.core.hdf5 import load_arrays, writing
from qstudy.studies.config import validate
from qstudy.studies.costs import SHORT_SECONDS, Cost, allocation_minutes
from workflows import copy_project, planned, snakemake

TOKENS = {"QISKIT_IBM_TOKEN": "made-up-key", "QISKIT_IBM_INSTANCE": "made-up-crn"}
HUB_TOKEN = {"HF_TOKEN": "made-up-hub-key"}
# In place of the steps, so that nothing could reach IBM.
SPIES = """
import json, os, pathlib

def spy(path):
    pathlib.Path(path).write_text(json.dumps([k for k, v in os.environ.items() if "made-up" in v]))

def submit_jobs(name, study, models, ledger, submitted):
    assert all(map(os.path.exists, models))
    spy(submitted)

def collect_jobs(name, submitted, ledger, collected):
    spy(collected)
    if name == "real" and not (marker := pathlib.Path(ledger, "real.pending")).exists():
        marker.parent.mkdir(exist_ok=True)
        marker.write_text("1")
"""


def test_only_the_jobs_that_call_ibm_get_its_token(tmp_path, monkeypatch):
    project = copy_project(tmp_path)
    for name, value in (TOKENS | HUB_TOKEN).items():
        monkeypatch.setenv(name, value)
    device = {"kind": "hardware", "study": "trained"}
    trained = {"kind": "classify", "dataset": "digits", "models": "enc_angle", "seeds": [1]}
    studies = {"real": device | {"backend": "ibm_none"}, "free": device}
    studies["trained"] = trained | {"qubits": 2, "layers": 1}
    (project / "config.yaml").write_text(yaml.safe_dump({"studies": studies}))
    (project / "lib/qstudy/hardware/steps.py").write_text(SPIES)
    with (project / "Snakefile").open("a") as file:
        file.write('\n\nrule other:\n    output: "other.txt"\n    shell: "env > {output}"\n')
    run = "trained/runs/enc_angle/q2_l1/seed1"
    for name in (f"{run}/model.h5", f"{run}/test.h5", "_shared/kernels/float64.done"):
        (project / "results" / name).parent.mkdir(parents=True, exist_ok=True)
        (project / "results" / name).touch()
    targets = ["results/real/collected.json", "results/free/collected.json", "other.txt"]
    targets += ["--allowed-rules", "submit_jobs", "rehearse_jobs", "collect_jobs", "other"]
    assert "made-up" not in snakemake(project, "--verbose", "--printshellcmds", *targets)
    for study, expected in {"real": set(TOKENS), "free": set()}.items():
        for name in ("submitted.json", "collected.json"):
            assert set(json.loads((project / "results" / study / name).read_text())) == expected
    written = [
        project / "other.txt",
        *project.glob("results/**/*"),
        *project.glob(".snakemake/**/*"),
    ]
    assert not [path for path in written if path.is_file() and b"made-up" in path.read_bytes()]
    assert planned(project, *targets) == {"collect_jobs": 1}  # its usage was pending


def test_writing_arrays_takes_no_file_lock(tmp_path, monkeypatch):
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    with (
        writing(tmp_path / "a.h5", {"x": np.arange(3)}) as file,
        Path(file.filename).open() as other,
    ):
        try:
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pytest.fail("HDF5 holds a lock")
    assert load_arrays(tmp_path / "a.h5")["x"].tolist() == [0, 1, 2]


def test_the_floor_of_five_minutes_holds_once_for_an_allocation():
    quick, long = Cost(seconds=2), Cost(seconds=3555)
    assert [allocation_minutes([quick] * count) for count in (1, 3, 30)] == [5, 5, 9]
    assert allocation_minutes([long]) == 60
    assert allocation_minutes([quick] * 30, is_warm=False) == 24  # each imports its libraries


def test_estimates_follow_the_outputs_of_a_circuit():
    """The effective dimension takes a pass for each, and one layer of pooling leaves 153."""
    grid = {"kind": "metrics", "circuits": ["qcnn", "sim_2"], "qubits": 12, "layers": 1}
    study = validate({"studies": {"s": grid}}).all_studies["s"]
    many, few = (study.measure_circuit(f"{n}/q12_l1/seed1").cost.seconds for n in study.models)
    assert 2 * few < many < SHORT_SECONDS

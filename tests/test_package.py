"""qstudy as pip installs it, used outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from workflows import ROOT, copy_project, edit

PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
# Root may write anywhere, unless it gives that up.
WITHOUT_OVERRIDE = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    folder = copy_project(tmp_path / "source")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def install(requirement, folder):
    """In a new environment that borrows the libraries of this one, and not its qstudy."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin/python"
    run(python, "-m", "pip", "install", "--quiet", "--ignore-installed", *OFFLINE, requirement)
    assert str(packages) in run(python, "-c", "import qstudy; print(qstudy.SNAKEFILE)")
    return folder / "bin/qstudy"


def test_the_main_job_from_a_read_only_wheel(source, tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source)
    shutil.rmtree(source)
    qstudy = install(next(tmp_path.glob("*.whl")), tmp_path / "venv")
    (home := tmp_path / "home").mkdir()
    run("chmod", "-R", "a-w", tmp_path / "venv", home)
    study, environment = tmp_path / "my study", {"HOME": home, "PATH": os.defpath}
    run(qstudy, "init", study)
    edit(study / "config.yaml", "[1, 2, 3]", "[1]\n    controls: []\n    precision: float64")
    environment["XDG_CACHE_HOME"] = study / "cache"  # Snakemake needs one
    output = run(*WITHOUT_OVERRIDE, qstudy, "run", cwd=study, env=environment)
    assert f"Report: {study}/results/first/report.html" in output
    summary = pd.read_csv(study / "results/first/summary.csv", index_col=["metric", "model"])
    assert summary.loc[("test_accuracy", "enc_angle"), "mean"] > 0.75
    assert [*study.rglob("*.nbc")] and not [*(tmp_path / "venv").rglob("*.nbc")]

    edit(study / "config.yaml", "qubits: 6", "qubits: 5")
    refusal = subprocess.run([qstudy, "init", study], capture_output=True, text=True)
    assert "exists already" in refusal.stderr and "qubits: 5" in (study / "config.yaml").read_text()


def test_an_install_from_git_records_its_commit(source, tmp_path):
    git = ["git", "-C", source, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *step)
    qstudy = install(f"git+{source.as_uri()}", tmp_path / "venv")
    run(qstudy, "init", "--published", study := tmp_path / "study")
    assert (study / "profiles/slurm/config.yaml").exists()
    record = "results/digits/runs/logistic/q8_l2/seed1/run.json"
    run(qstudy, "run", record, cwd=study)
    commit = json.loads((study / record).read_text())["provenance"]["commit"]
    assert commit == run(*git, "rev-parse", "HEAD").strip()


def test_two_jobs_fill_an_empty_kernel_cache_together(tmp_path):
    code = (
        "import sys, numpy as np; from qstudy.circuits.gate_list import *;"
        "from qstudy.simulator.runner import Simulator;"
        "z = Measurement('expval', (0,), (PauliTerm(1, 'Z', (0,)),));"
        "gates = (Gate('RY', (0,), 0),);"
        "circuit = GateList(('0',), 1, {}, (Node('input'),), Preparation(), gates, (z,));"
        "print(f'{Simulator(circuit, np.float32)([[0.3]], [])[0, 0]:.5f}')"
    )
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "text": True}
    command = [sys.executable, "-c", code]
    jobs = [subprocess.Popen(command, stdout=subprocess.PIPE, **options) for _ in range(2)]
    assert [job.communicate()[0] for job in jobs] == ["0.95534\n"] * 2
    (compiled,) = tmp_path.rglob("*.nbc")
    written = compiled.stat().st_mtime_ns
    assert subprocess.check_output(command, **options) == "0.95534\n"
    assert compiled.stat().st_mtime_ns == written

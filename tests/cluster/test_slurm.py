"""A small study of every kind through the shipped profiles, on a real Slurm."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from qstudy.core.files import fingerprint
from qstudy.core.hdf5 import load_arrays
from samples import sha256
from slurm import POLLING, one_node_slurm, wait_until
from tasks import IMAGES
from tiny_encoder import save_tiny
from workflows import copy_project, edit, snakemake

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("slurmctld"), reason="needs root, and Slurm's daemons"
)
SMALL = {"qubits": 2, "layers": 1, "seeds": 1}
BRIEF = SMALL | {"kind": "classify", "controls": [], "training": {"epochs": 2}}
STUDIES = {
    "texts": BRIEF | {"dataset": "reviews", "models": ["enc_angle", "linear"]},
    "images": BRIEF | {"dataset": "pictures", "models": ["linear"]},
    "grid": SMALL | {"kind": "metrics", "circuits": "enc_angle", "seeds": [1, 2, 3], "pairs": 100},
    "slopes": SMALL | {"kind": "trainability", "circuits": "enc_angle", "dataset": "reviews"},
    "device": {"kind": "hardware", "study": "texts", "backend": "fake_manila", "shots": 64},
    "surface": {"kind": "manifold", "dataset": "ball"},
    "both": {"kind": "overview", "studies": ["texts", "images"]},
}


@pytest.fixture(scope="module")
def slurm():
    with one_node_slurm() as cluster:
        yield cluster


def project_with(folder, studies):
    copy_project(folder)
    np.savez(folder / "pictures.npz", x=IMAGES["inputs"][:200], y=IMAGES["labels"][:200])
    texts = [f"{word} film number {n}" for n in range(20) for word in ("fine", "dull")]
    pd.DataFrame({"text": texts, "mood": ["good", "bad"] * 20}).to_csv(folder / "reviews.csv")
    reviews = {"kind": "table", "path": "reviews.csv", "label": "mood", "text": "text"}
    datasets = {
        "pictures": {"kind": "arrays", "path": "pictures.npz", "images": True},
        "reviews": reviews | {"encoder": "encoder"},
        "ball": {"kind": "sphere", "points": 100},
        "sst2": {"source": ".", "checksums": {"SST-2.zip": sha256(folder / "reviews.csv")}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump({"datasets": datasets, "studies": studies}))
    return folder


def start(slurm, project, profile, *targets):
    command = [sys.executable, "-m", "snakemake", *targets, "--profile", f"profiles/{profile}"]
    with (project / "run.log").open("w") as log:
        return subprocess.Popen(
            [*slurm.prefix, *command, *POLLING], cwd=project, stdout=log, stderr=log
        )


def finish(process, project):
    try:
        assert process.wait(600) == 0, (project / "run.log").read_text()
    finally:
        process.terminate()
    return (project / "run.log").read_text()


def jobs_of(slurm, project, part=""):
    return [j for j in slurm.jobs() if j["WorkDir"] == str(project) and part in j["Comment"]]


@pytest.fixture(scope="module")
def every_kind(slurm, tmp_path_factory):
    """It runs beside the other tests, since most of its time is spent waiting."""
    project = project_with(tmp_path_factory.mktemp("kinds"), STUDIES)
    save_tiny(project / "encoder")
    shutil.copy(project / "reviews.csv", project / "SST-2.zip")
    copy = fingerprint(f"sha256:{sha256(project / 'SST-2.zip')}")[:8]
    download = f"results/_shared/downloads/sst2_{copy}/SST-2.zip"
    process = start(slurm, project, "slurm", "all", download)
    yield project, process
    process.terminate()


def test_a_job_that_runs_out_of_time_goes_on_from_its_checkpoint(slurm, every_kind, tmp_path):
    study = BRIEF | {"dataset": "pictures", "models": "linear", "device": "cpu"}
    study["training"] = {"epochs": 150, "patience": 150}
    project = project_with(tmp_path / "timed", {"long": study})
    run = "results/long/runs/linear/q2_l1/seed1"
    snakemake(project, "results/_shared/datasets/pictures.h5")
    process = start(slurm, project, "slurm", f"{run}/run.json")
    wait_until(lambda: [*project.glob(f"{run}/checkpoints/*.h5")], 200)
    (first,) = jobs_of(slurm, project)
    # Slurm counts limits in minutes, so the job is held while its limit is brought forward.
    slurm("scancel", "--signal=STOP", "--full", first["JobId"])
    slurm("scontrol", "update", f"JobId={first['JobId']}", "EndTime=now+1")
    finish(process, project)
    timed_out, second = jobs_of(slurm, project)
    assert (timed_out["JobState"], second["JobState"]) == ("TIMEOUT", "COMPLETED")
    assert (first["TimeLimit"], second["TimeLimit"]) == ("00:05:00", "00:10:00")
    assert int(second["MinMemoryNode"][:-1]) == pytest.approx(
        1.5 * int(first["MinMemoryNode"][:-1]), 0.01
    )
    assert (
        "resuming in epoch" in next(project.glob("results/_logs/train_model/**/*.log")).read_text()
    )

    resumed = load_arrays(project / run / "weights.h5")
    snakemake(project, "--force", f"{run}/run.json")
    np.testing.assert_equal(resumed, load_arrays(project / run / "weights.h5"))


def test_perlmutters_options_arrive_whole(slurm, tmp_path):
    project = project_with(tmp_path / "nersc", {"images": STUDIES["images"]})
    edit(project / "profiles/perlmutter/config.yaml", "# slurm_account", "slurm_account")
    # Without an accounting database, Slurm drops the QOS, so the command line is what shows it.
    (spy := project / "bin/sbatch").parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >> {project}/calls\nexec {shutil.which("sbatch")} "$@"')
    spy.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(spy.parent), prepend=os.pathsep)
        run = start(slurm, project, "perlmutter", "results/images/runs/linear/q2_l1/seed1/run.json")
    finish(run, project)
    cpu, gpu = jobs_of(slurm, project)
    assert [gpu[key] for key in ("Features", "NumCPUs", "TimeLimit", "Account")] == [
        *("gpu&hbm80g", "32", "1-00:00:00", "m0000_g")
    ]
    assert (gpu["TresPerJob"], cpu["Features"], cpu["Account"]) == ("gres:gpu:1", "cpu", "m0000")
    on_cpu, on_gpu = (line.split() for line in (project / "calls").read_text().splitlines())
    assert [on_gpu.count(word) for word in ("gpu&hbm80g", "--qos=shared", "--gpus=1")] == [1, 1, 1]
    assert not [word for word in on_cpu if word.startswith(("--gpu", "--gres"))]
    assert "-p" not in on_cpu + on_gpu  # NERSC picks the partition from the QOS


def test_a_study_of_every_kind(slurm, every_kind):
    project, process = every_kind
    finish(process, project)
    assert {path.parent.name for path in project.glob("results/*/report.html")} == {*STUDIES}
    jobs = jobs_of(slurm, project)
    assert {job["JobState"] for job in jobs} == {"COMPLETED"}
    for job in jobs:
        on_gpu = job["Comment"].startswith(("rule_embed_texts", "rule_train_image_model"))
        assert (job["Partition"], "TresPerJob" in job) == ("gpu" if on_gpu else "cpu", on_gpu)
    assert len(jobs_of(slurm, project, "embed_texts") + jobs_of(slurm, project, "train_image")) == 2
    for on_the_login_node in ("fetch_", "collect_jobs", "write_settings"):
        assert not jobs_of(slurm, project, on_the_login_node)
    (pack,) = jobs_of(slurm, project, "measure_circuit")
    assert (pack["NumCPUs"], pack["TimeLimit"]) == ("1", "00:05:00")

    record = project / "results/grid/runs/enc_angle/q2_l1/seed2/metrics.json"
    on_slurm = json.loads(record.read_text())["metrics"]
    snakemake(project, "--force", str(record.relative_to(project)))
    assert json.loads(record.read_text())["metrics"] == on_slurm

"""Times whole studies, from command to report, beside an earlier commit of this project.

Usage: studies.py [COMMIT [STUDY ...]]. It needs a clone, and by default takes release 0.3.0.
Each side runs in an empty folder, on all cores. Kernels are compiled beforehand, except for the
quickstart, which is timed as a new user meets it.
"""

import io
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

ROOT, RELEASE = Path(__file__).parent.parent, "26dec7c"
FOLDERS = ("lib", "rules", "workflow_scripts", "envs", "profiles", "published")
# The same work on both sides: one rate, and the controls that 0.3.0 has.
STUDIES = {
    "classify": {
        "kind": "classify",
        "dataset": "digits",
        "models": ["enc_angle", "strongly_entangling", "linear", "mlp"],
        "controls": ["no_entanglement", "frozen", "no_circuit", "logistic", "svm"],
        "qubits": 4,
        "layers": 2,
        "seeds": [1, 2, 3, 4, 5, 6],
        "training": {"learning_rate": 0.05},
    },
    "metrics": {
        "kind": "metrics",
        "circuits": ["qcnn", "dilated_qcnn"],
        "qubits": [6, 8, 10],
        "layers": [1, 2, 3],
        "seeds": [1, 2, 3, 4, 5],
    },
}


def check_out(commit: str | None, folder: Path) -> None:
    """Without a commit, the files as they now are."""
    if commit:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    else:
        for name in FOLDERS:
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, folder)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "lib"], check=True)


def snakemake(folder: Path, *targets: str) -> tuple[float, float, int]:
    """Seconds, seconds of CPU, and lines printed."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    began, used = time.perf_counter(), cpu()
    command = [sys.executable, "-m", "snakemake", *targets]
    output = subprocess.check_output(command, cwd=folder, env=environment, stderr=subprocess.STDOUT)
    return time.perf_counter() - began, cpu() - used, len(output.splitlines())


def timed(folder: Path, study: str) -> tuple[float, float, int]:
    shutil.rmtree(folder / "results", ignore_errors=True)
    if study != "quickstart":
        (folder / "config.yaml").write_text(yaml.safe_dump({"studies": {study: STUDIES[study]}}))
        snakemake(folder, *(f"results/_shared/kernels/float{bits}.done" for bits in (32, 64)))
    return snakemake(folder, study)


def main(commit: str = RELEASE, *studies: str) -> None:
    print(f"| Study | {commit}, s | Now, s | Ratio | Ratio of CPU time | Lines printed |")
    print("|---" * 6 + "|")
    with TemporaryDirectory() as scratch:
        before, now = Path(scratch, "before"), Path(scratch, "now")
        check_out(commit, before)
        check_out(None, now)
        for study in studies or ("quickstart", *STUDIES):
            old, new = timed(before, study), timed(now, study)
            ratios = f"{old[0] / new[0]:.1f}x | {old[1] / new[1]:.1f}x"
            row = f"{old[0]:.0f} | {new[0]:.1f} | {ratios} | {new[2]:,}, against {old[2]:,}"
            print(f"| {study} | {row} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

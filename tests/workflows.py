"""Runs Snakemake as a user does, in a copy of the project."""

import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent


def copy_project(folder):
    for name in ("lib", "rules", "workflow_scripts", "envs", "profiles", "examples", "published"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)
    return folder


def snakemake(folder, *arguments, succeeds=True, cores="1"):
    """One core by default: test workers fill the others, and each would import all again."""
    command = [sys.executable, "-m", "snakemake", "--cores", cores, *arguments]
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def planned(folder, *arguments):
    return Counter(re.findall(r"^(?:local)?rule (\w+):", snakemake(folder, "-n", *arguments), re.M))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))

"""Runs studies from Python, through Snakemake as the command does."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import yaml

import qstudy
from qstudy.config.base import nearest
from qstudy.config.validation import read_config
from qstudy.core.files import StrPath
from qstudy.errors import QStudyError
from qstudy.studies.results import Results, load_results

LAST_LINES = 20  # of the output, where it names no cause


def run(
    config: Mapping[str, Any] | StrPath,
    *studies: str | Iterable[str],
    folder: StrPath = ".",
    cores: int | None = None,
    options: Sequence[str] = (),
) -> dict[str, Results]:
    """Runs studies as `qstudy run` does, and opens their results. What is up to date is kept.

    Args:
        config: The whole configuration, as a dict or as the path of a YAML file. A `config.yaml`
            in the folder is not read beside it.
        studies: The names of the studies to run. By default, all.
        folder: Where `results/` is written. Paths in the configuration are relative to it.
        cores: How many cores to use. By default, all.
        options: Further arguments for Snakemake, such as `["--profile", "profiles/slurm"]`.

    Returns:
        Each study's results, as `load_results` gives them, by its name.

    Raises:
        QStudyError: With the cause, if the configuration is wrong or a job fails.

    Example:
        >>> study = {"kind": "classify", "dataset": "iris", "models": ["logistic", "svm"]}
        >>> results = run({"studies": {"iris": study}}, folder="flowers")  # doctest: +SKIP
        >>> results["iris"].summary.query("metric == 'test_accuracy'")  # doctest: +SKIP
    """
    with TemporaryDirectory() as scratch:
        if isinstance(config, Mapping):
            file = Path(scratch, "config.yaml")
            file.write_text(yaml.safe_dump(_plain(config), sort_keys=False), "utf-8")
        else:
            file = Path(config).expanduser().absolute()
        names = _chosen(read_config(file), studies)
        (home := Path(folder).expanduser().absolute()).mkdir(parents=True, exist_ok=True)
        arguments = ["--snakefile", qstudy.SNAKEFILE, "--configfile", str(file)]
        arguments += ["--replace-workflow-config", *options]
        if cores:
            arguments += ["--cores", str(cores)]
        _snakemake([*arguments, "--", *names], home)
    return {name: load_results(home / "results" / name) for name in names}


def _chosen(config: Mapping[str, Any], asked: Iterable[str | Iterable[str]]) -> list[str]:
    if not isinstance(studies := config.get("studies"), Mapping) or not studies:
        raise QStudyError("expected the configuration to have `studies`, each under its name")
    known = [*map(str, studies)]
    names = [name for own in asked for name in ([own] if isinstance(own, str) else own)]
    if unknown := [name for name in names if name not in known]:
        raise QStudyError(f"unknown study {unknown[0]!r}; {nearest(unknown[0], known)}")
    return [*dict.fromkeys(names or known)]


def _plain(value: Any, key: str = "config") -> Any:
    """The value in the types that YAML has."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_plain(name): _plain(own, f"{key}.{name}") for name, own in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(own, key) for own in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not isinstance(value, str | int | float | None):
        raise QStudyError(
            f"{key}: expected a number, a text or a path, got {type(value).__name__}. Jobs run in "
            "other processes, so save data, circuits and models in files, and name those"
        )
    return value


def _snakemake(arguments: list[str], folder: Path) -> None:
    """Its output is passed on line by line, since a notebook shows only Python's own streams."""
    lines = []
    with subprocess.Popen(
        [sys.executable, "-m", "snakemake", *arguments],
        cwd=folder,
        env=os.environ | {"MPLBACKEND": "agg", "PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        process_group=0,  # so that it hears of an interrupt once, from here
    ) as process:
        assert process.stdout
        try:
            for line in process.stdout:
                lines.append(line.rstrip())
                print(lines[-1], flush=True)
        except BaseException:
            os.killpg(process.pid, signal.SIGINT)
            process.communicate()  # until it has released the folder's lock
            raise
    if process.returncode:
        first = next((n for n, line in enumerate(lines) if line.startswith("Error")), -LAST_LINES)
        raise QStudyError("\n".join(lines[first:]).removeprefix("Error: "))

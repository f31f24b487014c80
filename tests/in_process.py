"""Runs the steps of a plan in this process, in the working directory, without Snakemake."""

import runpy
from pathlib import Path

from qstudy.core.job import Job
from qstudy.core.records import read_record
from qstudy.studies import paths
from qstudy.studies.config import validate
from qstudy.studies.plan import Plan


def run_step(step, outputs):
    if not Path(step.output).exists():
        job = Job("", "", step.inputs, outputs, step.settings, 1, "", "code", [])
        runpy.run_path(str(step.script_path))["main"](job)


def train_run(study, run):
    plan, step = Plan(study.catalog), study.train_model(run.folder)
    data = plan.load_dataset(study.dataset_name(run), ".targets" * (study.task == "regression"))
    run_step(data, {"dataset": data.output})
    for file in step.inputs.get("features", []):
        name = file.partition("/features/")[2].removesuffix(".h5")
        run_step(study.extract_features(name), {"features": file})
    for key in step.inputs.keys() & {"circuit", "grid"}:
        trace = getattr(plan, f"trace_{key}")(
            study.model(run.model).circuit, run.qubits, run.layers
        )
        run_step(trace, {key: trace.output})
    run_step(step, paths.run_files(str(Path(step.output).parent)))
    return read_record(step.output)


def train_study(config, name):
    """The record of each run, by its key."""
    study = validate(config).all_studies[name]
    return {run: train_run(study, run) for run in study.runs}

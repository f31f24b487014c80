"""The three steps of a hardware study, from files to files."""

import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from qstudy.circuits.to_qiskit import fake_backend
from qstudy.config.hardware import Hardware, rehearsed_rows
from qstudy.core.files import StrPath, read_json, write_json, write_text
from qstudy.core.progress import log
from qstudy.core.records import read_record, write_record
from qstudy.core.wording import counted
from qstudy.hardware.analysis import analyse, job_rows
from qstudy.hardware.budget import estimate, require_permission
from qstudy.hardware.export import export
from qstudy.hardware.ledger import Ledger, may_be_sent
from qstudy.hardware.plans import plan_runs
from qstudy.hardware.preparation import prepare
from qstudy.hardware.rehearsal import rehearse
from qstudy.hardware.retrieval import catch_up, collect, is_usage_pending
from qstudy.hardware.snapshots import ANALYSIS
from qstudy.hardware.submission import send
from qstudy.hardware.trained import load_trained
from qstudy.hardware.workload import Workload, split_into_jobs

FORMAT_VERSION = 1  # of submitted.json and collected.json


class RunJobs(TypedDict):
    tags: list[str]
    model: str  # the folder with the weights that the jobs have
    is_retrained: bool


def submit_jobs(
    name: str, study: Hardware, models: Sequence[StrPath], ledger: StrPath, submitted: StrPath
) -> None:
    """Rehearse the study `name`, or send what it has not sent. `models` has each run's model.h5."""
    folders = [Path(model).parent for model in models]
    if study.draws_by_width:
        wires = max(load_trained(folder, 1).circuit.wire_count for folder in folders)
        study = study.model_copy(update={"rows_per_class": rehearsed_rows(wires)})
    if study.is_simulated:
        runs = _rehearse(name, study, folders, Ledger(ledger))
    else:
        runs = _send(name, study, folders, Path(submitted).parent, Ledger(ledger))
    by_folder = dict(zip(map(str, folders), runs, strict=True))
    write_json(
        submitted, {"rows_per_class": study.rows_per_class, "runs": by_folder}, FORMAT_VERSION
    )


def collect_jobs(name: str, submitted: StrPath, ledger: StrPath, collected: StrPath) -> None:
    """Wait for the study's jobs, and save their raw results in the ledger.

    While IBM has not settled some usage, `<name>.pending` in the ledger gets a new text. The rule
    has that text among its params, so that the next run asks again.
    """
    fields, jobs = read_json(submitted, FORMAT_VERSION), Ledger(ledger)
    tags = [tag for run in fields["runs"].values() for tag in run["tags"]]
    collect(name, tags, jobs)
    if is_usage_pending(name, jobs):
        write_text(jobs.folder / f"{name}.pending", str(time.time_ns()))
    write_json(collected, fields, FORMAT_VERSION)


def analyse_jobs(
    columns: Mapping[str, object],
    model: StrPath,
    collected: StrPath,
    ledger: StrPath,
    record: StrPath,
    qasm: StrPath,
    parameters: StrPath,
) -> None:
    """Write one run's last three files. `columns` tell the run apart in a table."""
    fields, jobs = read_json(collected, FORMAT_VERSION), Ledger(ledger)
    run: RunJobs = fields["runs"][str(Path(model).parent)]
    if (kept := Path(run["model"], ANALYSIS)).exists():
        sections = read_record(kept)
        del sections["provenance"]
    else:
        sections = analyse(load_trained(run["model"], fields["rows_per_class"]), run["tags"], jobs)
    sections["jobs"] = job_rows(run["tags"], jobs, run["is_retrained"])
    sections["rows_per_class"] = fields["rows_per_class"]
    export(run["tags"], jobs, qasm, parameters)
    write_record(record, columns, sections)


def _rehearse(name: str, study: Hardware, folders: list[Path], ledger: Ledger) -> list[RunJobs]:
    runs, works = [], dict[str, Workload]()
    for folder in folders:
        own = split_into_jobs(load_trained(folder, study.rows_per_class), study)
        tags = [f"simulated-{work.key(study)}-1" for work in own]
        works.update(zip(tags, own, strict=True))
        runs.append(RunJobs(tags=tags, model=str(folder), is_retrained=False))
    _announce(name, study, works.values(), "a real device; this rehearsal is free")
    backend = fake_backend(study.backend)
    for number, (tag, work) in enumerate(works.items(), 1):
        log.info("Simulating %s: job %d of %d", backend.name, number, len(works))
        program = prepare(name, study, tag, work, backend, ledger)
        seed = int(work.key(study)[:7], 16)
        ledger.save(tag, "result", rehearse(program, backend, study, seed))
    return runs


def _send(
    name: str, study: Hardware, folders: list[Path], results: Path, ledger: Ledger
) -> list[RunJobs]:
    catch_up(name, ledger)
    runs = {own.as_posix().split(f"{study.study}/runs/", 1)[1]: own for own in folders}
    plans = plan_runs(name, study, runs, results, ledger)
    for plan in plans:  # such as a study that was renamed, whose jobs are there under its old name
        if any(may_be_sent(ledger.entry(tag)) for tag in plan.tags):
            plan.save()
    if unsent := {tag: work for plan in plans for tag, work in plan.unsent.items()}:
        require_permission(study, name, _announce(name, study, unsent.values(), study.backend))
        for plan in plans:
            plan.save()
        send(name, study, unsent, ledger)
    return [
        RunJobs(tags=plan.tags, model=str(plan.snapshot.folder), is_retrained=plan.is_retrained)
        for plan in plans
    ]


def _announce(name: str, study: Hardware, works: Iterable[Workload], device: str) -> float:
    estimates = [estimate(work, study) for work in works]
    jobs = counted(len(estimates), "job")
    log.info("%s: %s, about %.0f QPU seconds on %s", name, jobs, sum(estimates), device)
    return sum(estimates)

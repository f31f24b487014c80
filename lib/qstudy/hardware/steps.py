"""The three steps of a hardware study, from files to files."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from qstudy.config.hardware import Hardware
from qstudy.core.files import StrPath, write_text
from qstudy.core.records import write_record
from qstudy.hardware.analysis import analyse
from qstudy.hardware.export import export
from qstudy.hardware.ledger import Ledger
from qstudy.hardware.retrieval import collect
from qstudy.hardware.submission import submit
from qstudy.hardware.trained import load_trained
from qstudy.hardware.workload import split_into_jobs


def submit_jobs(
    name: str, study: Hardware, models: Sequence[StrPath], ledger: StrPath, submitted: StrPath
) -> None:
    """Rehearse the study `name`, or send what it has not sent. `models` has each run's model.h5."""
    runs = {
        str(folder): split_into_jobs(load_trained(folder, study.rows_per_class), study)
        for folder in (Path(model).parent for model in models)
    }
    tags = submit(name, study, runs, Ledger(ledger))
    write_text(submitted, json.dumps({"rows_per_class": study.rows_per_class, "runs": tags}))


def collect_jobs(name: str, submitted: StrPath, ledger: StrPath, collected: StrPath) -> None:
    """Wait for the study's jobs, and save their raw results in the ledger."""
    text, jobs = Path(submitted).read_text(), Ledger(ledger)
    tags = [tag for own in json.loads(text)["runs"].values() for tag in own]
    collect(name, [tag for tag in tags if not jobs.has_result(tag)], jobs)
    write_text(collected, text)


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
    folder, jobs = Path(model).parent, Ledger(ledger)
    found = json.loads(Path(collected).read_bytes())
    tags, rows_per_class = found["runs"][str(folder)], found["rows_per_class"]
    export(tags, jobs, qasm, parameters)
    write_record(record, columns, analyse(load_trained(folder, rows_per_class), tags, jobs))

from pathlib import Path

from qstudy.core.job import Job
from qstudy.studies.reporting import collect_tables


def main(job: Job) -> None:
    collect_tables(Path(job.input["settings"][0]).parent, job.input["records"])

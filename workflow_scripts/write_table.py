from pathlib import Path

from qstudy.core.job import Job
from qstudy.studies.reporting import write_table


def main(job: Job) -> None:
    write_table(Path(job.output["table"]).parent.parent, job.settings["name"])

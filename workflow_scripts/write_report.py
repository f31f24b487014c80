from pathlib import Path

from qstudy.core.job import Job
from qstudy.studies.reporting import write_report


def main(job: Job) -> None:
    drawings = zip(map(tuple, job.settings["drawn"]), job.input.get("drawings", ()), strict=True)
    write_report(Path(job.output["page"]).parent, job.input.get("records", ()), dict(drawings))

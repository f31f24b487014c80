from pathlib import Path

from qstudy.core.job import Job
from qstudy.studies.reporting import compare_models


def main(job: Job) -> None:
    compare_models(Path(job.output["summary"]).parent)

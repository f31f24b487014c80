from pathlib import Path

from qstudy.core.job import Job
from qstudy.studies.reporting import compare_predictions


def main(job: Job) -> None:
    compare_predictions(Path(job.output["mcnemar"]).parent)

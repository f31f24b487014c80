from pathlib import Path

from qstudy.core.job import Job
from qstudy.studies.reporting import compare_features


def main(job: Job) -> None:
    compare_features(Path(job.output["changes"]).parent)

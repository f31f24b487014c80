from pathlib import Path

from qstudy.core.job import Job
from qstudy.studies.reporting import fit_outputs


def main(job: Job) -> None:
    fit_outputs(Path(job.output["fits"]).parent)

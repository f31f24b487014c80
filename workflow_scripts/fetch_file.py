from qstudy.config.datasets import Download
from qstudy.core.job import Job
from qstudy.data.fetching import fetch


def main(job: Job) -> None:
    fetch(Download(**job.settings), job.output["file"])

from qstudy.config.models import Protocol
from qstudy.core.job import Job
from qstudy.studies.run_key import RunKey
from qstudy.studies.supervised.training_job import train


def main(job: Job) -> None:
    runs = [RunKey(**columns) for columns in job.settings["runs"]]
    train(runs, Protocol(**job.settings["job"]), job.input, job.output, job.code)

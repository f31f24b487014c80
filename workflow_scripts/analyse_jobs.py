from qstudy.core.job import Job
from qstudy.hardware.steps import analyse_jobs


def main(job: Job) -> None:
    run, ledger = job.settings["run"], job.settings["ledger"]
    analyse_jobs(run, job.input["model"], job.input["collected"], ledger, **job.output)

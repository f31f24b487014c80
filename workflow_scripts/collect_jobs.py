from qstudy.core.job import Job
from qstudy.hardware.steps import collect_jobs


def main(job: Job) -> None:
    name, ledger = job.settings["name"], job.settings["ledger"]
    collect_jobs(name, job.input["submitted"], ledger, job.output["collected"])

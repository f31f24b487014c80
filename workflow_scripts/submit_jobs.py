from qstudy.config.hardware import Hardware
from qstudy.core.job import Job
from qstudy.hardware.steps import submit_jobs


def main(job: Job) -> None:
    name, study = job.settings["name"], Hardware(**job.settings["study"])
    submit_jobs(name, study, job.input["models"], job.settings["ledger"], job.output["submitted"])

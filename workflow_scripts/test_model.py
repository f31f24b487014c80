from qstudy.config.conditions import Condition
from qstudy.core.job import Job
from qstudy.studies.run_key import RunKey
from qstudy.studies.supervised.testing_job import run_tests


def main(job: Job) -> None:
    conditions = {name: own and Condition(**own) for name, own in job.settings["conditions"]}
    run_tests(RunKey(**job.settings["run"]), conditions, job.input, job.output)

from qstudy.core.job import Job
from qstudy.studies.supervised.checking_job import check_models
from qstudy.studies.supervised.late_checks import LateChecks


def main(job: Job) -> None:
    check_models(LateChecks(**job.settings), job.input["datasets"], job.input.get("circuits", ()))

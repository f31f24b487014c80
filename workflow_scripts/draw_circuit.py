from qstudy.core.job import Job
from qstudy.studies.reporting import draw_circuit


def main(job: Job) -> None:
    draw_circuit(job.input["circuit"], job.output.values())

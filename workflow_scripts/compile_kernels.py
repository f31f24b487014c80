import numpy as np
from qstudy.core.job import Job
from qstudy.simulator.kernel import compiled


def main(job: Job) -> None:
    compiled(np.dtype(job.settings["precision"]))

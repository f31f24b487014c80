from typing import Any

import numpy as np
from qstudy.jobs import job
from qstudy.simulator.kernel import compiled

snakemake: Any

with job(snakemake.log[0]):
    compiled(np.dtype(snakemake.wildcards.precision))

from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake):
    import numpy as np
    from qstudy.simulator.kernel import compiled

    compiled(np.dtype(snakemake.wildcards.precision))

from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    import numpy as np
    from qstudy.simulator.kernel import compiled

    compiled(np.dtype(snakemake.wildcards.precision))

from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake.log[0]):
    from qstudy.data.digits import digits
    from qstudy.data.store import save_arrays

    save_arrays(snakemake.output[0], digits())

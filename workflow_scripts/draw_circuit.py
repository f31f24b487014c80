from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.studies.reporting import draw_circuit

    draw_circuit(snakemake.input[0], snakemake.output)

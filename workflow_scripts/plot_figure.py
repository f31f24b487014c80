from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.studies.reporting import plot_figure

    plot_figure(Path(snakemake.output[0]).parent.parent, snakemake.wildcards.figure)

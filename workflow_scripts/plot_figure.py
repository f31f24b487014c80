from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.report.named_figures import named_figure
    from qstudy.report.results import Results
    from qstudy.report.style import save_figure

    results = Results(Path(snakemake.input[0]).parent)
    save_figure(named_figure(snakemake.wildcards.figure, results), snakemake.output)

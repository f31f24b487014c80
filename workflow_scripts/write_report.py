from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.core.files import write_text
    from qstudy.core.records import read_record
    from qstudy.report.page import render
    from qstudy.report.results import Results

    page = render(
        Results(Path(snakemake.output[0]).parent),
        dict(zip(snakemake.params.drawn, snakemake.input.drawings, strict=True)),
        map(read_record, snakemake.input.records),
    )
    write_text(snakemake.output[0], page)

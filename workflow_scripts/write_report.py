import json
from pathlib import Path
from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake.log[0]):
    from qstudy.files import write_text
    from qstudy.records import read_record
    from qstudy.report.page import render
    from qstudy.report.results import Results

    params = snakemake.params
    page = render(
        Results(Path(snakemake.output.page).parent),
        params.settings,
        params.figures,
        params.tables,
        dict(zip(params.drawn, snakemake.input.drawings, strict=True)),
        map(read_record, snakemake.input.records),
    )
    write_text(snakemake.output.page, page)
    write_text(snakemake.output.settings, json.dumps(params.settings, indent=2))

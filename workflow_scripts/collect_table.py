from pathlib import Path
from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake.log[0]):
    from qstudy.records import read_record
    from qstudy.report.collecting import collect
    from qstudy.report.results import write_table

    path = Path(snakemake.output[0])
    write_table(path, collect(path.stem, map(read_record, snakemake.input)))

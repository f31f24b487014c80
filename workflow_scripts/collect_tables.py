from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.core.records import read_record
    from qstudy.report.collecting import collect
    from qstudy.report.results import write_table

    paths = {Path(path).stem: path for path in snakemake.output}
    for name, table in collect(paths, map(read_record, snakemake.input)).items():
        write_table(paths[name], table)

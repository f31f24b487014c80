from typing import Any

from qstudy.files import write_text
from qstudy.jobs import job
from qstudy.report.results import read_table
from qstudy.report.tables import accuracy_table, difference_table

snakemake: Any

with job(snakemake.log[0]):
    summary, comparisons = (
        read_table(snakemake.input.summary),
        read_table(snakemake.input.comparisons),
    )
    write_text(snakemake.output.accuracy, accuracy_table(summary).latex())
    write_text(snakemake.output.differences, difference_table(comparisons).latex())

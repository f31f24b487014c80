from typing import Any

from qstudy.jobs import job
from qstudy.report.comparisons import comparison_table, mcnemar_table, summary_table
from qstudy.report.results import read_table, write_table

snakemake: Any

with job(snakemake.log[0]):
    runs = read_table(snakemake.input.runs)
    write_table(snakemake.output.summary, summary_table(runs))
    write_table(
        snakemake.output.comparisons, comparison_table(runs, ["test_accuracy", "test_loss"])
    )
    write_table(snakemake.output.mcnemar, mcnemar_table(read_table(snakemake.input.predictions)))

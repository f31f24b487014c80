from typing import Any

from qstudy.jobs import job
from qstudy.report.figures import accuracy_figure, learning_curves
from qstudy.report.results import read_table
from qstudy.report.style import save_figure

snakemake: Any

with job(snakemake.log[0]):
    runs, summary = read_table(snakemake.input.runs), read_table(snakemake.input.summary)
    history = read_table(snakemake.input.history)
    save_figure(accuracy_figure(runs, summary), snakemake.output.accuracy)
    save_figure(learning_curves(history), snakemake.output.learning_curves)

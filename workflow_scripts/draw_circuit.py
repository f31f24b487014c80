from typing import Any

from qstudy.circuits.gate_list import GateList
from qstudy.jobs import job
from qstudy.report.drawing import draw_circuit
from qstudy.report.style import save_figure

snakemake: Any

with job(snakemake.log[0]):
    save_figure(draw_circuit(GateList.load(snakemake.input[0])), snakemake.output)

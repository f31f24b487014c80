from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.circuits.gate_list import GateList
    from qstudy.report.drawing import draw_circuit
    from qstudy.report.style import save_figure

    save_figure(draw_circuit(GateList.load(snakemake.input[0])), snakemake.output)

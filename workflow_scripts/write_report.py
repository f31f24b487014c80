import json
from typing import Any

from qstudy.circuits.gate_list import GateList
from qstudy.files import write_text
from qstudy.jobs import job
from qstudy.report.page import DrawnCircuit, render
from qstudy.report.results import read_record, read_table

snakemake: Any

with job(snakemake.log[0]):
    files = snakemake.input
    drawn = zip(snakemake.params.circuits, files.gate_lists, files.drawings, strict=True)
    page = render(
        snakemake.wildcards.study,
        snakemake.params.settings,
        read_table(files.summary),
        read_table(files.comparisons),
        {"accuracy": files.accuracy, "learning_curves": files.learning_curves},
        [
            DrawnCircuit(model, qubits, layers, GateList.load(gates), png)
            for (model, qubits, layers), gates, png in drawn
        ],
        map(read_record, files.records),
    )
    write_text(snakemake.output.page, page)
    write_text(snakemake.output.settings, json.dumps(snakemake.params.settings, indent=2))

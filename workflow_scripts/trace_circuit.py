from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.circuits.loading import gate_list_of
    from qstudy.config.circuits import parse_circuit

    qubits, layers = int(snakemake.wildcards.qubits), int(snakemake.wildcards.layers)
    gate_list_of(parse_circuit(snakemake.params.circuit), qubits, layers).save(snakemake.output[0])

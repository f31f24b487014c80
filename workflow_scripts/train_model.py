from typing import Any

from qstudy.circuits.gate_list import GateList
from qstudy.config.classify import Run, Training
from qstudy.data.store import load_arrays
from qstudy.jobs import job
from qstudy.training.run import train_and_test

snakemake: Any

with job(snakemake.log[0]):
    wildcards, study = snakemake.wildcards, snakemake.params.study
    gate_list = snakemake.input.get("circuit")
    result = train_and_test(
        Run(wildcards.model, int(wildcards.qubits), int(wildcards.layers), int(wildcards.seed)),
        GateList.load(gate_list) if gate_list else None,
        load_arrays(snakemake.input.features),
        Training(**study["training"]),
        study["simulator"],
        study["precision"],
    )
    result.save(snakemake.output.record, snakemake.output.weights)

from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake.log[0]):
    from qstudy.circuits.gate_list import GateList
    from qstudy.config.classify import Training
    from qstudy.config.study import Run
    from qstudy.data.store import load_arrays, save_arrays
    from qstudy.records import write_record
    from qstudy.training.run import train_and_test

    run, study = Run.of(snakemake.wildcards), snakemake.params.study
    gate_list = snakemake.input.get("circuit")
    record, weights = train_and_test(
        run,
        GateList.load(gate_list) if gate_list else None,
        load_arrays(snakemake.input.features),
        Training(**study["training"]),
        study["simulator"],
        study["precision"],
    )
    save_arrays(snakemake.output.weights, weights)
    simulator = "numba" if study["simulator"] == "qstudy" else "pennylane"
    write_record(snakemake.output.record, run, record, "numpy", "torch", simulator)

from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.circuits.gate_list import GateList
    from qstudy.config.study import Run
    from qstudy.core.hdf5 import load_arrays
    from qstudy.core.records import write_record
    from qstudy.metrics.trained import before_and_after

    run, weights = Run.of(snakemake.wildcards), load_arrays(snakemake.input.weights)
    record = before_and_after(
        GateList.load(snakemake.input.circuit),
        load_arrays(snakemake.input.test)["circuit_inputs"],
        weights["circuit.start"],
        weights["circuit.weights"],
        snakemake.params.taken,
        snakemake.params.study["measured_rows"],
        run.seed,
    )
    write_record(snakemake.output[0], run.columns, record)

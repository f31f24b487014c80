from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.circuits.gate_list import GateList
    from qstudy.config.study import Run
    from qstudy.core.hdf5 import load_arrays
    from qstudy.core.records import write_record
    from qstudy.metrics.gradient_variance import measure_gradients

    run, study = Run.of(snakemake.wildcards), snakemake.params.study
    circuit, data = GateList.load(snakemake.input.circuit), load_arrays(snakemake.input.features)
    record = measure_gradients(circuit, data, seed=run.seed, **study).record()
    write_record(snakemake.output[0], run.columns, {"settings": study, **record})

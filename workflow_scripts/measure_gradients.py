from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake):
    from qstudy.circuits.gate_list import GateList
    from qstudy.config.study import Run
    from qstudy.data.store import load_arrays
    from qstudy.metrics.gradient_variance import measure_gradients
    from qstudy.records import write_record

    run, study = Run.of(snakemake.wildcards), snakemake.params.study
    circuit, data = GateList.load(snakemake.input.circuit), load_arrays(snakemake.input.features)
    record = measure_gradients(circuit, data, seed=run.seed, **study).record()
    write_record(snakemake.output[0], run.columns, {"settings": study, **record})

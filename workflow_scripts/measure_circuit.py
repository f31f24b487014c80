from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.circuits.gate_list import GateList
    from qstudy.config.study import Run
    from qstudy.core.records import write_record
    from qstudy.metrics.measuring import measure

    run, sampling = Run.of(snakemake.wildcards), snakemake.params.sampling
    record = measure(GateList.load(snakemake.input.circuit), run.seed, **sampling).record()
    write_record(snakemake.output[0], run.columns, {"settings": sampling, **record})

from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.circuits.gate_list import GateList
    from qstudy.metrics.audit_file import write_audits

    circuits = zip(
        snakemake.params.circuits, map(GateList.load, snakemake.input.circuits), strict=True
    )
    write_audits(snakemake.output[0], dict(circuits))

import json
from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.study import Run
    from qstudy.core.records import write_record
    from qstudy.hardware.analysis import analyse
    from qstudy.hardware.exporting import export
    from qstudy.hardware.ledger import Ledger
    from qstudy.hardware.work import load_trained

    folder, ledger = Path(snakemake.input.model).parent, Ledger(snakemake.params.ledger)
    tags = json.loads(Path(snakemake.input.collected).read_bytes())[str(folder)]
    trained = load_trained(folder, snakemake.params.study["rows_per_class"])
    export(tags, ledger, snakemake.output.qasm, snakemake.output.parameters)
    write_record(
        snakemake.output.record, Run.of(snakemake.wildcards).columns, analyse(trained, tags, ledger)
    )

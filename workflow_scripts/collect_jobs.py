import json
from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.core.files import write_text
    from qstudy.hardware.ledger import Ledger

    text, ledger = Path(snakemake.input[0]).read_text(), Ledger(snakemake.params.ledger)
    tags = [tag for own in json.loads(text).values() for tag in own]
    if waiting := [tag for tag in tags if not ledger.has_result(tag)]:
        from qstudy.hardware.collecting import collect

        collect(snakemake.wildcards.study, waiting, ledger)
    write_text(snakemake.output[0], text)

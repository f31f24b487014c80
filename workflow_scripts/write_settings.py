import json

from qstudy.core.files import write_text
from qstudy.core.job import Job


def main(job: Job) -> None:
    write_text(job.output["settings"], json.dumps(job.settings, indent=2))

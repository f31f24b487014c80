from qstudy.core.files import atomic
from qstudy.core.job import Job
from qstudy.data.encoders.shards import download


def main(job: Job) -> None:
    with atomic(job.output["encoder"]) as draft:
        draft.symlink_to(download(job.settings["encoder"]))

from pathlib import Path

from qstudy.core.hdf5 import save_arrays
from qstudy.core.job import Job
from qstudy.data.encoders.shards import embed_dataset


def main(job: Job) -> None:
    output = Path(job.output["embeddings"])
    folder = Path(job.input["encoder"]).readlink().parent  # so that it needs no network
    settings = job.settings["encoder"] | {"encoder": str(folder)}
    save_arrays(output, embed_dataset(job.input["dataset"], settings, output.with_name("shards")))

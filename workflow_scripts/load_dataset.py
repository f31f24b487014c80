from qstudy.config.datasets import parse_dataset
from qstudy.core.job import Job
from qstudy.data.converting import convert


def main(job: Job) -> None:
    dataset = parse_dataset(job.settings["dataset"])
    paths = dict(zip(getattr(dataset, "files", ()), job.input.get("files", ()), strict=True))
    convert(dataset, paths, job.output["dataset"], job.threads, job.settings["task"])

from qstudy.config.datasets import parse_dataset
from qstudy.config.manifold import Manifold
from qstudy.core.hdf5 import save_arrays
from qstudy.core.job import Job
from qstudy.core.records import write_record
from qstudy.data.clouds import load_cloud
from qstudy.manifold.scoring import run_method


def main(job: Job) -> None:
    run = job.settings["run"]
    study = Manifold(kind="manifold", dataset=[run["dataset"]], **job.settings["study"])
    cloud = load_cloud(parse_dataset(job.settings["dataset"]), run["seed"])
    record, arrays = run_method(run["model"], cloud, study, run["seed"])
    save_arrays(job.output["arrays"], arrays)
    write_record(job.output["record"], run, record)

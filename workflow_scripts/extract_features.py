from qstudy.config.splits import Features, Split
from qstudy.core.hdf5 import load_arrays, open_arrays, save_arrays
from qstudy.core.job import Job
from qstudy.data.features import Vectors, check_width, extract_features
from qstudy.data.splitting import split_dataset


def main(job: Job) -> None:
    settings = job.settings
    embedded = load_arrays(job.input["embedded"]) if "embedded" in job.input else None
    with open_arrays(job.input["dataset"]) as dataset:
        splits = split_dataset(dataset, Split(**settings["split"]), **settings["draw"])
        vectors, features = Vectors.of(dataset, embedded), Features(**settings["features"])
        arrays = extract_features(vectors, splits, settings["count"], features)
    if settings["is_for_a_circuit"]:
        check_width(arrays, settings["count"])
    if embedded and "encoder_identity" in embedded:
        arrays["encoder_identity"] = embedded["encoder_identity"]
    save_arrays(job.output["features"], arrays)

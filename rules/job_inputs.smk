# The files and settings that single jobs take. A change to any other setting does not rerun them.

from functools import cache

from qstudy.config.circuits import input_count
from qstudy.config.datasets import Published
from qstudy.config.metrics import Sampling
from qstudy.config.models import Model, job_of, listed_model
from qstudy.config.study import variant_settings
from qstudy.core.files import fingerprint


def downloads_of(name):
    """A data set's files, by their path in DOWNLOAD. Data sets share a file that has the same checksum."""
    dataset, paths = DATASETS[name], {}
    for file in dataset.downloads(name) if isinstance(dataset, Published) else []:
        copy = f"_{fingerprint(file.checksum)[:8]}" * (file.name in dataset.checksums)
        paths[f"{dataset.kind}{copy}/{file.name}"] = file
    return paths


def front_end_name(study):
    """Studies share a pretrained front end that has the same settings."""
    return f"{study.dataset}_{fingerprint(front_end_job(study).model_dump())[:8]}"


def front_end_job(study):
    return job_of(study, Model(kind="cnn"), DATASETS[study.dataset])


# Where two data sets name one file, a source of the user's comes before the official address.
DOWNLOADS = {
    path: file
    for name in sorted(DATASETS, key=lambda name: bool(getattr(DATASETS[name], "source", None)))
    for path, file in downloads_of(name).items()
}
FRONT_ENDS = {
    front_end_name(study): study
    for study in STUDIES.values()
    if getattr(study, "front_end", None) == "pretrained"
}


def any_of(named, is_chosen=lambda settings: True):
    """A wildcard's constraint: the names of the entries that are chosen."""
    return "|".join(name for name, settings in named.items() if is_chosen(settings)) or "(?!)"


def may_use_gpu(study):
    return getattr(study, "front_end", None) == "joint" and study.device != "cpu"


def of_study(*keys):
    return lambda wildcards: STUDIES[wildcards.study].model_dump(mode="json", include=set(keys))


def dataset_files(wildcards):
    dataset = DATASETS[wildcards.dataset]
    if dataset.kind in ("table", "arrays"):
        return dataset.files_read
    return expand(DOWNLOAD, file=downloads_of(wildcards.dataset))


def folder_contents(wildcards):
    """Snakemake would not see a change deep within a folder."""
    dataset = DATASETS[wildcards.dataset]
    files = dataset.files_read if dataset.kind == "images" else []
    return fingerprint([*map(str, files)], files=files)


def encoder_files(wildcards):
    """Of a local encoder, so that new weights embed again."""
    folder = Path(DATASETS[wildcards.dataset].encoder)
    return fingerprint(files=sorted(folder.glob("*.*"))) if folder.is_dir() else ""


def feature_inputs(wildcards):
    study = STUDIES[wildcards.study]
    files = {"dataset": DATASET.format(dataset=study.dataset)}
    if DATASETS[study.dataset].form == "texts":
        files["embedded"] = EMBEDDINGS.format(dataset=study.dataset)
    elif study.kind == "classify" and study.front_end == "pretrained":
        files["embedded"] = front_end_file(study, wildcards.seed, "activations.h5")
    return files


def feature_settings(wildcards):
    return STUDIES[wildcards.study].features | variant_settings(wildcards.variant)


def front_end_file(study, seed, name):
    return f"{FRONT_END}/{name}".format(front_end=front_end_name(study), seed=seed)


@cache
def job_of_model(study_name, name):
    study, models = STUDIES[study_name], SETTINGS.lineups[study_name].models
    model = models.get(name) or listed_model(study, name, CIRCUITS.get(name))
    return job_of(study, model, DATASETS[study.dataset])


def job_of_run(wildcards):
    return job_of_model(wildcards.study, wildcards.model)


def model_of(wildcards):
    return job_of_run(wildcards).model


def model_inputs(wildcards):
    study, model = STUDIES[wildcards.study], model_of(wildcards)
    if model.kind == "cnn":
        return {key: front_end_file(study, wildcards.seed, name) for key, name in RUN_FILES.items()}
    files = {"dataset": DATASET.format(dataset=study.dataset)}
    if study.front_end != "joint":
        files["features"] = FEATURES.format(inputs=model.inputs or wildcards.qubits, **wildcards)
    if study.front_end == "pretrained":
        files["front_end"] = front_end_file(study, wildcards.seed, "weights.h5")
    if model.circuit:
        sizes = wildcards.qubits, wildcards.layers
        files["circuit"] = circuit_file((model.circuit, *sizes), "gates.json")
    if model.circuit and study.simulator == "qstudy":
        files["kernels"] = KERNELS.format(precision=study.precision)
    return files


def circuit_file(circuit, name):
    model, qubits, layers = circuit
    return f"{CIRCUIT}/{name}".format(model=model, qubits=qubits, layers=layers)


def gradient_features(wildcards):
    inputs = input_count(CIRCUITS[wildcards.model], int(wildcards.qubits))
    return FEATURES.format(inputs=inputs, **wildcards)


def trained_file(name):
    """Of the run that a hardware study's run checks."""

    def path(wildcards):
        return f"{RUN}/{name}".format(**{**wildcards, "study": STUDIES[wildcards.study].study})

    return path


def trained_files(name):
    def paths(wildcards):
        source, runs = STUDIES[wildcards.study].study, SETTINGS.runs(wildcards.study)
        return [f"{RUN}/{name}".format(study=source, **run._asdict()) for run in runs]

    return paths


def cloud_file(wildcards):
    return getattr(DATASETS[wildcards.dataset], "path", [])


def manifold_settings(wildcards):
    ours = ["layout", "paths"]
    own = {"quantum": ours, "published": [*ours, "published"]}.get(wildcards.model, ["neighbours"])
    return of_study("dimensions", *own)(wildcards)

# The validated configuration, the paths of results, and each rule's slice of both.

from qstudy.config.circuits import UserCircuit, input_count

SETTINGS = or_exit(validate, config)
STUDIES, CIRCUITS, DATASETS = SETTINGS.studies, SETTINGS.all_circuits, SETTINGS.all_datasets

DATASET = "results/_shared/datasets/{dataset}.h5"
KERNELS = "results/_shared/kernels/{precision}.done"
CIRCUIT = "results/_shared/circuits/{model}/q{qubits}_l{layers}"
FEATURES = "results/{study}/features/n{inputs}_seed{seed}.h5"
RUN = "results/{study}/runs/{model}/q{qubits}_l{layers}/seed{seed}"


wildcard_constraints:
    study="|".join(STUDIES),
    dataset="|".join(DATASETS),
    model="[A-Za-z][A-Za-z0-9_-]*",
    precision="float32|float64",
    qubits=r"\d+",
    layers=r"\d+",
    inputs=r"\d+",
    seed=r"\d+",


def of_study(*keys):
    """These settings of the job's study; a change to any other does not rerun the job."""
    return lambda wildcards: STUDIES[wildcards.study].model_dump(mode="json", include=set(keys))


def feature_settings(wildcards):
    return SETTINGS.features_of(STUDIES[wildcards.study]).model_dump()


def resolved_settings(wildcards):
    study = STUDIES[wildcards.study]
    circuits = [model for model in study.models if model in CIRCUITS]
    return {
        "study": study.model_dump(mode="json") | {"features": feature_settings(wildcards)},
        "dataset": DATASETS[study.dataset].model_dump(mode="json"),
        "circuits": {model: CIRCUITS[model].model_dump(mode="json") for model in circuits},
    }


def user_code(wildcards):
    circuit = CIRCUITS[wildcards.model]
    return code_hash(circuit.file) if isinstance(circuit, UserCircuit) else ""


def training_inputs(wildcards):
    study, circuit = STUDIES[wildcards.study], CIRCUITS.get(wildcards.model)
    inputs = input_count(circuit, int(wildcards.qubits))
    files = {"features": FEATURES.format(inputs=inputs, **wildcards)}
    if circuit:
        files["circuit"] = f"{CIRCUIT}/gates.json".format(**wildcards)
    if circuit and study.simulator == "qstudy":
        files["kernels"] = KERNELS.format(precision=study.precision)
    return files


def training_threads(wildcards):
    """Smaller circuits gain nothing from a second thread."""
    return 4 if wildcards.model in CIRCUITS and int(wildcards.qubits) >= 14 else 1


def run_records(wildcards):
    runs = STUDIES[wildcards.study].runs
    return [f"{RUN}/run.json".format(**wildcards, **run._asdict()) for run in runs]


def study_circuits(wildcards):
    runs = STUDIES[wildcards.study].runs
    return list(dict.fromkeys(tuple(run[:3]) for run in runs if run.model in CIRCUITS))


def circuit_files(name):
    return lambda wildcards: [
        f"{CIRCUIT}/{name}".format(model=model, qubits=qubits, layers=layers)
        for model, qubits, layers in study_circuits(wildcards)
    ]


def study_results(names):
    files = ["report.html", "tables/accuracy.tex", "tables/differences.tex"]
    return expand("results/{study}/{file}", study=names, file=files)


def print_reports():
    for job in workflow.dag.jobs:
        if job.rule.name == "write_report":
            print(f"Report: {Path(job.output.page).resolve()}", file=sys.stderr)

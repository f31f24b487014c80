# The validated configuration, the paths of results, and each rule's slice of both.

from qstudy.config.circuits import UserCircuit, input_count
from qstudy.config.metrics import Sampling
from qstudy.report.contents import data_of, figures_of, tables_of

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
    figure=r"\w+",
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
    circuits = [model for model in study.compared if model in CIRCUITS]
    settings = {
        "study": study.model_dump(mode="json"),
        "circuits": {model: CIRCUITS[model].model_dump(mode="json") for model in circuits},
    }
    if study.kind == "classify":
        settings["study"]["features"] = feature_settings(wildcards)
        settings["dataset"] = DATASETS[study.dataset].model_dump(mode="json")
    return settings


def user_code(wildcards):
    circuit = CIRCUITS[wildcards.model]
    return code_hash(circuit.file) if isinstance(circuit, UserCircuit) else ""


def model_inputs(wildcards):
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
    study = STUDIES[wildcards.study]
    names = {"metrics": ["metrics"], "classify": ["run", "entanglement"]}[study.kind]
    return [
        f"{RUN}/{name}.json".format(study=wildcards.study, **run._asdict())
        for run in study.runs
        for name in names
        if name != "entanglement" or (run.model in CIRCUITS and study.taken)
    ]


def study_circuits(wildcards):
    runs = STUDIES[wildcards.study].runs
    return list(dict.fromkeys(tuple(run[:3]) for run in runs if run.model in CIRCUITS))


def drawn_circuits(wildcards):
    """The report draws each circuit once, at the least width and the greatest depth."""
    study = STUDIES[wildcards.study]
    size = min(study.qubits), max(study.layers)
    return [circuit for circuit in study_circuits(wildcards) if circuit[1:] == size]


def circuit_files(circuits, name):
    pattern = f"{CIRCUIT}/{name}"
    return [pattern.format(model=model, qubits=n, layers=depth) for model, n, depth in circuits]


def study_gate_lists(wildcards):
    return circuit_files(study_circuits(wildcards), "gates.json")


def study_drawings(wildcards):
    return circuit_files(drawn_circuits(wildcards), "circuit.png")


def study_data(wildcards):
    return [f"results/{wildcards.study}/{name}" for name in data_of(STUDIES[wildcards.study])]


def study_figures(wildcards):
    names = figures_of(STUDIES[wildcards.study])
    return [f"results/{wildcards.study}/figures/{name}.png" for name in names]


def study_results(names):
    tables = [
        f"results/{name}/tables/{table}.tex" for name in names for table in tables_of(STUDIES[name])
    ]
    return expand("results/{study}/report.html", study=names) + tables


def print_reports():
    for job in workflow.dag.jobs:
        if job.rule.name == "write_report":
            print(f"Report: {Path(job.output.page).resolve()}", file=sys.stderr)

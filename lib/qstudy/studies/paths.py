"""Where results lie. The rules use these as patterns, and the plan fills them in."""

DOWNLOAD = "results/_shared/downloads/{file}"
ENCODER = "results/_shared/encoders/{dataset}.json"
DATASET = "results/_shared/datasets/{dataset}{ending}.h5"  # `.targets`, if read for regression
EMBEDDINGS = "results/_shared/embeddings/{dataset}{ending}.h5"
FRONT_END = "results/_shared/front_ends/{front_end}/{repeat}"  # a seed, and perhaps a fold
KERNELS = "results/_shared/kernels/{precision}.done"
CIRCUIT = "results/_shared/circuits/{model}/q{qubits}_l{layers}"
CHECKED = "results/_shared/checks/{study}.done"
LEDGER = "results/_qpu_jobs"
FEATURES = "results/{study}/features/{features}.h5"
RUN = "results/{study}/runs/{key}"
RUN_FILES = {"record": "run.json", "weights": "weights.h5", "model": "model.h5", "test": "test.h5"}

DOUBLE_KERNELS = KERNELS.format(precision="float64")


def run_files(folder: str, folds: int = 0) -> dict[str, list[str]]:
    """The outputs of a training job: each file of its one run, or of each of its folds."""
    runs = [f"{folder}/fold{fold}" for fold in range(1, folds + 1)] or [folder]
    return {name: [f"{run}/{file}" for run in runs] for name, file in RUN_FILES.items()}


def circuit_file(circuit: tuple[str, int, int], name: str = "gates.json") -> str:
    model, qubits, layers = circuit
    return f"{CIRCUIT.format(model=model, qubits=qubits, layers=layers)}/{name}"

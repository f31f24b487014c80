# The validated configuration, and the paths of results.

from qstudy.config.study import VARIANT_PATTERN

SETTINGS = or_exit(validate, config)
STUDIES, CIRCUITS, DATASETS = SETTINGS.all_studies, SETTINGS.all_circuits, SETTINGS.all_datasets

DOWNLOAD = "results/_shared/downloads/{file}"
ENCODER = "results/_shared/encoders/{dataset}.json"
DATASET = "results/_shared/datasets/{dataset}.h5"
EMBEDDINGS = "results/_shared/embeddings/{dataset}.h5"
FRONT_END = "results/_shared/front_ends/{front_end}/seed{seed}"
LEDGER = "results/_qpu_jobs"
KERNELS = "results/_shared/kernels/{precision}.done"
CIRCUIT = "results/_shared/circuits/{model}/q{qubits}_l{layers}"
FEATURES = "results/{study}/features/n{inputs}{variant}_seed{seed}.h5"
RUN_NAME = "{model}/q{qubits}_l{layers}{variant}/seed{seed}"
RUN = f"results/{{study}}/runs/{RUN_NAME}"
MANIFOLD_RUN = "results/{study}/runs/{model}/{dataset}/seed{seed}"
RUN_FILES = dict(record="run.json", weights="weights.h5", model="model.h5", test="test.h5")


wildcard_constraints:
    study="|".join(STUDIES),
    dataset="|".join(DATASETS),
    model=r"[A-Za-z][A-Za-z0-9_-]*(?:\.[a-z_]+)?",
    variant=VARIANT_PATTERN,
    precision="float32|float64",
    figure=r"\w+",
    qubits=r"\d+",
    layers=r"\d+",
    inputs=r"\d+",
    seed=r"\d+",

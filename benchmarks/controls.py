"""Times the training job of each default control beside the circuit's, on generated tables.

Each job runs on one thread, as in a study, and includes its search, its test and its files.
"""

import time
from contextlib import chdir, redirect_stdout
from io import StringIO
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import qstudy
from qstudy.config.models import Protocol
from qstudy.studies.config import validate
from qstudy.studies.paths import RUN_FILES
from qstudy.studies.supervised.training_job import train
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

SHAPES = [(100_000, 20, 2), (10_000, 20, 2), (50_000, 64, 10), (2_500, 768, 2), (1_000, 20, 2)]
CONFIG = {
    "datasets": {"table": {"kind": "arrays", "path": "table.npz"}},
    "studies": {"own": {"kind": "classify", "dataset": "table", "models": "enc_angle", "seeds": 1}},
}


def training_seconds(study: Any, run: Any) -> float:
    step = study.train_model(run.folder)
    outputs = {name: [study.run_file(run, file)] for name, file in RUN_FILES.items()}
    began = time.process_time()
    train([run], Protocol(**step.settings["job"]), step.inputs, outputs, "")
    return time.process_time() - began


def by_model(rows: int, columns: int, classes: int) -> dict[str, float]:
    x, y = make_classification(
        rows, columns, n_informative=10, n_classes=classes, flip_y=0.05, random_state=0
    )
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(StringIO()):
        np.savez("table.npz", x=x, y=y)
        qstudy.run(CONFIG)
        study: Any = validate(CONFIG).all_studies["own"]
        with threadpool_limits(1):
            return {run.model: training_seconds(study, run) for run in study.runs}


if __name__ == "__main__":
    qstudy.QuantumClassifier(qubits=2).fit([[0], [1]] * 9, [0, 1] * 9)  # loads the kernels
    for number, shape in enumerate(SHAPES):
        seconds = by_model(*shape)
        if not number:
            print("\nSeconds of CPU\n\n| Rows x columns, classes |", " | ".join(seconds), "|")
            print("|---" * (1 + len(seconds)) + "|")
        cells = " | ".join(f"{own:.2f}" for own in seconds.values())
        print(f"| {shape[0]:,} x {shape[1]}, {shape[2]} | {cells} |", flush=True)

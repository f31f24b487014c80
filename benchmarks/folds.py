"""Times five folds beside one split, for a 4-qubit circuit on the breast cancer table.

The study is run whole, as a user runs it. Its training jobs are then timed alone, in this process.
"""

import time
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from functools import partial
from io import StringIO
from tempfile import TemporaryDirectory
from typing import Any

import qstudy
from qstudy.config.models import Protocol
from qstudy.studies.config import validate
from qstudy.studies.paths import RUN_FILES
from qstudy.studies.supervised.training_job import train

STUDY = {"kind": "classify", "dataset": "breast_cancer", "models": ["enc_angle"], "controls": []}
SIZE = {"qubits": 4, "layers": 2, "seeds": [1]}


def seconds(call: Callable[[], Any]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def whole_and_training(split: dict[str, int]) -> tuple[float, float]:
    config = {"studies": {"own": STUDY | SIZE | {"split": split}}}
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(StringIO()):
        whole = seconds(partial(qstudy.run, config))
        study: Any = validate(config).all_studies["own"]
        step = study.train_model("enc_angle/q4_l2/seed1")
        outputs = {n: [study.run_file(r, f) for r in study.runs] for n, f in RUN_FILES.items()}
        job = partial(train, study.runs, Protocol(**step.settings["job"]), step.inputs, outputs, "")
        return whole, min(seconds(job) for _ in range(3))


if __name__ == "__main__":
    qstudy.QuantumClassifier(qubits=2).fit([[0], [1]] * 9, [0, 1] * 9)  # compiles the kernels
    one, five = whole_and_training({}), whole_and_training({"folds": 5})
    print("| | One split (s) | Five folds (s) | Ratio |\n|---|---|---|---|")
    for name, alone, folded in zip(["The whole study", "Its training job"], one, five, strict=True):
        print(f"| {name} | {alone:.2f} | {folded:.2f} | {folded / alone:.1f} |")

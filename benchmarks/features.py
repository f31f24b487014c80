"""Times each feature at a usual size and at ten times the rows. Usage: features.py [WORD ...]

The data are generated from a seed, and have 12 numeric columns. Each study runs whole, from its CSV
file to its report, in an empty folder and on all cores; its memory is the peak of its largest
process. A call in Python takes the best of three times, and its memory is what it allocates.
Kernels are compiled beforehand. With words, only the rows whose names hold one are timed.
"""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
import pandas as pd
import qstudy
import yaml

COLUMNS = [f"x{number}" for number in range(12)]
NET = """from torch import nn
def build(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 16), nn.Tanh(), nn.Linear(16, outputs))
"""
TABLE = {"kind": "table", "path": "table.csv", "label": "kind", "columns": COLUMNS}
CATALOG = {
    "datasets": {
        "table": TABLE | {"shuffle": True},
        "half": TABLE | {"shuffle": True, "columns": COLUMNS[:6]},
        "series": TABLE | {"label": "level", "time": "hour", "lags": 3},
    },
    "conditions": {"noise": {"depolarizing": 0.01, "readout": 0.02}, "shots": {"shots": 1024}},
}
MODELS = {
    "forest": {"sklearn": "sklearn.ensemble.RandomForestClassifier"},
    "net": {"file": "net.py"},
    "fidelity": {"kernel": "fidelity", "circuit": "iqp"},
    "projected": {"kernel": "projected", "circuit": "iqp"},
}
EPOCHS = 10  # too few for an early stop, so ten times the rows are ten times the steps
STUDY: dict[str, Any] = {
    "kind": "classify",
    "dataset": "table",
    "models": ["enc_angle"],
    "controls": [],
}
STUDY |= {"qubits": 4, "layers": 2, "seeds": [1], "training": {"epochs": EPOCHS}}
CONTROLS = ["no_entanglement", "frozen", "no_circuit", "logistic", "svm", "all_columns"]
COMMAND = [sys.executable, "-m", "qstudy", "run"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", qstudy.SNAKEFILE]
# The usual rows, and what the study changes at so many rows.
STUDIES: dict[str, tuple[int, Callable[[int], dict[str, Any]]]] = {
    "A table, with controls and statistics": (1000, lambda _: {"controls": CONTROLS}),
    "5 folds of 3 inner folds": (1000, lambda _: {"split": {"folds": 5}, "tuning": {"folds": 3}}),
    "Regression on a series": (1000, lambda _: {"kind": "regress", "dataset": "series"}),
    "A forest and a PyTorch module": (500, lambda _: {"models": ["forest", "net"]}),
    "Training under noise": (1000, lambda _: {"train_under": "noise"}),
    "Training with shots": (200, lambda _: {"train_under": "shots"}),
    "Two quantum kernels": (300, lambda _: {"models": ["fidelity", "projected"]}),
    "3 training sizes": (
        1000,
        lambda n: {"split": {"limits": {"train": [n // 8, n // 4, n // 2]}}},
    ),
    "2 data sets": (1000, lambda _: {"dataset": ["table", "half"], "controls": ["no_circuit"]}),
}
Cost = tuple[float, float]  # seconds and MiB


def table_of(rows: int) -> pd.DataFrame:
    """The columns are noisy mixtures of four hidden ones, which also give both targets."""
    random = np.random.default_rng(0)
    mixing, hidden = random.normal(size=(4, 12)), random.normal(size=(rows, 4))
    values = hidden @ mixing + random.normal(0, 0.5, (rows, 12))
    level = hidden[:, 0] + hidden[:, 1] * hidden[:, 2] / 2 + random.normal(0, 0.3, rows)
    table = pd.DataFrame(values, columns=COLUMNS).assign(level=level, hour=range(rows))
    return table.assign(kind=np.where(level > 0, "high", "low")).round(4)


def new_study(rows: int, changes: dict[str, Any]) -> Path:
    folder = Path(mkdtemp(dir=".")).absolute()
    table_of(rows).to_csv(folder / "table.csv", index=False)
    (folder / "net.py").write_text(NET)
    models = {name: MODELS[name] for name in changes.get("models", [])}
    config = CATALOG | {"models": models, "studies": {"own": STUDY | changes}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder


def cost_of_command(command: list[str], folder: Path) -> Cost:
    began = time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit((folder / "output.txt").read_text())
    return time.perf_counter() - began, usage.ru_maxrss / 2 ** (
        20 if sys.platform == "darwin" else 10
    )


def seconds_of(call: Callable[[], Any]) -> float:
    began = time.perf_counter()
    with redirect_stdout(StringIO()):
        call()
    return time.perf_counter() - began


def cost_of_call(call: Callable[[], Any]) -> Cost:
    seconds = min(seconds_of(call) for _ in range(3))
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 2**20


def calls(rows: int, study: Path) -> dict[str, Callable[[], Any]]:
    """`study` holds the results of so many rows."""
    table, results = table_of(rows), study / "results/own"
    x, classifier = table[COLUMNS], qstudy.QuantumClassifier(epochs=EPOCHS)
    regressor, angles = qstudy.QuantumRegressor(epochs=EPOCHS), x.to_numpy()[:, :4]
    run = results / "runs/enc_angle/q4_l2/seed1"
    return {
        "`QuantumClassifier`, fit and predict": lambda: classifier.fit(x, table["kind"]).predict(x),
        "`QuantumRegressor`, fit and predict": lambda: regressor.fit(x, table["level"]).predict(x),
        "`QuantumKernel`, all pairs": lambda: qstudy.QuantumKernel("iqp", 4, 2)(angles),
        "`load_model` and predict": lambda: qstudy.load_model(run).predict(table),
        "`load_results` and its finding": lambda: qstudy.load_results(results).finding,
    }


def show(name: str, rows: int, usual: Cost, large: Cost) -> None:
    seconds = f"{usual[0]:.3g} | {large[0]:.3g} | {large[0] / usual[0]:.1f}"
    print(f"| {name} | {rows:,} | {seconds} | {usual[1]:,.1f} | {large[1]:,.1f} |", flush=True)


def main(words: list[str]) -> None:
    def is_wanted(name: str) -> bool:
        return not words or any(word in name for word in words)

    warming = {"train_under": ["exact", "noise", "shots"], "training": {"epochs": 1}}
    cost_of_command(COMMAND, new_study(100, warming))
    print("| Generated data | Rows | Seconds | With 10x | Ratio | MiB | With 10x |")
    print("|---" * 7 + "|")
    finished: dict[int, Path] = {}  # the first study
    for name, (rows, changes) in STUDIES.items():
        if is_wanted(name) or not finished:
            folders = {size: new_study(size, changes(size)) for size in (rows, 10 * rows)}
            show(name, rows, *(cost_of_command(COMMAND, own) for own in folders.values()))
            finished = finished or folders
    # Last, since a child's peak of memory starts from its parent's.
    usual, large = (calls(*own) for own in finished.items())
    for name in filter(is_wanted, usual):
        show(name, min(finished), cost_of_call(usual[name]), cost_of_call(large[name]))

    ways: dict[str, Callable[[Path], Any]] = {
        "`snakemake`": partial(cost_of_command, SNAKEMAKE),
        "`qstudy run`": partial(cost_of_command, COMMAND),
        "`qstudy.run`": lambda folder: qstudy.run(folder / "config.yaml", folder=folder),
    }
    print("\n| One circuit on 1,000 rows, through | Seconds |\n|---|---|")
    for name in filter(is_wanted, ways):
        print(f"| {name} | {seconds_of(partial(ways[name], new_study(1000, {}))):.1f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, chdir(scratch):
        main(sys.argv[1:])

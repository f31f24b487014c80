"""Finds the faults of a study that show once its data are read and its circuits are traced."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from qstudy.circuits.gate_list import GateList, load_grid
from qstudy.config.heads import check_head
from qstudy.config.starts import check_weight_names
from qstudy.core.hdf5 import open_arrays
from qstudy.core.limits import check_gram_size
from qstudy.data.splitting import split_dataset
from qstudy.errors import QStudyError
from qstudy.studies.supervised.late_checks import LateChecks


def check_models(checks: LateChecks, datasets: Sequence[str], circuits: Sequence[str]) -> None:
    """The files are in the order of `checks.draws` and `checks.circuits`."""
    faults: dict[str, str] = {}  # the first of each place, since most recur at every size
    outputs = {}
    for draw, path in zip(checks.draws, datasets, strict=True):
        with open_arrays(path) as dataset:
            parts = split_dataset(dataset, draw.split, draw.seed, draw.fold, draw.inner_folds)[0]
        outputs[draw.dataset] = len(parts.get("classes", ())) or 1
        rows = len(parts["train_rows"]) + len(parts.get("validation_rows", ()))
        if checks.kernels:
            with _noted(faults, "rows", f"{checks.kernels[0]} on {draw.dataset}"):
                check_gram_size(rows, rows)
    for use, path in zip(checks.circuits, circuits, strict=True):
        is_grid = Path(path).name == "grid.json"
        for circuit in load_grid(path) if is_grid else [GateList.load(path)]:
            with _noted(faults, f"{use.name}.start", f"circuits.{use.name}"):
                check_weight_names(use.started, circuit.weight_shapes)
            with _noted(faults, f"{use.name}.head", f"{use.name} on {use.dataset}"):
                sizes = circuit.input_count, circuit.output_count, outputs[use.dataset]
                check_head(use.head, *sizes)
    if faults:
        raise QStudyError("\n".join(faults.values()))


@contextmanager
def _noted(faults: dict[str, str], place: str, subject: str) -> Iterator[None]:
    try:
        yield
    except QStudyError as error:
        faults.setdefault(place, f"{subject}: {error}")

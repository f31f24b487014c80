"""Checks that several kinds of study make of the circuits and data sets that they name."""

from collections.abc import Collection, Iterable

from qstudy.config.base import Faults, Misplaced, nearest
from qstudy.config.catalog import Catalog
from qstudy.config.circuits import Qcnn, StronglyEntangling, input_count
from qstudy.config.data_forms import Dataset
from qstudy.config.datasets import Eeg
from qstudy.config.splits import Split, class_positions
from qstudy.config.study import Sweep
from qstudy.core.limits import MAX_WIRES, max_qcnn_layers, too_wide
from qstudy.core.wording import counted


def check_circuits(
    catalog: Catalog,
    sweep: Sweep,
    names: Iterable[str],
    key: str,
    others: Collection[str] = (),
    needs_inputs: bool = True,
) -> None:
    """`names` are listed under `key`, and each is a circuit or one of the `others`."""
    faults, circuits = Faults(), catalog.all_circuits
    for name in names:
        circuit = circuits.get(name)
        if circuit is None and name not in others:
            faults.add(f"unknown {key[:-1]} {name!r}; {nearest(name, [*circuits, *others])}", key)
        if isinstance(circuit, Qcnn):
            with faults.at():
                _check_qcnn_size(name, min(sweep.qubits), max(circuit.depths(sweep.layers)))
        if isinstance(circuit, StronglyEntangling) and max(sweep.qubits) > MAX_WIRES:
            faults.add(f"in {name}, {too_wide(max(sweep.qubits))}", "qubits")
        if needs_inputs and not getattr(circuit, "input_names", True):
            faults.add(f"{name} has no inputs, so only a metrics study takes it", key)
    faults.raise_any()


def _check_qcnn_size(model: str, qubits: int, layers: int) -> None:
    if qubits < 2:
        raise Misplaced(f"{model} needs at least 2 qubits", "qubits")
    if layers > (most := max_qcnn_layers(qubits)):
        raise Misplaced(
            f"{model} halves its wires in each layer, so {qubits} qubits allow at most "
            f"{counted(most, 'layer')}, not {layers}",
            "layers",
        )


def checked_dataset(catalog: Catalog, name: str, task: str, split: Split) -> Dataset:
    if (dataset := catalog.all_datasets.get(name)) is None:
        hint = nearest(name, catalog.all_datasets)
        raise Misplaced(f"unknown data set {name!r}; {hint}", "dataset")
    if not isinstance(dataset, Dataset):
        raise Misplaced(f"{name} is a cloud of points, and has no classes", "dataset")
    if task not in dataset.tasks:
        raise Misplaced(f"{name} is for {dataset.tasks[0]}, and not for {task}", "dataset")
    if split.classes and task == "regression":
        raise Misplaced("a regression has no classes", "split", "classes")
    if dataset.class_names:
        class_positions(split.classes, dataset.class_names)
    if split.held_out != "test" and not dataset.has_held_out_rows:
        raise Misplaced(f"{name} has no official held-out rows", "split", "held_out")
    if dataset.has_held_out_rows and not split.folds:
        for part in ["validation", "test"] if split.held_out == "both" else [split.held_out]:
            if getattr(split, part) != Split.model_fields[part].default:
                message = f"the official held-out rows fill this part; use split.limits.{part}"
                raise Misplaced(message, "split", part)
    if split.folds and getattr(dataset, "split", None) is not None:
        raise Misplaced(f"{name} marks its own parts; use tuning.folds", "split", "folds")
    if isinstance(dataset, Eeg) and len(dataset.subjects) < max(3, split.folds or 0):
        least = max(3, split.folds or 0)
        raise Misplaced(f"a split by subject needs at least {least} subjects", "dataset")
    if dataset.is_extent_exact:
        _check_rows(dataset, split)
    return dataset


def _check_rows(dataset: Dataset, split: Split) -> None:
    kept = class_positions(split.classes or dataset.class_names, dataset.class_names)
    sizes = [dataset.class_sizes[place] for place in kept] if dataset.class_sizes else []
    if split.folds and split.folds > (least := min(sizes, default=dataset.extent.rows)):
        message = f"{split.folds} folds need as many rows of each class, and one has {least}"
        raise Misplaced(message, "split", "folds")
    for part, rows in split.sizes(sum(sizes) or dataset.extent.rows).items():
        if rows < len(kept):
            raise Misplaced(f"{part} gets {rows} rows, fewer than the {len(kept)} classes", "split")


def check_width(
    catalog: Catalog,
    dataset: Dataset,
    names: Iterable[str],
    sweep: Sweep,
    reducer: str | None,
    key: str,
) -> None:
    """Where the data set's columns are known, refuse a model that would take more."""
    if not dataset.is_extent_exact:
        return
    columns = dataset.extent.values
    for name in names:
        circuit = catalog.all_circuits.get(name)
        if circuit is None and reducer in (None, "none"):
            continue
        for needed in {input_count(circuit, qubits) for qubits in sweep.qubits}:
            if needed > columns:
                message = f"{name} takes {needed} features, but the data give at most {columns}"
                raise Misplaced(message, key)
            if reducer == "none" and needed < columns:
                message = (
                    f"{name} takes {needed} features, and without a reducer there are {columns}"
                )
                raise Misplaced(message, "features", "reducer")

"""A trained model on a device, beside its exact simulation. It needs the ledger, and no device."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qstudy.circuits.readout import Readout, outputs_from
from qstudy.hardware.ledger import Entry, Ledger, usages
from qstudy.hardware.trained import Trained
from qstudy.metrics.audit import output_name
from qstudy.simulator.runner import Simulator
from qstudy.tasks import task_for
from qstudy.tasks.task import Array

Compared = tuple[dict[str, Any], dict[str, Array]]  # metrics, and columns for the sampled rows
_JOB_COLUMNS = (
    *("backend", "job_id", "rows", "depth", "two_qubit_gates", "layout", "proof_difference"),
    "estimate_seconds",
)


def analyse(trained: Trained, tags: Sequence[str], ledger: Ledger) -> dict[str, Any]:
    """The sections of a run's record, but for its jobs."""
    entries = [*map(ledger.entry, tags)]
    exact = Simulator(trained.circuit)(trained.angles, trained.weights)
    measured = np.vstack([_measured(trained, entry, ledger) for entry in entries])
    compare = _of_classes if trained.classes else _of_numbers
    metrics, columns = compare(trained.targets, trained.scores(exact), trained.scores(measured))
    outputs, rows = _outputs(trained, entries[0]), trained.rows
    return {
        "versions": entries[0]["versions"],
        "metrics": {
            **metrics,
            "mean_absolute_error": np.abs(measured - exact).mean(),
            "largest_error": np.abs(measured - exact).max(),
            **{name: entries[0][name] for name in ("depth", "two_qubit_gates")},
        },
        **({"classes": trained.classes} if trained.classes else {}),
        "test": {name: own.tolist() for name, own in {"row": rows, **columns}.items()},
        "outputs": [
            {
                "row": row,
                **output,
                "exact": exact[place, column],
                "measured": measured[place, column],
            }
            for place, row in enumerate(rows.tolist())
            for column, output in enumerate(outputs)
        ],
    }


def _of_classes(labels: Array, exact: Array, measured: Array) -> Compared:
    simulated, found = exact.argmax(1), measured.argmax(1)
    metrics = {
        "simulator_accuracy": np.mean(simulated == labels),
        "device_accuracy": np.mean(found == labels),
        "agreement": np.mean(simulated == found),
    }
    return metrics, {
        "label": labels,
        "simulator_prediction": simulated,
        "device_prediction": found,
        "simulator_margin": _margins(exact, simulated),
        "device_margin": _margins(measured, simulated),
    }


def _of_numbers(targets: Array, exact: Array, measured: Array) -> Compared:
    task, metrics, columns = task_for("regress"), dict[str, float](), {"target": targets}
    for side, outputs in {"simulator": exact, "device": measured}.items():
        metrics |= {f"{side}_{n}": own for n, own in task.test_scores(targets, outputs).items()}
        columns[f"{side}_prediction"] = task.predict(outputs)
    return metrics | {"rms_gap": np.sqrt(np.mean((measured - exact) ** 2))}, columns


def job_rows(tags: Sequence[str], ledger: Ledger, is_retrained: bool) -> list[dict[str, Any]]:
    """A job's usage includes that of its copies, and is missing until all of it is settled."""
    rows = []
    for entry in map(ledger.entry, tags):
        settled = [seconds for seconds in usages(entry).values() if seconds is not None]
        copies = len(entry.get("copies", ()))
        rows.append(
            {
                **{name: entry.get(name) for name in _JOB_COLUMNS},
                "usage_seconds": sum(settled) if len(settled) == 1 + copies else None,
                "copies": copies,
                "is_retrained": is_retrained,
            }
        )
    return rows


def _measured(trained: Trained, entry: Entry, ledger: Ledger) -> Array:
    result = ledger.load(entry["tag"], "result")
    if "outputs" in result:
        return result["outputs"]
    return outputs_from(trained.circuit, Readout(**entry["readout"]), result["outcomes"])


def _margins(scores: Array, winners: Array) -> Array:
    """The logit of the simulator's class less the best other; negative if they disagree."""
    is_winner = np.arange(scores.shape[1]) == winners[:, None]
    return scores[is_winner] - np.where(is_winner, -np.inf, scores).max(1)


def _outputs(trained: Trained, entry: Entry) -> list[dict[str, Any]]:
    """Each output's name, and the share of it that the device's errors should leave."""
    outputs = []
    for one, volume in zip(trained.circuit.measurements, entry["effective_volumes"], strict=True):
        name, fidelity = (
            output_name(trained.circuit, one),
            np.exp(-entry["two_qubit_error"] * volume),
        )
        read = np.prod([1 - 2 * entry["readout_errors"][wire] for wire in one.wires])
        outputs += [
            {
                "output": f"{name}[{column}]" if one.columns > 1 else name,
                "effective_volume": volume,
                "predicted_fidelity": fidelity,
                "readout_fidelity": read,
            }
            for column in range(one.columns)
        ]
    return outputs

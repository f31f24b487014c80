"""A trained model on a device, beside its exact simulation. It needs the ledger, and no device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.readout import Readout, outputs_from
from qstudy.hardware.ledger import Entry, Ledger, usages
from qstudy.hardware.trained import Trained
from qstudy.metrics.audit import output_name
from qstudy.simulator.runner import Simulator

_JOB_COLUMNS = (
    *("backend", "job_id", "rows", "depth", "two_qubit_gates", "layout", "proof_difference"),
    "estimate_seconds",
)


def analyse(trained: Trained, tags: Sequence[str], ledger: Ledger) -> dict[str, Any]:
    """The sections of a run's record, but for its jobs."""
    entries, labels = [*map(ledger.entry, tags)], trained.labels
    exact = Simulator(trained.circuit)(trained.angles, trained.weights)
    measured = np.vstack([_measured(trained, entry, ledger) for entry in entries])
    scores = [trained.scores(exact), trained.scores(measured)]
    simulated, found = (own.argmax(1) for own in scores)
    outputs, rows = _outputs(trained, entries[0]), trained.rows
    return {
        "versions": entries[0]["versions"],
        "metrics": {
            "simulator_accuracy": np.mean(simulated == labels),
            "device_accuracy": np.mean(found == labels),
            "agreement": np.mean(simulated == found),
            "mean_absolute_error": np.abs(measured - exact).mean(),
            "largest_error": np.abs(measured - exact).max(),
            **{name: entries[0][name] for name in ("depth", "two_qubit_gates")},
        },
        "classes": trained.classes,
        "test": {
            "row": rows.tolist(),
            "label": labels.tolist(),
            "simulator_prediction": simulated.tolist(),
            "device_prediction": found.tolist(),
            "simulator_margin": _margins(scores[0], simulated),
            "device_margin": _margins(scores[1], simulated),
        },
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


def _measured(trained: Trained, entry: Entry, ledger: Ledger) -> NDArray[Any]:
    result = ledger.load(entry["tag"], "result")
    if "outputs" in result:
        return result["outputs"]
    return outputs_from(trained.circuit, Readout(**entry["readout"]), result["outcomes"])


def _margins(scores: NDArray[Any], winners: NDArray[Any]) -> list[float]:
    """The logit of the simulator's class less the best other; negative if they disagree."""
    is_winner = np.arange(scores.shape[1]) == winners[:, None]
    return (scores[is_winner] - np.where(is_winner, -np.inf, scores).max(1)).tolist()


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

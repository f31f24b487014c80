"""How the methods describe each model, closely enough for a reader to build it again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from qstudy.config.own_models import KERNEL_GRID
from qstudy.core.wording import listing
from qstudy.report import Record, Settings
from qstudy.report.results import Results

_HEADS = {
    "linear": "then a linear layer",
    "attention": "whose outputs weigh the features for a linear layer",
    "matrix": "then a linear layer without a bias",
    "bias": "with a trained bias added to each output",
    "weighted_fidelity": "whose outputs voted, and were trained as weighted fidelities",
    "none": "whose outputs were used directly",
}
# Keys of a circuit that other sentences cover.
_TOLD_ELSEWHERE = ("builtin", "head", "start", "settings", "features")


def _choices(value: Any) -> str:
    """
    >>> _choices([3, None]), _choices([[8, 8]])
    ('3 or None', '[8, 8]')
    """
    values = value if isinstance(value, list) else [value]
    *first, last = (f"{own:g}" if isinstance(own, float) else str(own) for own in values)
    return f"{', '.join(first)} or {last}" if first else last


def _origin(circuit: Settings, is_measured: bool) -> str:
    if "file" in circuit:
        function = circuit.get("function", "build")
        file = PurePath(circuit["file"]).name
        return f"from {file}" if function == "build" else f"{function} in {file}"
    left_out = {*_TOLD_ELSEWHERE, *circuit.get("settings", {})}
    if not is_measured:
        left_out.add("readout")
    options = [
        f"{key.replace('_', ' ')} {listing(value) if isinstance(value, list) else _choices(value)}"
        for key, value in circuit.items()
        if key not in left_out
    ]
    name = f"qstudy's {circuit['builtin']}"
    return f"{name}, with {', '.join(options)}" if options else name


def _grid(model: Settings) -> dict[str, Any]:
    usual = dict(KERNEL_GRID) if "kernel" in model else {}
    if model.get("kernel") == "fidelity":
        del usual["gamma"]
    return usual | model.get("settings", {})


def model_lines(results: Results, runs: Sequence[Record]) -> Iterable[str]:
    circuits, models = results.settings["circuits"], results.settings.get("models", {})
    described: dict[str, dict[str, None]] = defaultdict(dict)
    for run in (run for run in runs if run.get("description")):
        name, text = run["run"]["model"], run["description"].rstrip(".")
        if not circuits:
            text = text.replace("the circuit's features", "those features")
        model = models.get(name, {}) if name in results.listed else {}
        if circuit := circuits.get(model.get("circuit", name)):
            text += f" ({_origin(circuit, is_measured='kernel' not in model)})"
        if head := circuits.get(name, {}).get("head"):
            text += f", {_HEADS[head]}" if isinstance(head, str) else f", then {head['file']}"
        if grid := _grid(model):
            text += f", with {'; '.join(f'{key} {_choices(own)}' for key, own in grid.items())}"
        described[text][results.labels[name]] = None
    return (f"{listing(names)}: {text}." for text, names in described.items())

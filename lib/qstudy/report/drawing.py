"""Draws a gate list."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Rectangle

from qstudy.circuits.gate_list import Gate, GateList
from qstudy.report.style import PAGE_INCHES, new_figure

MAX_DRAWN_WIRES, SAMPLE_WIRES = 26, 10
COLUMNS_PER_STRIP, MAX_STRIPS, CELL_INCHES = 22, 6, 0.33
_FILLS = {"input": "#F6D08A", "weight": "#B5DCF4", "fixed": "#FFFFFF", "measured": "#DDDDDD"}
_LEGEND = {"input": "depends on inputs", "weight": "weights only", "measured": "measured"}


class _Box(NamedTuple):
    """Successive gates on the same wires."""

    names: list[str]
    wires: tuple[int, ...]
    role: str
    control: int | None = None


def _boxes(circuit: GateList) -> Iterator[_Box]:
    on_input, on_weight = circuit.depends_on("input"), circuit.depends_on("weight")

    def kind(gate: Gate) -> tuple[tuple[int, ...], str, bool]:
        is_input = gate.angle is not None and on_input[gate.angle]
        is_weight = gate.angle is not None and on_weight[gate.angle]
        role = "input" if is_input else "weight" if is_weight else "fixed"
        return gate.wires, role, gate.name.startswith("C")

    if wires := circuit.preparation.wires:
        is_input = any(on_input[node] for node in circuit.preparation.amplitudes)
        yield _Box(["state"], wires, "input" if is_input else "fixed")
    visible = (gate for gate in circuit.gates if gate.name != "GPHASE")
    for (wires, role, is_controlled), gates in groupby(visible, kind):
        names = [gate.name.removeprefix("C") for gate in gates]
        yield _Box(names, wires[1:], role, wires[0]) if is_controlled else _Box(names, wires, role)


def _draw_box(axes: Any, box: _Box, x: float, top: float) -> None:
    heights = [top + wire for wire in box.wires]
    span = heights if box.control is None else [*heights, top + box.control]
    axes.plot([x, x], [min(span), max(span)], color="black", linewidth=0.7, zorder=1)
    if box.control is not None:
        axes.add_artist(Circle((x, top + box.control), 0.09, color="black", zorder=2))
    names = box.names if len(box.names) <= 3 else [str(len(box.names)), "gates"]
    text = "U3" if names == ["P", "RY", "P"] else "\n".join(names)
    is_contiguous = max(box.wires) - min(box.wires) < len(box.wires)
    look: dict[str, Any] = {
        "fc": _FILLS[box.role],
        "ec": "black",
        "lw": 0.5,
        "zorder": 2,
        "in_layout": False,
    }
    for y, last in (
        [(min(heights), max(heights))] if is_contiguous else zip(heights, heights, strict=True)
    ):
        axes.add_artist(Rectangle((x - 0.4, y - 0.38), 0.8, last - y + 0.76, **look))
        font = {"size": "x-small", "color": "black", "linespacing": 0.95, "in_layout": False}
        axes.text(x, (y + last) / 2, text, ha="center", va="center", **font)


def draw_circuit(circuit: GateList) -> Figure:
    """Gates in a box act from top to bottom; a gate on distant wires has a box on each."""
    shown = circuit.wire_count if circuit.wire_count <= MAX_DRAWN_WIRES else SAMPLE_WIRES
    next_free, placed = [0] * shown, []
    for box in _boxes(circuit):
        ends = [*box.wires, *([] if box.control is None else [box.control])]
        if max(ends) >= shown:
            continue
        crossed = slice(min(ends), max(ends) + 1)
        column = max(next_free[crossed])
        next_free[crossed] = [column + 1] * len(next_free[crossed])
        placed.append((column, box))
    measured = {
        wire for measurement in circuit.measurements for wire in measurement.wires if wire < shown
    }
    placed += [(max(next_free), _Box(["M"], (wire,), "measured")) for wire in measured]

    columns = max(next_free) + 1
    strips = min(-(-columns // COLUMNS_PER_STRIP), MAX_STRIPS)
    per_strip = min(-(-columns // strips), COLUMNS_PER_STRIP)
    pitch = shown + 0.7
    figure = new_figure(PAGE_INCHES, 0.35 + CELL_INCHES * pitch * strips)
    axes = figure.add_subplot(xlim=(-1.3, COLUMNS_PER_STRIP), ylim=(pitch * strips - 1, -0.6))
    axes.set_axis_off()
    for strip in range(strips):
        for wire, label in enumerate(circuit.wire_labels[:shown]):
            y = strip * pitch + wire
            axes.plot([-0.7, per_strip - 0.7], [y, y], color="0.4", linewidth=0.6, zorder=0)
            axes.text(-0.8, y, label, ha="right", va="center", size="small")
    for column, box in placed:
        strip, x = divmod(column, per_strip)
        if strip < strips:
            _draw_box(axes, box, x, strip * pitch)
    counts = {"columns": (strips * per_strip, columns), "wires": (shown, circuit.wire_count)}
    if cut := [
        f"{part} of {whole} {what}" for what, (part, whole) in counts.items() if part < whole
    ]:
        axes.set_title(f"The first {' and '.join(cut)}")
    patches = [Patch(fc=_FILLS[role], ec="black", lw=0.5, label=_LEGEND[role]) for role in _LEGEND]
    figure.legend(handles=patches, loc="outside lower left", ncols=len(patches), fontsize="small")
    return figure

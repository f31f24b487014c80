"""The figures of a hardware study."""

import numpy as np
from matplotlib.figure import Figure

from qstudy import statistics
from qstudy.report.results import Results
from qstudy.report.style import COLOURS, PAGE_INCHES
from qstudy.studies.hardware.report.summaries import by_model, device_name, marked


def device_accuracy(results: Results) -> Figure:
    """Both accuracies for each model, and their difference."""
    models, jobs = dict(by_model(marked(results))), dict(by_model(results.jobs))
    figure = Figure((PAGE_INCHES, 1 + 0.45 * len(models)))
    bars, gaps = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
    places, means = np.arange(len(models)), {}
    sides = {"simulator": "exact simulation", "device": device_name(results)}
    for number, (side, label) in enumerate(sides.items()):
        right = [(int(own[side].sum()), len(own)) for own in models.values()]
        means[side] = np.array([100 * hits / rows for hits, rows in right])
        ends = 100 * np.array([statistics.exact_interval(*counts) for counts in right]).T
        look = {"color": COLOURS[number], "label": label, "error_kw": {"linewidth": 0.8}}
        bars.barh(
            places - 0.19 + 0.38 * number, means[side], 0.38, xerr=abs(ends - means[side]), **look
        )
    bars.set_yticks(places, [f"{name}\ndepth {jobs[name]['depth'].max()}" for name in models])
    bars.set(xlabel="Accuracy (%)", xlim=(0, 100), ylim=(len(models) - 0.5, -0.5))
    differences = means["device"] - means["simulator"]
    gaps.bar_label(gaps.barh(places, differences, 0.5, color="0.45"), fmt="{:.0f}", padding=2)
    gaps.axvline(0, color="black", linewidth=0.8)
    reach = 1.3 * max(10, *abs(differences))
    gaps.set(xlabel="Device less exact (points)", xlim=(-reach, reach))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def measured_outputs(results: Results) -> Figure:
    models, fits = dict(by_model(results.outputs)), dict(by_model(results.fits))
    columns = min(4, len(models))
    rows = -(-len(models) // columns)
    figure = Figure(
        (max(3.0, PAGE_INCHES / 4 * columns), 0.4 + (1.8 if columns > 1 else 2.5) * rows)
    )
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    for panel, (name, own) in zip(panels.flat, models.items(), strict=False):
        line = fits[name].iloc[0]
        panel.plot(own["exact"], own["measured"], "o", color=COLOURS[0], ms=2, mew=0, alpha=0.7)
        panel.axline((0, 0), slope=1, color="0.5", linestyle=":", linewidth=0.8)
        if np.isfinite(line["slope"]):
            panel.axline((0, line["offset"]), slope=line["slope"], color=COLOURS[1], linewidth=0.8)
        panel.set(title=name.replace(", ", "\n", 1), aspect="equal")
    for panel in panels.flat[len(models) :]:
        panel.set_visible(False)
    figure.supxlabel("Exact output", size=8)
    figure.supylabel(f"On {device_name(results)}", size=8)
    return figure


FIGURES = {
    "device_accuracy": device_accuracy,
    "measured_outputs": measured_outputs,
}

"""The figures of a hardware study."""

from textwrap import fill

import numpy as np
from matplotlib.figure import Figure

from qstudy.core.wording import upper_first
from qstudy.report.results import Results
from qstudy.report.style import (
    COLUMN_INCHES,
    GREY,
    PAGE_INCHES,
    add_grid,
    add_legend,
    model_looks,
    name_rows,
    new_panels,
)
from qstudy.studies.hardware.report.summaries import (
    SIDES,
    by_model,
    device_name,
    errors_of,
    has_classes,
    marked,
    share_of,
)


def device_scores(results: Results) -> Figure:
    models = dict(
        by_model(results, marked(results) if has_classes(results) else results.predictions)
    )
    jobs = dict(by_model(results, results.table("jobs")))
    figure, (panel,) = new_panels(1, 1, COLUMN_INCHES, 0.3 + 0.45 * len(models), 0.2)
    looks = model_looks(["Exact simulation", upper_first(device_name(results))])
    for number, (side, look) in enumerate(zip(SIDES, looks.values(), strict=True)):
        places = np.arange(len(models)) - 0.14 + 0.28 * number
        look["linestyle"] = ""
        if has_classes(results):
            means, low, high = np.transpose(
                [share_of(own, f"{side}_accuracy") for own in models.values()]
            )
            panel.hlines(places, low, high, look["color"])
        else:
            means = [errors_of(own)[number] for own in models.values()]
        panel.plot(means, places, **look)
    names = [
        name.replace(", ", "\n", 1) + f"\ndepth {jobs[name]['depth'].max()}" for name in models
    ]
    name_rows(panel, names, 0.45)
    panel.set_xlabel("Accuracy (%)" if has_classes(results) else "RMSE")
    if not has_classes(results):  # without intervals, a tight axis would make any gap look large
        panel.set_xlim(0, 1.1 * panel.get_xlim()[1])
    add_grid(panel, "x")
    add_legend(figure, looks)
    return figure


def measured_outputs(results: Results) -> Figure:
    models, fits = (dict(by_model(results, results.table(name))) for name in ("outputs", "fits"))
    columns = min(4, len(models))
    shape = (COLUMN_INCHES, 2.5 if columns == 1 else 1.6) if columns < 3 else (PAGE_INCHES, 1.9)
    figure, panels = new_panels(len(models), columns, *shape, sharex=True, sharey=True)
    dots, fitted = (look["color"] for look in model_looks(["dots", "fit"]).values())
    for panel, (name, own) in zip(panels, models.items(), strict=True):
        line = fits[name].iloc[0]
        panel.plot(own["exact"], own["measured"], ".", color=dots, alpha=0.7)
        panel.axline((0, 0), slope=1, color=GREY, linestyle=":")
        if np.isfinite(line["slope"]):
            panel.axline((0, line["offset"]), slope=line["slope"], color=fitted)
        panel.set(title=fill(name, 40 if columns == 1 else 22), aspect="equal")
        panel.locator_params(nbins=4)
    figure.supxlabel("Exact output")
    figure.supylabel(f"On {device_name(results)}")
    return figure


FIGURES = {
    "device_accuracy": device_scores,
    "device_error": device_scores,
    "measured_outputs": measured_outputs,
}

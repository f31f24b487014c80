"""A time series and its forecasts, in the order of time."""

from textwrap import fill

from matplotlib.figure import Figure

from qstudy.core.wording import upper_first
from qstudy.report.results import Results, at
from qstudy.report.style import GREY, PAGE_INCHES, Look, add_legend, new_panels
from qstudy.studies.supervised.report import MOST_STEPS
from qstudy.studies.supervised.report.standing import Standing


def forecast_figure(results: Results) -> Figure:
    standing = Standing(results)
    ranked = [name for name in standing.means.index if name in results.listed]
    model = next((name for name in ranked if name != "last_value"), ranked[0])
    rows = at(standing.here(results.predictions), model=model)
    rows, title = at(rows, seed=rows["seed"].iloc[0]), [results.setting_text(standing.setting)]
    if "series" in rows and (count := rows["series"].nunique()) > 1:
        rows = at(rows, series=rows["series"].mode()[0])
        title.insert(0, f"the longest of {count:,} series")
    rows = rows.sort_values("time", kind="stable")
    if len(rows) > MOST_STEPS:
        title.append(f"the last {MOST_STEPS} of {len(rows):,} test rows")
        rows = rows[-MOST_STEPS:]

    looks: dict[str, Look] = {
        "target": {"color": "black"},
        "previous": {"color": GREY, "linestyle": ":"},
        "prediction": standing.looks[model] | {"linestyle": "-"},
    }
    figure, (panel,) = new_panels(1, 1, PAGE_INCHES, 2.4, 0)
    for column, look in looks.items():
        look["marker"] = "." if len(rows) < 30 else ""
        panel.plot(rows["time"], rows[column], **look)
    panel.locator_params("x", integer=True)
    panel.set(
        xlabel="Time step",
        ylabel=fill(str(results.settings["dataset"]["label"]), 35),
        title=upper_first(", ".join(filter(None, title))),
    )
    names = {"target": "True value", "prediction": results.labels[model], "previous": "Last value"}
    add_legend(figure, {name: looks[column] for column, name in names.items()})
    return figure


FIGURES = {"forecast": forecast_figure}

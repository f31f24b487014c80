"""Diagnostics of the kernels that were chosen."""

from textwrap import fill

from matplotlib.figure import Figure

from qstudy.config.own_models import DIAGNOSED_ROWS, GEOMETRIC_RIDGE
from qstudy.report.results import Results, at
from qstudy.report.style import COLUMN_INCHES, GREY, LINES, add_legend, model_looks, new_panels
from qstudy.report.tables import (
    Table,
    number_text,
    setting_cells,
    setting_header,
)
from qstudy.studies.supervised.report.standing import Standing

LEAST_SHARE = 1e-8  # of the eigenvalues that are drawn
_COLUMNS = {
    "kernel_alignment": "Alignment",
    "kernel_variance": "Variance",
    "geometric_difference": "Geometric difference",
}


def spectrum_figure(results: Results) -> Figure:
    standing, looks = Standing(results), model_looks(results.listed)
    spectra = standing.here(at(results.draws, metric="kernel_spectrum"))
    figure, (panel,) = new_panels(1, 1, COLUMN_INCHES, 2.3, 0)
    legend, controls = {}, 0
    for model, own in spectra.groupby("model", sort=False):
        if model not in looks:
            looks[model] = {"color": GREY, "linestyle": LINES[controls % len(LINES)]}
            controls += 1
        legend[results.labels[model]] = look = looks[model] | {"marker": ""}
        shares = own.groupby("draw")["value"].mean()
        shares = shares[shares >= LEAST_SHARE]
        panel.loglog(shares.index + 1, shares, **look)
    panel.set(xlabel="Eigenvalue, from the greatest", ylabel="Share of the trace")
    setting = {key: own for key, own in standing.setting.items() if key != "test_under"}
    panel.set_title(fill(results.setting_title(setting), 44))
    add_legend(figure, legend)
    return figure


def kernel_table(results: Results) -> Table:
    # These are of the training rows, so no condition of the tests bears on them.
    summary, keys = (
        results.summary,
        ["model", *(own for own in results.axes if own != "test_under")],
    )
    means = summary[summary["metric"].isin(_COLUMNS)].pivot_table(
        "mean", keys, "metric", sort=False
    )
    means = means.reindex(columns=list(_COLUMNS))
    rows = []
    for row in means.reset_index().itertuples():
        rows.append(
            [
                *(results.labels[row.model], *setting_cells(results, row, "test_under")),
                number_text(row.kernel_alignment, 3),
                f"{row.kernel_variance:.2g}",
                number_text(row.geometric_difference, 2),
            ]
        )
    caption = (
        f"Means for the chosen kernels, on at most {DIAGNOSED_ROWS} random training rows. "
        "Alignment is with the targets, after centring. The variance is that of the entries off "
        "the diagonal. The geometric difference is from an RBF kernel tuned on the same rows, with "
        f"a ridge of {GEOMETRIC_RIDGE}."
    )
    header = ["Model", *setting_header(results, "test_under"), *_COLUMNS.values()]
    return Table(caption, header, rows, len(header) - len(_COLUMNS))


def _sentences(results: Results) -> list[str]:
    return [
        "Kernels were computed in float64. A variance that falls exponentially with the width "
        "means that the kernel concentrates, and would need ever more shots. A geometric "
        "difference near 1 or below means that the RBF kernel can learn whatever this one can. A "
        "large one leaves room for a gain, but shows none: only the test scores can."
    ]


FIGURES = {"spectra": spectrum_figure}
TABLES = {"kernels": kernel_table}
SENTENCES = {"kernels": _sentences}

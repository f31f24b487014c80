"""A finished study, for a notebook and for the steps that write its report."""

from collections.abc import Iterable
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from qstudy.config.base import nearest
from qstudy.core.files import StrPath
from qstudy.core.plugins import names_in
from qstudy.errors import QStudyError
from qstudy.report import results as stored
from qstudy.report.index import finding_of
from qstudy.report.metric_figures import metric_panels
from qstudy.report.style import make_figure
from qstudy.studies.contents import contents_of, folder_of


class Results(stored.Results):
    """The results of one study; see `load_results`."""

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    @cached_property
    def _modules(self) -> list[Any]:
        folder = folder_of(self.study["kind"])
        names = names_in(f"studies.{folder}.report")
        return [import_module(f"qstudy.studies.{folder}.report.{name}") for name in names]

    def part(self, name: str, default: Any = None) -> Any:
        """What a module of this kind's report defines as `HEADLINE`, `METHODS` or `DESIGN`."""
        return next((getattr(own, name) for own in self._modules if hasattr(own, name)), default)

    def parts(self, name: str) -> dict[str, Any]:
        """All that its modules list in `FIGURES`, `TABLES`, `SENTENCES` or `GATHER`."""
        return {k: part for own in self._modules for k, part in getattr(own, name, {}).items()}

    @cached_property
    def finding(self) -> str:
        """The report's headline: what won, by how much, and how sure that is."""
        sources = [self.of_study(name) for name in self.study.get("studies", [])] or [self]
        if all("p_holm" in source.comparisons for source in sources):
            return self.part("HEADLINE")(self)
        old = finding_of(self.folder) or "No finding is stored."
        return f"{old} (From an earlier qstudy. Run the study again for the corrected tests.)"

    def figure(self, name: str, paths: Iterable[StrPath] = ()) -> Figure:
        """Draws one of the report's figures, or any one metric against the number of qubits.

        Args:
            name: The name of a file in `figures/` without its suffix, or a metric in `summary`.
            paths: Files to save it in, each in the format of its suffix.

        Returns:
            A Matplotlib figure, which pyplot does not know of.
        """
        figures = contents_of(self.study["kind"]).figures(self.settings)
        if name in figures:
            return make_figure(lambda: self.parts("FIGURES")[name](self), paths)
        has_sizes = (self.folder / "summary.csv").is_file() and "qubits" in self.summary
        metrics = sorted(self.summary["metric"].unique()) if has_sizes else []
        if name not in metrics:
            raise QStudyError(
                f"no figure or metric {name!r}; {nearest(name, [*figures, *metrics])}"
            )
        title = self.parts("LABELS").get(name, name)
        return make_figure(lambda: metric_panels(self, {name: title}), paths)


def load_results(folder: StrPath) -> Results:
    """Opens the results of a study that has run.

    Args:
        folder: The study's folder, such as `"results/digits"`.

    Returns:
        An object with these attributes. Each table is a pandas data frame, and is read when it is
        first used.

        - `finding`: the report's headline, as text.
        - `runs`: a row for each model, setting, seed, fold and metric, with its `value`.
        - `summary`: a row for each model, setting and metric, with `n`, `mean`, `std`, and the 95 %
          interval from `ci_low` to `ci_high`.
        - `comparisons`: a row for each pair of models, setting and metric, with the `difference`,
          its interval, `p` and `p_holm`.
        - `table(name)`: any other CSV file of the folder, such as `table("predictions")`.
        - `figure(name)`: a Matplotlib figure, such as `figure("accuracy")`.

    Raises:
        QStudyError: If the folder holds no study.

    Example:
        After the example of `run`:

        >>> results = load_results("flowers/results/iris")  # doctest: +SKIP
        >>> results.summary.query("metric == 'test_accuracy'")  # doctest: +SKIP
        >>> results.figure("accuracy").savefig("accuracy.svg")  # doctest: +SKIP
    """
    path = Path(folder).expanduser().absolute()
    if not (path / "settings.json").is_file():
        inside = sorted(own.parent.name for own in path.glob("*/settings.json"))
        hint = f"; name one of its folders: {', '.join(inside)}" if inside else ""
        raise QStudyError(f"{folder} holds no study's results{hint}")
    return Results(path)

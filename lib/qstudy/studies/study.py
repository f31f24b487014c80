"""What every kind of study has: its runs, and the steps from their records to its report.

A step is a method that is named as its rule, and takes the rule's wildcards.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, ClassVar

from qstudy.config.base import Misplaced, nearest
from qstudy.config.catalog import Catalog
from qstudy.config.study import StudySettings, Sweep
from qstudy.studies import costs, paths
from qstudy.studies.contents import contents_of
from qstudy.studies.run_key import RunKey
from qstudy.studies.step import Step

_TEMPLATES = sorted((Path(__file__).parent.parent / "report").glob("*.jinja"))


class Study[Settings: StudySettings](ABC):
    settings_class: ClassVar[type[StudySettings]]
    record_file: ClassVar[str]  # in each run's folder
    builds_on_others: ClassVar[bool] = False  # whether it names other studies

    def __init__(
        self, name: str, given: Settings, catalog: Catalog, studies: Mapping[str, Study[Any]]
    ) -> None:
        self.name, self.given, self.catalog, self.studies = name, given, catalog, studies

    @abstractmethod
    def check(self) -> None:
        """Raise `Misplaced` or `Faults` for what the rest of the configuration makes impossible."""

    @cached_property
    def settings(self) -> Settings:
        """With the defaults that depend on other sections filled in. Only valid after `check`."""
        return self.given

    @property
    @abstractmethod
    def models(self) -> list[str]:
        """All that it runs, controls included."""

    @property
    def axes(self) -> dict[str, list[Any]]:
        """The values of each axis of `RunKey` that it varies."""
        return {"model": self.models}

    @cached_property
    def runs(self) -> list[RunKey]:
        axes = self.axes
        every = (RunKey(**dict(zip(axes, own, strict=True))) for own in product(*axes.values()))
        return [run for run in every if self.has_run(run)]

    def has_run(self, run: RunKey) -> bool:
        """Whether this combination of its axes is run."""
        return True

    @property
    def dataset_names(self) -> list[str]:
        return []

    @property
    def sources(self) -> list[str]:
        """The studies whose tables its report reads."""
        return []

    @cached_property
    def circuits(self) -> list[tuple[str, int, int]]:
        known = self.catalog.all_circuits
        return [*dict.fromkeys(r.circuit for r in self.runs if r.qubits and r.model in known)]

    @cached_property
    def records(self) -> list[str]:
        return [self.run_file(run, self.record_file) for run in self.runs]

    @property
    def left_open(self) -> set[str]:
        """The keys whose default a job chooses."""
        return set()

    @property
    def inherited_labels(self) -> dict[str, str]:
        """Those that hold unless the study has its own."""
        return self.catalog.labels_of(name for name, *_ in self.circuits)

    @property
    def labels(self) -> dict[str, str]:
        return self.inherited_labels | self.given.labels

    def describe(self) -> dict[str, Any]:
        """What `settings.json` holds beside the study's own settings."""
        known = self.catalog.all_circuits
        return {"circuits": {own: known[own].model_dump(mode="json") for own, *_ in self.circuits}}

    @cached_property
    def resolved(self) -> dict[str, Any]:
        """All that its results rest on, as its `settings.json` holds it."""
        own = self.settings.model_dump(mode="json", exclude=self.left_open) | {
            "labels": self.labels
        }
        return {"study": own, **self.describe()}

    @property
    def checks(self) -> list[str]:
        """The outputs of steps that can only refuse it."""
        return []

    @property
    def targets(self) -> list[str]:
        tables = contents_of(self.given.kind).tables(self.resolved)
        own = [self.file("report.html"), *(self.file(f"tables/{name}.tex") for name in tables)]
        return own + [file for name in self.sources for file in self.studies[name].targets]

    def file(self, name: str) -> str:
        return f"results/{self.name}/{name}"

    def run_file(self, run: RunKey, name: str) -> str:
        return self.file(f"runs/{run.folder}/{name}")

    def caption(self, figure: str) -> str:
        captions = contents_of(self.given.kind).figures(self.resolved)
        return captions.get(figure, "The mean over seeds, with its 95 % interval.")

    def named_study(self, name: str, kinds: Iterable[str], key: str) -> Any:
        choices = [other for other, study in self.studies.items() if study.given.kind in kinds]
        if name not in choices:
            hint = f"; {nearest(name, choices)}" if choices else ""
            raise Misplaced(f"no {' or '.join(kinds)} study {name!r}{hint}", key)
        return self.studies[name]

    # Steps

    def write_settings(self) -> Step:
        return Step("write_settings", self.file("settings.json"), settings=self.resolved)

    def audit_circuits(self) -> Step:
        files = [paths.circuit_file(own) for own in self.circuits]
        widest, deepest = max((own[1:] for own in self.circuits), default=(1, 1))
        return Step(
            "audit_circuits",
            self.file("audit.json"),
            {"circuits": files, "kernels": [paths.DOUBLE_KERNELS] if files else []},
            {"circuits": self.circuits},
            costs.simulation(widest, deepest, rows=3 * len(files)),
            stage="summary",
        )

    def collect_tables(self) -> Step:
        inputs = {"records": self.records, "settings": [self.file("settings.json")]}
        return self._summary("collect_tables", contents_of(self.given.kind).COLLECTED[0], inputs)

    def compare_models(self) -> Step:
        return self.from_collected("compare_models", "summary.csv")

    def plot_figure(self, figure: str) -> Step:
        style = [path for path in [Path("matplotlibrc")] if path.is_file()]
        output, inputs = f"figures/{figure}.pdf", {"data": self._data}
        return self._summary("plot_figure", output, inputs, {"name": figure}, style)

    def write_table(self, table: str) -> Step:
        inputs = {"data": self._data}
        return self._summary("write_table", f"tables/{table}.tex", inputs, {"name": table})

    def write_report(self) -> Step:
        # Each circuit is drawn once, at the least width and the greatest depth.
        size = min(((qubits, -layers) for _, qubits, layers in self.circuits), default=None)
        drawn = [own for own in self.circuits if (own[1], -own[2]) == size]
        figures = contents_of(self.given.kind).figures(self.resolved)
        inputs = {
            "data": self._data,
            "figures": [self.file(f"figures/{name}.png") for name in figures],
            "drawings": [paths.circuit_file(own, "circuit.png") for own in drawn],
            "records": self.records,
            "checks": self.checks,
        }
        return self._summary("write_report", "report.html", inputs, {"drawn": drawn}, _TEMPLATES)

    def from_collected(self, script: str, output: str) -> Step:
        names = ["settings.json", *contents_of(self.given.kind).COLLECTED]
        return self._summary(script, output, {"tables": [*map(self.file, names)]})

    @cached_property
    def _data(self) -> list[str]:
        """The files that its figures and tables are made from."""
        studies = [self, *(self.studies[name] for name in self.sources)]
        return [
            s.file(n) for s in studies for n in contents_of(s.given.kind).data_files(s.resolved)
        ]

    def _summary(
        self,
        script: str,
        output: str,
        inputs: Mapping[str, list[str]],
        settings: dict[str, Any] | None = None,
        others: Iterable[Path] = (),
    ) -> Step:
        report = Path(import_module(contents_of(self.given.kind).__name__).__path__[0])
        return Step(
            script,
            self.file(output),
            dict(inputs),
            settings or {},
            costs.Cost(len(self.runs), len(self.runs) / 100),  # a record takes up to a megabyte
            stage="summary",
            code_files=[*sorted(report.rglob("*.py")), *others],
            unused=("studies.*",),
        )


def sweep_axes(models: list[str], sweep: Sweep) -> dict[str, list[Any]]:
    return {"model": models, "qubits": sweep.qubits, "layers": sweep.layers, "seed": sweep.seeds}

"""The steps of a hardware study."""

from functools import cached_property
from pathlib import Path
from typing import Any

from qstudy.config.base import Misplaced
from qstudy.config.fake_devices import check_fake_device
from qstudy.config.hardware import Hardware, rehearsed_rows
from qstudy.studies import costs, paths
from qstudy.studies.run_key import RunKey
from qstudy.studies.step import Step
from qstudy.studies.study import Study
from qstudy.studies.supervised.study import Supervised

CLASSES = 10  # for estimates, before the data are read


class HardwareStudy(Study[Hardware]):
    settings_class, record_file, builds_on_others = Hardware, "hardware.json", True

    @cached_property
    def source(self) -> Supervised:
        return self.named_study(self.given.study, ["classify", "regress"], "study")

    @property
    def _trained(self) -> dict[str, list[Any]]:
        given = self.source.given
        circuits = [model for model in given.models if model in self.catalog.all_circuits]
        return {
            "models": circuits,
            "qubits": self.source.axes["qubits"],
            "layers": given.layers,
            "seeds": given.seeds,
        }

    def check(self) -> None:
        if self.given.is_simulated:
            check_fake_device(self.given.backend, "backend")
        if not self._trained["models"]:
            raise Misplaced(f"{self.source.name} trains no circuit", "study")
        for key, trained in self._trained.items():
            if others := [
                value for value in getattr(self.given, key) or () if value not in trained
            ]:
                choices = ", ".join(map(str, trained))
                message = (
                    f"{self.source.name} trains no circuit for {others[0]!r}; it has {choices}"
                )
                raise Misplaced(message, key)

    @cached_property
    def settings(self) -> Hardware:
        usual = self._trained | {"seeds": self._trained["seeds"][:1]}
        filled: dict[str, Any] = {
            key: getattr(self.given, key) or values for key, values in usual.items()
        }
        return self.given.model_copy(update=filled)

    @property
    def inherited_labels(self) -> dict[str, str]:
        return self.source.labels

    @property
    def models(self) -> list[str]:
        return self.settings.models or []

    @property
    def axes(self) -> dict[str, list[Any]]:
        """Of a cross-validation, the first fold."""
        own = self.settings
        axes = {axis: values for axis, values in self.source.axes.items() if axis != "test_under"}
        chosen: Any = {"qubits": own.qubits, "layers": own.layers, "seed": own.seeds}
        return axes | {"model": self.models, **chosen} | ({"fold": [1]} if "fold" in axes else {})

    @property
    def checks(self) -> list[str]:
        return self.source.checks

    def has_run(self, run: RunKey) -> bool:
        return self.source.has_run(run)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"task": self.source.given.kind}

    @property
    def left_open(self) -> set[str]:
        """A circuit's wires, which may differ from `qubits`, are known only once it is traced."""
        return {"rows_per_class"} if self.given.draws_by_width else set()

    @cached_property
    def _expected_rows(self) -> int:
        own, widest = self.settings, max(run.qubits for run in self.runs)
        return CLASSES * (rehearsed_rows(widest) if own.draws_by_width else own.rows_per_class)

    def submit_jobs(self) -> Step:
        own = self.settings
        executions = len(self.runs) * self._expected_rows * own.shots
        settings = own.model_dump(mode="json", exclude={"quickstart", "labels", *self.left_open})
        inputs = {
            "models": [self.source.run_file(run, "model.h5") for run in self.runs],
            "tests": [self.source.run_file(run, "test.h5") for run in self.runs],
        }
        return Step(
            "submit_jobs",
            self.file("submitted.json"),
            {**inputs, "kernels": paths.DOUBLE_KERNELS},
            {"name": self.name, "study": settings, "ledger": paths.LEDGER},
            costs.rehearsal(max(run.qubits for run in self.runs), executions),
            threads=4 if own.is_simulated else 1,
            service=None if own.is_simulated else "ibm",
        )

    def collect_jobs(self) -> Step:
        # This file changes whenever the step ends with usage that IBM has not settled.
        marker = Path(paths.LEDGER, f"{self.name}.pending")
        pending = marker.read_text() if marker.exists() else ""
        return Step(
            "collect_jobs",
            self.file("collected.json"),
            {"submitted": self.file("submitted.json")},
            {"name": self.name, "ledger": paths.LEDGER, "pending": pending},
            service=None if self.settings.is_simulated else "ibm",
        )

    def analyse_jobs(self, key: str) -> Step:
        run = RunKey.parse(key)
        trained = {name: self.source.run_file(run, f"{name}.h5") for name in ("model", "test")}
        return Step(
            "analyse_jobs",
            self.run_file(run, self.record_file),
            {"collected": self.file("collected.json"), "kernels": paths.DOUBLE_KERNELS, **trained},
            {"run": run.columns, "ledger": paths.LEDGER},
            costs.simulation(run.qubits, run.layers, self._expected_rows),
            stage="analysis",
        )

    def fit_outputs(self) -> Step:
        return self.from_collected("fit_outputs", "fits.csv")


STUDY = HardwareStudy

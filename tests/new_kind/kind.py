from pathlib import Path
from typing import Literal

from qstudy.config.study import Sweep
from qstudy.studies import paths
from qstudy.studies.checks import check_circuits
from qstudy.studies.run_key import RunKey
from qstudy.studies.step import Step
from qstudy.studies.study import Study, sweep_axes


class Gates(Sweep):
    kind: Literal["gates"]
    circuits: list[str]


class GatesStudy(Study):
    settings_class, record_file = Gates, "gates.json"

    def check(self):
        check_circuits(self.catalog, self.given, self.models, "circuits")

    @property
    def models(self):
        return self.given.circuits

    @property
    def axes(self):
        return sweep_axes(self.models, self.given)

    def count_gates(self, key):
        run, script = RunKey.parse(key), Path(__file__).with_name("count_gates.py")
        inputs = {"circuit": paths.circuit_file(run.circuit)}
        return Step(script, self.run_file(run, self.record_file), inputs, {"run": run.columns})


STUDY = GatesStudy

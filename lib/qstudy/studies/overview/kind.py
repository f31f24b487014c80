"""An overview has no runs. Its report reads the tables of other studies."""

import math
from collections import ChainMap
from typing import Any

from qstudy.config.base import Misplaced
from qstudy.studies.overview.settings import Overview
from qstudy.studies.study import Study


class OverviewStudy(Study[Overview]):
    settings_class, builds_on_others = Overview, True

    def check(self) -> None:
        names, scanned = self.given.studies, self.given.trainability
        members = [self.named_study(name, ["classify"], "studies") for name in names]
        first = members[0].given
        for study in members:
            varied = [
                own for axis, own in study.axes.items() if axis not in ("model", "seed", "fold")
            ]
            size = study.axes["qubits"], study.given.layers
            if math.prod(map(len, varied)) > 1 or size != (first.qubits, first.layers):
                message = f"expected one size and scaling, the same in all; see {study.name}"
                raise Misplaced(message, "studies")
        if scanned:
            scan = self.named_study(scanned, ["trainability"], "trainability").given
            if first.qubits[0] not in scan.qubits or first.layers[0] not in scan.layers:
                raise Misplaced(f"it leaves out the size of {names[0]}", "trainability")
            if not set(scan.circuits) & set(first.models):
                raise Misplaced(f"it shares no circuit with {names[0]}", "trainability")

    @property
    def models(self) -> list[str]:
        return []

    @property
    def sources(self) -> list[str]:
        return self.given.sources

    @property
    def inherited_labels(self) -> dict[str, str]:
        """Where its studies differ, those of the first."""
        return dict(ChainMap(*(self.studies[name].labels for name in self.sources)))

    def describe(self) -> dict[str, Any]:
        return {}


STUDY = OverviewStudy

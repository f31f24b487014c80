"""The steps of a manifold study."""

import math
from typing import Any

from qstudy.config.base import Misplaced, nearest
from qstudy.config.clouds import Points, Shape
from qstudy.config.manifold import OURS, Manifold
from qstudy.studies import costs
from qstudy.studies.run_key import RunKey
from qstudy.studies.step import Step
from qstudy.studies.study import Study

BYTES_PER_POINT = 24  # in a user's file
ONE_PATCH = 3_000  # points; such a cloud takes a second or two on one thread


class ManifoldStudy(Study[Manifold]):
    settings_class, record_file = Manifold, "manifold.json"

    def check(self) -> None:
        datasets, paths = self.catalog.all_datasets, self.given.paths
        clouds = [
            n for n, d in datasets.items() if isinstance(d, Points | Shape) or d.kind == "digits"
        ]
        for name in self.dataset_names:
            if name not in clouds:
                raise Misplaced(f"no cloud of points {name!r}; {nearest(name, clouds)}", "dataset")
            rows, last = getattr(datasets[name], "points", 0), max(map(max, paths), default=0)
            if rows and last >= rows:
                raise Misplaced(f"{name} has no row {last}; they run from 0 to {rows - 1}", "paths")
        if paths and not self._ours:
            raise Misplaced("paths need the method quantum or published", "paths")

    @property
    def _ours(self) -> list[str]:
        return [method for method in self.given.methods if method in OURS]

    @property
    def models(self) -> list[str]:
        controls = self.given.controls if self._ours else []
        return [*dict.fromkeys([*self.given.methods, *controls])]

    @property
    def dataset_names(self) -> list[str]:
        return self.given.dataset

    @property
    def axes(self) -> dict[str, list[Any]]:
        return {"model": self.models, "seed": self.given.seeds, "dataset": self.dataset_names}

    def describe(self) -> dict[str, Any]:
        datasets = self.catalog.all_datasets
        clouds = {name: datasets[name].model_dump(mode="json") for name in self.dataset_names}
        return {"datasets": clouds, "controls": dict.fromkeys(self._ours, self.given.controls)}

    def learn_manifold(self, cloud_key: str) -> Step:
        run, ours = RunKey.parse(cloud_key), ["layout", "paths"]
        cloud: Any = self.catalog.all_datasets[run.dataset or ""]
        keys = {"quantum": ours, "published": [*ours, "published"]}.get(run.model, ["neighbours"])
        study = self.settings.model_dump(mode="json", include={"dimensions", *keys})
        if isinstance(cloud, Points):
            points = math.ceil(cloud.path.stat().st_size / BYTES_PER_POINT)
        else:
            points = cloud.points if isinstance(cloud, Shape) else cloud.extent.rows
        return Step(
            "learn_manifold",
            self.run_file(run, self.record_file),
            settings={"run": run.columns, "dataset": cloud.model_dump(mode="json"), "study": study},
            cost=costs.manifold(run.model, points),
            stage="manifold",
            threads=1 if points <= ONE_PATCH else 8,
            sources=[cloud.path] if isinstance(cloud, Points) else (),
        )


STUDY = ManifoldStudy

"""Every step of a configuration: those of its studies, and those that studies share."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from qstudy.config.circuits import UserCircuit
from qstudy.config.data_forms import Dataset
from qstudy.config.datasets import Download, Published
from qstudy.config.own_data import OwnData
from qstudy.core.files import fingerprint
from qstudy.errors import QStudyError
from qstudy.studies import costs, paths
from qstudy.studies.config import KINDS, Config
from qstudy.studies.contents import contents_of
from qstudy.studies.step import Step
from qstudy.studies.supervised.study import Supervised

COMPILING = costs.Cost(seconds=60)


def one_of(names: Iterable[str]) -> str:
    """A wildcard's constraint."""
    return "|".join(names) or "(?!)"


class Plan:
    def __init__(self, config: Config) -> None:
        self.config, self.studies = config, config.all_studies
        self.step = cache(self._step)

    def _step(self, name: str, study: str | None = None, **wildcards: str) -> Step:
        """The step that the rule `name` stands for, with these wildcards."""
        owner = self if study is None else self.studies[study]
        if not hasattr(owner, name):
            raise QStudyError(f"{study} is a kind of study that has no step {name}")
        return getattr(owner, name)(**wildcards)

    def targets(self, studies: Iterable[str]) -> list[str]:
        return [file for name in studies for file in self.studies[name].targets]

    def studies_of(self, kind: str) -> str:
        return one_of(name for name, own in self.studies.items() if own.given.kind == kind)

    def training_studies(self, gpu: bool = False, folds: int = 0) -> str:
        wanted = [
            own for own in self._supervised if (own.may_use_gpu, own.stacked_folds) == (gpu, folds)
        ]
        return one_of(own.name for own in wanted)

    def hardware_studies(self, is_simulated: bool) -> str:
        given = self.config.studies.items()
        return one_of(n for n, own in given if getattr(own, "is_simulated", None) == is_simulated)

    def front_ends_on(self, gpu: bool) -> str:
        studies = self._front_ends.items()
        return one_of(name for name, own in studies if (own.given.device != "cpu") == gpu)

    @property
    def collected(self) -> dict[str, list[str]]:
        """The tables that each kind of study gathers from its records."""
        return {kind: files for kind in KINDS if (files := contents_of(kind).COLLECTED)}

    @property
    def own_rules(self) -> list[Path]:
        """The rules that kinds of study bring in their folders."""
        return sorted(Path(__file__).parent.glob("*/rules.smk"))

    @property
    def stacked_folds(self) -> list[int]:
        """Each number of folds that some study trains in one job."""
        return sorted({own.stacked_folds for own in self._supervised} - {0})

    @property
    def tested_under(self) -> dict[str, list[str]]:
        """The conditions of each study that tests its runs in jobs of their own."""
        return {own.name: own.tested_under for own in self._supervised if own.tested_under}

    @property
    def _supervised(self) -> list[Supervised]:
        return [own for own in self.studies.values() if isinstance(own, Supervised)]

    @cached_property
    def _front_ends(self) -> dict[str, Supervised]:
        """Studies share a pretrained front end that has the same settings."""
        return {name: study for study in self._supervised for name in study.front_ends}

    # Steps

    def fetch_file(self, file: str) -> Step:
        output = paths.DOWNLOAD.format(file=file)
        return Step(
            "fetch_file", output, settings=self._all_downloads[file]._asdict(), is_kept=True
        )

    def load_dataset(self, dataset: str, ending: str) -> Step:
        own: Any = self._dataset(dataset)
        return Step(
            "load_dataset",
            paths.DATASET.format(dataset=dataset, ending=ending),
            {"files": [paths.DOWNLOAD.format(file=file) for file in self._downloads(dataset)]},
            {"dataset": own.conversion, "task": "regression" if ending else "classification"},
            costs.conversion(own.extent),
            threads=8 if own.kind in ("coco", "images") else 1,
            sources=own.files_read if isinstance(own, OwnData) else (),
            unused=("data.formats.*",),
            but=f"data.formats.{own.reader}",
        )

    def fetch_encoder(self, dataset: str) -> Step:
        settings = {"encoder": self._dataset(dataset).embedding["encoder"]}
        output = paths.ENCODER.format(dataset=dataset)
        return Step("fetch_encoder", output, settings=settings, service="huggingface")

    def embed_texts(self, dataset: str, ending: str) -> Step:
        own, names = self._dataset(dataset), {"dataset": dataset, "ending": ending}
        folder = Path(own.embedding["encoder"])  # if it is local, new weights embed again
        sources = sorted(filter(Path.is_file, folder.glob("*.*"))) if folder.is_dir() else []
        return Step(
            "embed_texts",
            paths.EMBEDDINGS.format(**names),
            {"dataset": paths.DATASET.format(**names), "encoder": paths.ENCODER.format(**names)},
            {"encoder": own.embedding},
            costs.embedding(own.extent),
            threads=16,
            sources=sources,
        )

    def compile_kernels(self, precision: str) -> Step:
        output = paths.KERNELS.format(precision=precision)
        return Step("compile_kernels", output, settings={"precision": precision}, cost=COMPILING)

    def trace_circuit(self, model: str, qubits: str, layers: str) -> Step:
        if (circuit := self.config.all_circuits.get(model)) is None:
            raise QStudyError(f"no circuit is called {model!r}")
        is_own, size = isinstance(circuit, UserCircuit), (int(qubits), int(layers))
        megabytes, seconds = costs.simulation(*size, rows=100)  # PennyLane checks the trace
        return Step(
            "trace_circuit",
            paths.circuit_file((model, *size)),
            {"kernels": paths.DOUBLE_KERNELS},
            {"circuit": circuit.structure, "size": size},
            costs.Cost(2 * megabytes, seconds),
            stage="circuits",
            code_files=[circuit.file] if isinstance(circuit, UserCircuit) else (),
            unused=("circuits.builtin.*", *(() if is_own else ["tracing.from_q*"])),
            but=f"circuits.builtin.{circuit.module}",
        )

    def trace_grid(self, model: str, qubits: str, layers: str) -> Step:
        first, size = self.trace_circuit(model, qubits, layers), (int(qubits), int(layers))
        circuit = self.config.all_circuits[model]
        megabytes, seconds = costs.simulation(size[0], max(circuit.depths([size[1]])), rows=100)
        return replace(
            first,
            script="trace_grid",
            output=paths.circuit_file((model, *size), "grid.json"),
            settings={"circuits": circuit.structures, "size": size},
            cost=costs.Cost(2 * megabytes, (1 + seconds) * len(circuit.structures)),
        )

    def draw_circuit(self, model: str, qubits: str, layers: str) -> Step:
        circuit = model, int(qubits), int(layers)
        return Step(
            "draw_circuit",
            paths.circuit_file(circuit, "circuit.pdf"),
            {"circuit": paths.circuit_file(circuit)},
            stage="circuits",
            sources=[path for path in [Path("matplotlibrc")] if path.is_file()],
        )

    def train_front_end(self, front_end: str, repeat: str) -> Step:
        return self._front_ends[front_end].train_front_end(front_end, repeat)

    def _dataset(self, name: str) -> Dataset:
        if not isinstance(found := self.config.all_datasets[name], Dataset):
            raise QStudyError(f"{name} is a cloud of points, which only a manifold study reads")
        return found

    def _downloads(self, name: str) -> dict[str, Download]:
        """Data sets share a file that has the same checksum."""
        if not isinstance(dataset := self.config.all_datasets[name], Published):
            return {}
        found = {}
        for file in dataset.downloads(name):
            copy = f"_{fingerprint(file.checksum)[:8]}" if file.name in dataset.checksums else ""
            found[f"{dataset.kind}{copy}/{file.name}"] = file
        return found

    @cached_property
    def _all_downloads(self) -> dict[str, Download]:
        """Where two data sets name one file, a user's source comes before the official address."""
        datasets = self.config.all_datasets
        names = sorted(datasets, key=lambda name: bool(getattr(datasets[name], "source", None)))
        return {path: file for name in names for path, file in self._downloads(name).items()}

"""Prints the configuration's reference page, from the models: `make docs`."""

import json
from collections.abc import Iterator
from inspect import get_annotations, getdoc
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from qstudy.config import circuits, conditions, datasets, generated, own_data, own_models
from qstudy.config.base import Section
from qstudy.config.clouds import Points, Shape
from qstudy.config.data_forms import Images
from qstudy.config.hardware import Hardware
from qstudy.config.manifold import Manifold
from qstudy.config.published_manifold import PublishedParameters
from qstudy.config.splits import Features, Limits, Split, Tuning
from qstudy.config.study import StudySettings, Sweep
from qstudy.config.table_format import TableFormat
from qstudy.config.training import Pretraining, Training
from qstudy.studies.classify.kind import Classify
from qstudy.studies.config import Config
from qstudy.studies.metrics.settings import Metrics
from qstudy.studies.overview.settings import Overview
from qstudy.studies.regress.kind import Regress
from qstudy.studies.supervised.settings import SupervisedSettings
from qstudy.studies.trainability.settings import Trainability

_SECTIONS: dict[str, type[Section]] = {
    "Top level": Config,
    "`datasets.NAME`": datasets.Published,
    "`datasets.NAME`: COCO": datasets.Coco,
    "`datasets.NAME`: EEG": datasets.Eeg,
    "`datasets.NAME`: texts": datasets.Texts,
    "`datasets.NAME`: images": Images,
    "`datasets.NAME`: generated": generated.Generated,
    "`datasets.NAME`: hidden manifold": generated.HiddenManifold,
    "`datasets.NAME`: two curves": generated.TwoCurves,
    "`datasets.NAME`: hyperplanes and parity": generated.HyperplanesParity,
    "`datasets.NAME`: your own": own_data.OwnData,
    "`datasets.NAME`: a table": own_data.Table,
    "`datasets.NAME`: a table's format": TableFormat,
    "`datasets.NAME`: arrays": own_data.ArrayFile,
    "`datasets.NAME`: a folder of images": own_data.ImageFolder,
    "`datasets.NAME`: your own points": Points,
    "`datasets.NAME`: generated surfaces": Shape,
    "`circuits.NAME`": circuits.Circuit,
    "`circuits.NAME`: QCNN": circuits.Qcnn,
    "`circuits.NAME`: dilated QCNN": circuits.DilatedQcnn,
    "`circuits.NAME`: strongly entangling": circuits.StronglyEntangling,
    "`circuits.NAME`: encodings": circuits.Encoding,
    "`circuits.NAME`: hardware-efficient": circuits.HardwareEfficient,
    "`circuits.NAME`: feature maps": circuits.FeatureMap,
    "`circuits.NAME`: Sim et al.": circuits.Sim,
    "`circuits.NAME`: your own": circuits.UserCircuit,
    "`models.NAME`": own_models.NamedModel,
    "`models.NAME`: a kernel": own_models.KernelModel,
    "`models.NAME`: your own": own_models.OwnModel,
    "`models.NAME`: an estimator": own_models.SklearnModel,
    "`models.NAME`, a head or a front end: a file": own_models.ModelFile,
    "`conditions.NAME`": conditions.Condition,
    "`conditions.NAME`: a channel's strengths": conditions.Strengths,
    "`conditions.NAME.readout`": conditions.ReadoutError,
    "`studies.NAME`": StudySettings,
    "`studies.NAME`: sizes and seeds": Sweep,
    "`studies.NAME`: metrics": Metrics,
    "`studies.NAME`: classify and regress": SupervisedSettings,
    "`studies.NAME`: classify": Classify,
    "`studies.NAME`: regress": Regress,
    "`studies.NAME`: trainability": Trainability,
    "`studies.NAME`: hardware": Hardware,
    "`studies.NAME`: manifold": Manifold,
    "`studies.NAME`: overview": Overview,
    "`studies.NAME.split`": Split,
    "`studies.NAME.split.limits`": Limits,
    "`studies.NAME.tuning`": Tuning,
    "`studies.NAME.features`": Features,
    "`studies.NAME.training`": Training,
    "`studies.NAME.pretraining`": Pretraining,
    "`studies.NAME.published`": PublishedParameters,
}
_SHARED = (
    datasets.Published,
    Images,
    generated.Generated,
    TableFormat,
    own_data.OwnData,
    circuits.Circuit,
    StudySettings,
    Sweep,
    SupervisedSettings,
    own_models.NamedModel,
    own_models.OwnModel,
    Training,
)  # listed once
_INTRODUCTION = """# Configuration

<!-- Generated from the settings' classes by `make docs`. -->

Snakemake reads `config.yaml` in the working directory, and qstudy checks it before any job starts.
A name has letters, digits, `_` and `-`, and starts with a letter.
[Built-in circuits](circuits.md) and [data sets](data.md) need no entry of their own unless you
change a setting. Your own names come before built-in ones.
"""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(value := field.default, Section | dict | None):
        return ""
    rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 4))
    return f"`{json.dumps(rounded)}`".replace('"', "")


def _lines() -> Iterator[str]:
    yield _INTRODUCTION
    for title, section in _SECTIONS.items():
        yield f"## {title}\n\n{getdoc(section)}\n\n| Key | Default | Meaning |\n|---|---|---|"
        inherited = [k for base in _SHARED if issubclass(section, base) for k in base.model_fields]
        for key, field in sorted(
            section.model_fields.items(), key=lambda f: not f[1].is_required()
        ):
            if not field.description or (key in inherited and key not in get_annotations(section)):
                continue
            meaning = field.description
            if get_origin(field.annotation) is Literal:
                meaning = f"{' or '.join(f'`{c}`' for c in get_args(field.annotation))}. {meaning}"
            yield f"| `{key}` | {_default(field)} | {meaning} |"
        yield ""


def reference_page() -> str:
    return "\n".join(_lines())


if __name__ == "__main__":
    print(reference_page(), end="")

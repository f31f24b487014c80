"""IMDb and SST-2."""

import csv
import re
import tarfile
from collections.abc import Sequence
from io import TextIOWrapper
from zipfile import ZipFile

import numpy as np

from qstudy.config.datasets import Imdb, Sst2
from qstudy.core.files import StrPath
from qstudy.core.hdf5 import Arrays, save_arrays
from qstudy.data.formats.parts import Conversion, Part, joined


def _with_twins(train: Part, held_out: Part, classes: Sequence[str]) -> Arrays:
    """`twins` gives equal texts the same number, so that a split can keep them on one side."""
    arrays = joined(train, held_out, classes)
    first: dict[str, int] = {}
    twins = [first.setdefault(text, row) for row, text in enumerate(arrays["inputs"])]
    return arrays | {"twins": np.array(twins)}


def imdb(path: StrPath, classes: Sequence[str]) -> Arrays:
    reviews: dict[str, list[tuple[int, int, str]]] = {"train": [], "test": []}
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            found = re.search(r"/(train|test)/(neg|pos)/(\d+)_\d+\.txt$", member.name)
            if found and (file := archive.extractfile(member)):
                label = int(found[2] == "pos")
                reviews[found[1]].append((label, int(found[3]), file.read().decode()))

    def part(name: str) -> Part:
        rows = sorted(reviews[name])
        return np.array([text for *_, text in rows], object), [label for label, *_ in rows]

    return _with_twins(part("train"), part("test"), classes)


def sst2(path: StrPath, classes: Sequence[str]) -> Arrays:
    """The held-out rows are `dev.tsv`, since `test.tsv` has no labels."""

    def part(name: str) -> Part:
        with ZipFile(path) as archive, archive.open(f"SST-2/{name}.tsv") as file:
            lines = TextIOWrapper(file, "utf-8-sig", newline="")
            rows = [*csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)]
        return np.array([r["sentence"] for r in rows], object), [int(r["label"]) for r in rows]

    return _with_twins(part("train"), part("dev"), classes)


def convert(dataset: Imdb | Sst2, job: Conversion) -> None:
    (path,) = job.paths.values()
    read = imdb if dataset.kind == "imdb" else sst2
    save_arrays(job.target, read(path, dataset.class_names))

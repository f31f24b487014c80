"""COCO 2017. It is a detection set, so one label per image is a rule of ours."""

import json
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

from qstudy.config.datasets import Coco
from qstudy.core.hdf5 import writing
from qstudy.core.progress import Progress, log
from qstudy.data.formats.parts import Conversion, labelled, reading
from qstudy.data.images import pixels_of

IMAGENET = {
    "mean": 255 * np.array([0.485, 0.456, 0.406]),
    "deviation": 255 * np.array([0.229, 0.224, 0.225]),
}
IMAGES_AT_ONCE = 64


def _without_outlines(fields: dict[str, Any]) -> dict[str, Any]:
    """The outlines would take gigabytes as Python lists."""
    fields.pop("segmentation", None)
    return fields


def _labels(annotations: ZipFile, part: str, rule: str) -> tuple[dict[str, int], list[str]]:
    """The label of each image that has an annotation, by file name, and the class names."""
    with annotations.open(f"annotations/instances_{part}.json") as file:
        content = json.load(file, object_hook=_without_outlines)
    positions = {category["id"]: place for place, category in enumerate(content["categories"])}
    objects = defaultdict(list)
    for annotation in content["annotations"]:
        objects[annotation["image_id"]].append(annotation)
    labels = {}
    for image in content["images"]:
        if found := objects[image["id"]]:
            chosen = found[0] if rule == "first" else max(found, key=lambda one: one["area"])
            labels[f"{part}/{image['file_name']}"] = positions[chosen["category_id"]]
    if skipped := len(content["images"]) - len(labels):
        log.info("COCO: left out %d of the images in %s, for having no annotation", skipped, part)
    return labels, [category["name"] for category in content["categories"]]


def convert(dataset: Coco, job: Conversion) -> None:
    """Reads the images from their archives and writes them, a few at a time."""
    paths, size, rule = job.paths, dataset.size, dataset.label
    with ZipFile(paths["annotations_trainval2017.zip"]) as annotations:
        train, classes = _labels(annotations, "train2017", rule)
        held_out, _ = _labels(annotations, "val2017", rule)
    arrays = labelled([*train.values()], [*held_out.values()], classes) | IMAGENET
    names = [*train, *held_out]
    progress = Progress("Converting COCO", len(names))
    with (
        ZipFile(paths["train2017.zip"]) as train_archive,
        ZipFile(paths["val2017.zip"]) as held_out_archive,
        ThreadPoolExecutor(job.threads) as pool,
        writing(job.target, arrays) as file,
    ):

        def decode(name: str) -> Any:
            archive = train_archive if name in train else held_out_archive
            with reading(f"the image {name} in {archive.filename}"):
                return pixels_of(BytesIO(archive.read(name)), (size, size, 3))

        inputs = file.create_dataset("inputs", (len(names), size, size, 3), np.uint8)
        for start in range(0, len(names), IMAGES_AT_ONCE):
            images = np.stack([*pool.map(decode, names[start : start + IMAGES_AT_ONCE])])
            inputs[start : start + len(images)] = images
            progress.step(f"image {start:,} of {len(names):,}", len(images))

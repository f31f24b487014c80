"""Official formats to HDF5: small archives made here, and the real samples."""

import gzip
import io
import json
import pickle
import tarfile
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image
from qstudy.config.datasets import parse_dataset
from qstudy.core.hdf5 import load_arrays
from qstudy.data.converting import convert
from qstudy.errors import QStudyError
from samples import sample_files, sample_folder


def converted(folder, paths, **settings):
    convert(parse_dataset(settings), paths, folder / "out" / "data.h5", threads=2)
    return load_arrays(folder / "out" / "data.h5")


def cifar_archive(path, batch):
    with tarfile.open(path, "w:gz") as archive:
        for name in [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]:
            member = tarfile.TarInfo(f"cifar-10-batches-py/{name}")
            member.size = len(batch)
            archive.addfile(member, io.BytesIO(batch))
    return {path.name: path}


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the pickle was run",)


@pytest.mark.parametrize("protocol", [2, 4])
def test_cifar_planes_become_pixels_and_no_pickle_is_run(tmp_path, protocol):
    planes = np.random.default_rng(0).integers(0, 256, (2, 3, 32, 32), np.uint8)
    batch = {"trap": Trap(), "labels": [7, 0], "data": planes.reshape(2, -1)}
    paths = cifar_archive(tmp_path / "c.tar.gz", pickle.dumps(batch, protocol))
    arrays = converted(tmp_path, paths, kind="cifar10")
    np.testing.assert_array_equal(arrays["inputs"][-2:, 5, 9], planes[:, :, 5, 9])
    assert arrays["labels"].tolist() == [7, 0] * 6
    assert arrays["held_out"].tolist() == [False] * 10 + [True] * 2


def test_the_cifar_sample_is_as_pickle_reads_it(tmp_path):
    paths = sample_files("cifar10")
    arrays = converted(tmp_path, paths, kind="cifar10")
    with tarfile.open(*paths.values()) as archive:
        batch, meta = (
            pickle.load(archive.extractfile(f"cifar-10-batches-py/{name}"), encoding="latin1")
            for name in ("test_batch", "batches.meta")
        )
    held_out = arrays["held_out"]
    assert (len(held_out), arrays["labels"][held_out].tolist()) == (11_000, batch["labels"])
    pixels = arrays["inputs"][held_out].transpose(0, 3, 1, 2).reshape(1000, -1)
    np.testing.assert_array_equal(pixels, batch["data"])
    assert arrays["classes"].tolist() == meta["label_names"]


@pytest.mark.parametrize(
    ("kind", "first_labels", "mean"),
    [("mnist", [5, 0, 4, 1, 9], 0.1307), ("fashion_mnist", [9, 0, 0, 3, 0], 0.2860)],
)
def test_idx_sets_have_their_well_known_statistics(tmp_path, kind, first_labels, mean):
    arrays = converted(tmp_path, sample_files(kind), kind=kind)
    assert (arrays["inputs"].shape, arrays["held_out"].sum()) == ((70_000, 28, 28, 1), 10_000)
    assert arrays["labels"][:5].tolist() == first_labels
    assert arrays["inputs"][:60_000].mean() / 255 == pytest.approx(mean, abs=1e-4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(bytes(99), mtime=0), "magic number 2051, got 0"),
        (gzip.compress(bytes(99), mtime=0)[:-9], "EOF"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, content, message):
    (path := tmp_path / "bad.gz").write_bytes(content)
    paths = dict.fromkeys(parse_dataset({"kind": "mnist"}).files, path)
    with pytest.raises(QStudyError, match=rf"cannot read .*bad\.gz: .*{message}"):
        converted(tmp_path, paths, kind="mnist")
    assert not (tmp_path / "out").exists()


def coco_archives(folder, spoil=lambda jpeg: jpeg):
    """Image 1 is red with two objects, 2 is grey-scale, and 3 has no annotation."""
    content = {
        "categories": [{"id": 1, "name": "person"}, {"id": 13, "name": "stop sign"}],
        "images": [{"id": number, "file_name": f"{number}.jpg"} for number in (1, 2, 3)],
        "annotations": [
            {"image_id": image, "category_id": category, "area": area, "segmentation": [[0]]}
            for image, category, area in [(1, 13, 5), (2, 1, 5), (1, 1, 50)]
        ],
    }
    paths = {name: folder / name for name in parse_dataset({"kind": "coco"}).files}
    with ZipFile(paths["annotations_trainval2017.zip"], "w") as annotations:
        for part in ("train2017", "val2017"):
            annotations.writestr(f"annotations/instances_{part}.json", json.dumps(content))
            with ZipFile(paths[f"{part}.zip"], "w") as archive:
                for number, (mode, colour) in enumerate([("RGB", "red"), ("L", 99)], 1):
                    Image.new(mode, (300, 200), colour).save(jpeg := io.BytesIO(), "jpeg")
                    archive.writestr(f"{part}/{number}.jpg", spoil(jpeg.getvalue()))
    return paths


@pytest.mark.parametrize(("rule", "labels"), [("first", [1, 0]), ("largest", [0, 0])])
def test_cocos_label_rules(tmp_path, rule, labels):
    arrays = converted(tmp_path, coco_archives(tmp_path), kind="coco", size=8, label=rule)
    assert arrays["labels"].tolist() == labels * 2
    np.testing.assert_allclose(arrays["inputs"][:2, 4, 4], [[255, 0, 0], [99, 99, 99]], atol=2)


@pytest.mark.parametrize("spoil", [lambda jpeg: jpeg[:-300], lambda jpeg: b"<html>"])
def test_a_corrupt_image_is_named_and_leaves_nothing(tmp_path, spoil):
    with pytest.raises(QStudyError, match=r"the image train2017/1\.jpg in .*train2017\.zip"):
        converted(tmp_path, coco_archives(tmp_path, spoil), kind="coco")
    assert list((tmp_path / "out").iterdir()) == []


def test_the_coco_sample(tmp_path):
    first, largest = (
        converted(tmp_path, sample_files("coco"), kind="coco", size=8, label=rule)
        for rule in ("first", "largest")
    )
    counts = np.bincount(first["labels"][~first["held_out"]])
    assert (len(first["labels"]), len(first["classes"])) == (208, 80)
    assert (np.count_nonzero(counts), counts.max()) == (48, 17)
    assert (first["labels"] != largest["labels"]).sum() == 105


@pytest.mark.parametrize(("rate", "shape"), [(16, (216, 64, 51, 1)), (1.6, (210, 64, 6, 1))])
def test_the_eeg_sample_gives_the_published_trials(tmp_path, rate, shape):
    with tarfile.open(next(sample_folder("eeg").iterdir())) as archive:
        archive.extractall(tmp_path, filter="data")
    settings = {"kind": "eeg", "subjects": 5, "rate": rate}
    paths = {name: tmp_path / name for name in parse_dataset(settings).files}
    arrays = converted(tmp_path, paths, **settings)
    assert (arrays["inputs"].shape, set(arrays["groups"])) == (shape, {1, 2, 3, 4, 5})
    assert arrays["labels"][:4].tolist() == [1, 0, 0, 1]  # S001R04 begins T2, T1, T1, T2
    assert 0.005 < arrays["inputs"].std() < 0.2  # millivolts


def test_imdb(tmp_path):
    arrays = converted(tmp_path, sample_files("imdb"), kind="imdb")
    assert arrays["labels"].tolist() == ([0] * 12_500 + [1] * 12_500) * 2
    assert sum("\x85" in text for text in arrays["inputs"]) == 681
    assert len(np.intersect1d(*np.split(arrays["twins"], 2))) == 123


def test_sst2(tmp_path):
    arrays = converted(tmp_path, sample_files("sst2"), kind="sst2")
    train, dev = np.split(arrays["labels"], [67_349])
    assert (len(dev), round(train.mean(), 3), round(dev.mean(), 3)) == (872, 0.558, 0.509)

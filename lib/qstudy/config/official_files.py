"""Where each data set is published, with the checksums that torchvision and TFDS list."""

from typing import NamedTuple


class OfficialFile(NamedTuple):
    url: str
    sha256: str | None  # None for PhysioNet's files, whose sums MNE ships
    unpacked_md5: str | None = None  # also accepts a copy that was compressed anew, as Debian's is


Files = dict[str, OfficialFile]


def _by_name(*files: OfficialFile) -> Files:
    return {file.url.rpartition("/")[2]: file for file in files}


def _idx_files(folder: str, *sums: tuple[str, str]) -> Files:
    kinds = ("images-idx3", "labels-idx1")
    urls = [f"{folder}/{part}-{kind}-ubyte.gz" for part in ("train", "t10k") for kind in kinds]
    return _by_name(*(OfficialFile(url, *pair) for url, pair in zip(urls, sums, strict=True)))


CIFAR10 = _by_name(
    OfficialFile(
        "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz",
        "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce",
    )
)
MNIST = _idx_files(
    "https://ossci-datasets.s3.amazonaws.com/mnist",
    (
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "6bbc9ace898e44ae57da46a324031adb",
    ),
    (
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "a25bea736e30d166cdddb491f175f624",
    ),
    (
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "2646ac647ad5339dbf082846283269ea",
    ),
    (
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        "27ae3e4e09519cfbb04c329615203637",
    ),
)
FASHION_MNIST = _idx_files(
    "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
    (
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "f4a8712d7a061bf5bd6d2ca38dc4d50a",
    ),
    (
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "9018921c3c673c538a1fc5bad174d6f9",
    ),
    (
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "8181f5470baa50b63fa0f6fddb340f0a",
    ),
    (
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        "15d484375f8d13e6eb1aabb0c3f46965",
    ),
)
COCO = _by_name(
    OfficialFile(
        "http://images.cocodataset.org/annotations/annotations_trainval2017.zip",
        "113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268",
    ),
    OfficialFile(
        "http://images.cocodataset.org/zips/train2017.zip",
        "69a8bb58ea5f8f99d24875f21416de2e9ded3178e903f1f7603e283b9e06d929",
    ),
    OfficialFile(
        "http://images.cocodataset.org/zips/val2017.zip",
        "4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05",
    ),
)
IMDB = _by_name(
    OfficialFile(
        "http://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
        "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
    )
)
SST2 = _by_name(
    OfficialFile(
        "https://dl.fbaipublicfiles.com/glue/data/SST-2.zip",
        "d67e16fb55739c1b32cdce9877596db1c127dc322d93c082281f64057c16deaa",
    )
)


def eeg_files(subjects: list[int]) -> Files:
    """Runs 4, 8 and 12, in which a subject imagines moving the left or the right fist."""
    names = [f"S{s:03}/S{s:03}R{run:02}.edf" for s in subjects for run in (4, 8, 12)]
    folder = "https://physionet.org/files/eegmmidb/1.0.0"
    return {name: OfficialFile(f"{folder}/{name}", None) for name in names}

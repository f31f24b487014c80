"""The `datasets` section."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, model_validator

from qstudy.config import official_files
from qstudy.config.base import ONE_OR_MORE, Count, Faults, Misplaced, nearest
from qstudy.config.bundled import BreastCancer, Diabetes, Digits, Iris, Wine
from qstudy.config.clouds import Points, Shape
from qstudy.config.data_forms import KIND, Builtin, Encoder, Extent, Images
from qstudy.config.generated import HiddenManifold, HyperplanesParity, LinearlySeparable, TwoCurves
from qstudy.config.official_files import Files
from qstudy.config.own_data import ArrayFile, ImageFolder, Table
from qstudy.core.limits import MAX_IMAGE_SIDE


class Download(NamedTuple):
    """One file of a data set."""

    dataset: str
    name: str
    location: str  # an address or a path
    official_url: str
    checksum: str | None  # algorithm:digits; None stands for the one that MNE ships
    unpacked_md5: str | None


def is_address(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def _check_source(source: str) -> str:
    if "://" in source and not is_address(source):
        raise ValueError("expected a folder, or an address that starts with http:// or https://")
    # Reports and logs show the source.
    if is_address(source) and ("@" in urlsplit(source).netloc or "?" in source):
        raise ValueError("expected an address with no password or query; put logins in ~/.netrc")
    return source


def _name_algorithm(checksum: str) -> str:
    found = re.fullmatch(r"(?:md5:)?([0-9a-f]{32})|(?:sha256:)?([0-9a-f]{64})", checksum.lower())
    if not found:
        raise ValueError(f"expected the 64 digits of a SHA-256 or 32 of an MD5, got {checksum!r}")
    return f"md5:{found[1]}" if found[1] else f"sha256:{found[2]}"


class Published(Builtin):
    """Every entry has a `kind`, which is by default its name. `digits`, `breast_cancer`,
    `diabetes`, `wine` and `iris` have no other key. The kinds that are downloaded take the keys
    here: `cifar10`, `mnist`, `fashion_mnist`, `coco`, `eeg`, `imdb` and `sst2`."""

    source: Annotated[str, AfterValidator(_check_source)] | None = Field(
        None,
        description="A folder or a mirror's address that holds the files under their official "
        "names. By default, the official address.",
    )
    checksums: dict[str, Annotated[str, AfterValidator(_name_algorithm)]] = Field(
        {}, description="A SHA-256 or MD5 by file name, for a copy that is not the official file."
    )

    official: ClassVar[Files]

    @property
    def files(self) -> Files:
        return self.official

    def downloads(self, dataset: str) -> list[Download]:
        found = []
        for name, (url, sha256, unpacked_md5) in self.files.items():
            location = url if self.source is None else _within(self.source, name)
            official = sha256 and f"sha256:{sha256}", unpacked_md5
            sums = (self.checksums[name], None) if name in self.checksums else official
            found.append(Download(dataset, name, location, url, *sums))
        return found

    @model_validator(mode="after")
    def _check_file_names(self) -> Self:
        faults = Faults()
        for name in sorted(self.checksums.keys() - self.files.keys()):
            faults.add(f"unknown file; {nearest(name, self.files)}", "checksums", name)
        faults.raise_any()
        return self


def _within(source: str, name: str) -> str:
    location = source if source.endswith(name) else f"{source.rstrip('/')}/{name}"
    return location if is_address(location) else str(Path(location).expanduser())


class Cifar10(Images, Published):
    """CIFAR-10: 50,000 + 10,000 colour images of 32 x 32 pixels."""

    kind: Literal["cifar10"] = Field(description=KIND)

    form, official, credit = "images", official_files.CIFAR10, "CIFAR-10 (A. Krizhevsky, 2009)"
    reader, extent = "cifar", Extent(60_000, 32 * 32 * 3)
    class_names = (
        *("airplane", "automobile", "bird", "cat", "deer"),
        *("dog", "frog", "horse", "ship", "truck"),
    )


class Mnist(Images, Published):
    """MNIST: 60,000 + 10,000 handwritten digits of 28 x 28 pixels."""

    kind: Literal["mnist"] = Field(description=KIND)

    form, official, class_names = "images", official_files.MNIST, Digits.class_names
    credit = "MNIST (Y. LeCun and C. Cortes)"
    reader, extent = "idx", Extent(70_000, 28 * 28)


class FashionMnist(Images, Published):
    """Fashion-MNIST: 60,000 + 10,000 pictures of clothes, of 28 x 28 pixels."""

    kind: Literal["fashion_mnist"] = Field(description=KIND)

    form, official = "images", official_files.FASHION_MNIST
    credit = "Fashion-MNIST (Zalando SE; Xiao et al., 2017)"
    reader, extent = "idx", Extent(70_000, 28 * 28)
    class_names = (
        *("T-shirt", "Trouser", "Pullover", "Dress", "Coat"),
        *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    )


class Coco(Images, Published):
    """COCO 2017, with one of its 80 categories as each photograph's label."""

    kind: Literal["coco"] = Field(description=KIND)
    size: Annotated[Count, Field(ge=4, le=MAX_IMAGE_SIDE)] = Field(
        224, description="Images are squashed to this many pixels a side."
    )
    label: Literal["first", "largest"] = Field(
        "first", description="The annotation whose category is the label."
    )

    form, official, credit = "images", official_files.COCO, "COCO 2017 (Lin et al., 2014)"
    reader = "coco"

    @property
    def extent(self) -> Extent:  # type: ignore[override]
        return Extent(123_287, 3 * self.size**2)


_Subject = Annotated[Count, Field(le=109)]
_Hertz = Annotated[float, Field(ge=0.1)]  # a lower edge needs a filter as long as a run
_FIRST_N = BeforeValidator(
    lambda given: [*range(1, min(given, 110) + 1)] if type(given) is int else given
)


class Eeg(Published):
    """PhysioNet's EEG of imagined fist movements. A trial is an image of 64 electrodes by time."""

    kind: Literal["eeg"] = Field(description=KIND)
    subjects: Annotated[list[_Subject], *ONE_OR_MORE, _FIRST_N] = Field(
        50,
        validate_default=True,
        description="A list of subjects, of 1 to 109, or how many to take from the first.",
    )
    rate: float = Field(
        160, ge=1, le=160, description="Samples a second. The motor rhythms need at least 60."
    )
    band: tuple[_Hertz, _Hertz] | None = Field(
        None,
        description="The lowest and the highest frequency to keep, in Hz, such as `[8, 30]` for "
        "the motor rhythms. By default nothing is filtered.",
    )

    form, class_names, has_held_out_rows = "images", ("left", "right"), False
    credit = "EEG Motor Movement/Imagery (Schalk et al., 2004; PhysioNet, doi:10.13026/C28G6P)"
    reader = "eeg"

    @property
    def extent(self) -> Extent:  # type: ignore[override]
        return Extent(45 * len(self.subjects), round(64 * 4 * self.rate))

    @property
    def files(self) -> Files:
        return official_files.eeg_files(sorted(self.subjects))

    @model_validator(mode="after")
    def _check_band(self) -> Self:
        if self.band is None:
            return self
        low, high = self.band
        if low >= high:
            raise Misplaced("expected the lower frequency first, and then a higher one", "band")
        if high >= self.rate / 2:
            message = f"{high:g} Hz needs a `rate` above {2 * high:g}, and it is {self.rate:g}"
            raise Misplaced(message, "band")
        return self


class Texts(Encoder, Published):
    """Keys of every data set of texts."""

    form, class_names = "texts", ("negative", "positive")
    reader, extent = "reviews", Extent(70_000, 768)


class Imdb(Texts):
    """25,000 + 25,000 film reviews."""

    kind: Literal["imdb"] = Field(description=KIND)

    official, credit = official_files.IMDB, "IMDb reviews (Maas et al., 2011)"


class Sst2(Texts):
    """67,349 phrases and 872 sentences from film reviews."""

    kind: Literal["sst2"] = Field(description=KIND)

    official = official_files.SST2
    credit = "SST-2 (Socher et al., 2013), as in GLUE (Wang et al., 2019)"


DatasetSettings = Annotated[
    Digits
    | BreastCancer
    | Diabetes
    | Wine
    | Iris
    | LinearlySeparable
    | HiddenManifold
    | TwoCurves
    | HyperplanesParity
    | Cifar10
    | Mnist
    | FashionMnist
    | Coco
    | Eeg
    | Imdb
    | Sst2
    | Points
    | Shape
    | Table
    | ArrayFile
    | ImageFolder,
    Field(discriminator="kind"),
]
parse_dataset = TypeAdapter[Any](DatasetSettings).validate_python

BUILTIN_DATASETS = {
    kind: parse_dataset({"kind": kind})
    for section in get_args(get_args(DatasetSettings)[0])
    if "path" not in section.model_fields
    for kind in get_args(section.model_fields["kind"].annotation)
}

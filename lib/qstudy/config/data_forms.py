"""What every data set with labels or targets has, whether it is built in or a user's own."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from qstudy.config.base import Count, Section

KIND = "The kind of data set."
_BFLOAT16 = "Faster where the hardware has it, and ignored elsewhere; vectors move by about 0.002."


class Extent(NamedTuple):
    """How large a data set is, or about how large, before it is read."""

    rows: int  # with those that are held out
    values: int  # in a row; for a text, in its vector


class Dataset(Section):
    form: ClassVar[Literal["table", "images", "texts"]]
    tasks: ClassVar[tuple[str, ...]] = ("classification",)  # and perhaps "regression"
    reader: ClassVar[str]  # the module in data/formats whose `convert` writes its file
    extent: ClassVar[Extent]
    is_extent_exact: ClassVar[bool] = False
    class_names: ClassVar[tuple[str, ...]] = ()  # empty if only the files know them
    class_sizes: ClassVar[tuple[int, ...]] = ()  # likewise
    has_held_out_rows: ClassVar[bool] = True  # that its publishers set apart

    @property
    def is_embedded(self) -> bool:
        """Whether a pretrained encoder turns its texts or images into vectors."""
        return self.form == "texts" or (
            self.form == "images" and bool(self.embedding.get("encoder"))
        )

    @property
    def conversion(self) -> dict[str, Any]:
        """The settings that the converted file depends on."""
        return self.model_dump(
            mode="json", exclude={*Encoder.model_fields, "source", "checksums", "credit"}
        )

    @property
    def embedding(self) -> dict[str, Any]:
        """The settings that the encoder's vectors depend on."""
        return self.model_dump(include=set(Encoder.model_fields))


class Builtin(Dataset):
    credit: ClassVar[str]


class Encoder(Section):
    encoder: str = Field(
        "distilbert/distilbert-base-uncased",
        description="A model's name on Hugging Face, or a folder. Its first token's vector in the "
        "last layer stands for the text.",
    )
    max_tokens: Annotated[Count, Field(ge=3)] = Field(128, description="Longer texts are cut.")
    bfloat16: bool = Field(False, description=_BFLOAT16)


class Images(Section):
    """Keys of `cifar10`, `mnist`, `fashion_mnist`, `coco` and a folder of images."""

    encoder: str | None = Field(
        None,
        description="A pretrained image model on Hugging Face, such as `microsoft/resnet-50`, or "
        "a folder. It is frozen, and its pooled vector stands for the image.",
    )
    bfloat16: bool = Field(False, description=_BFLOAT16)

"""What every data set with classes has, whether it is published or a user's own."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from qstudy.config.base import Count, Section


class Extent(NamedTuple):
    """About how large a data set is, before it is read."""

    rows: int
    values: int  # in a row; for a text, in its vector


class Dataset(Section):
    form: ClassVar[Literal["table", "images", "texts"]]
    class_names: ClassVar[tuple[str, ...]] = ()  # empty if only the files know them
    has_held_out_rows: ClassVar[bool] = True  # that its publishers set apart
    reader: ClassVar[str]  # in data/formats
    extent: ClassVar[Extent]

    @property
    def conversion(self) -> dict[str, Any]:
        """The settings that the converted file depends on."""
        return self.model_dump(
            mode="json", exclude={*Encoder.model_fields, "source", "checksums", "credit"}
        )

    @property
    def embedding(self) -> dict[str, Any]:
        return self.model_dump(include=set(Encoder.model_fields))


class Encoder(Section):
    encoder: str = Field(
        "distilbert/distilbert-base-uncased",
        description="A model's name on Hugging Face, or a folder. Its first token's vector in the "
        "last layer stands for the text.",
    )
    max_tokens: Annotated[Count, Field(ge=3)] = Field(128, description="Longer texts are cut.")
    bfloat16: bool = Field(
        False, description="Faster where the hardware has it; vectors move by about 0.002."
    )

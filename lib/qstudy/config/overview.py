"""A study of `kind: overview`."""

from typing import Annotated, Literal

from pydantic import Field

from qstudy.config.base import ONE_OR_MORE, Section


class Overview(Section):
    """Sets the accuracy of models in several studies side by side, and against their gradient
    variance. It runs nothing of its own."""

    kind: Literal["overview"] = Field(description="The kind of study.")
    studies: Annotated[list[str], *ONE_OR_MORE] = Field(
        description="Classify studies of one and the same size. The first names the models."
    )
    trainability: str | None = Field(None, description="A trainability study with that size.")
    quickstart: bool = Field(False, description="Make this study part of the default target.")

    @property
    def sources(self) -> list[str]:
        return [*self.studies, *filter(None, [self.trainability])]

"""A study of `kind: overview`."""

from typing import Annotated, Literal

from pydantic import Field

from qstudy.config.base import ONE_OR_MORE
from qstudy.config.study import StudySettings


class Overview(StudySettings):
    """Sets the accuracy of models in several studies side by side, and against their gradient
    variance. It runs nothing of its own."""

    kind: Literal["overview"] = Field(description="The kind of study.")
    studies: Annotated[list[str], *ONE_OR_MORE] = Field(
        description="Classify studies of one and the same size. The first names the models."
    )
    trainability: str | None = Field(None, description="A trainability study with that size.")

    @property
    def sources(self) -> list[str]:
        return [*self.studies, *filter(None, [self.trainability])]

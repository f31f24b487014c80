"""A study of `kind: manifold`."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from qstudy.config.base import AS_LIST, ONE_OR_MORE, Count, nearest
from qstudy.config.published_manifold import PublishedParameters
from qstudy.config.study import Seed, StudySettings

OURS = ("quantum", "published")
EMBEDDERS = (*OURS, "isomap", "umap", "tsne", "laplacian", "diffusion", "dijkstra")
Layout = Literal["distances", "graph"]
_Row = Annotated[int, Field(strict=True, ge=0)]


def _check_method(name: str) -> str:
    if name not in (*EMBEDDERS, "heat") and not re.fullmatch(r"dijkstra_[1-9]\d{0,2}", name):
        hint = nearest(name, [*EMBEDDERS, "heat", "dijkstra_10"])
        raise ValueError(f"unknown method {name!r}; {hint}")
    return name


class Manifold(StudySettings):
    """Finds geodesic distances and embeddings of clouds of points, and scores them."""

    kind: Literal["manifold"] = Field(description="The kind of study.")
    dataset: Annotated[list[str], *ONE_OR_MORE] = Field(
        description="One or more clouds, or `digits`."
    )
    methods: Annotated[list[Annotated[str, AfterValidator(_check_method)]], *ONE_OR_MORE] = Field(
        ["quantum"],
        description="`quantum` (our variant), `published`, and the peers `isomap`, `umap`, `tsne`, "
        "`laplacian`, `diffusion`, `heat`, `dijkstra_K` for K neighbours, and `dijkstra` for the "
        "number of neighbours that scores best.",
    )
    controls: Annotated[list[Literal["dijkstra"]], AS_LIST] = Field(
        ["dijkstra"], description="What our methods are always set beside; `[]` for nothing."
    )
    dimensions: Literal[2, 3] = Field(2, description="Of the embeddings.")
    layout: Layout = Field(
        "distances", description="Ours scale the distances, or lay out the graph as published."
    )
    paths: list[tuple[_Row, _Row]] = Field(
        [], description="Pairs of rows, from 0, to join by geodesic paths."
    )
    neighbours: Annotated[Count, Field(ge=2)] = Field(
        10, description="For `isomap` and `laplacian`. Other peers keep their libraries' defaults."
    )
    published: PublishedParameters = Field(PublishedParameters(), description="See below.")
    seeds: Annotated[list[Seed], *ONE_OR_MORE] = Field(
        [1], description="They draw generated clouds, and seed the methods that are random."
    )

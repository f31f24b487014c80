"""The generated data sets of Bowles, Ahmed and Schuld's benchmark (arXiv:2403.07059)."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from qstudy.config.base import Count, Misplaced
from qstudy.config.data_forms import KIND, Builtin, Extent

_PUBLISHED_SIZES = range(2, 21)
_PUBLISHED_ROWS = 300
_MOST_CELLS = 20_000_000
_Size = Annotated[Count, Field(le=1000)]
Parameters = dict[str, Any]


class Generated(Builtin):
    """Keys of `linearly_separable`, `hidden_manifold`, `two_curves` and `hyperplanes_parity`, the
    [generated data sets](data.md#generated-data). A fifth of the rows are held out."""

    kind: str = Field(description=KIND)
    features: _Size = Field(10, description="The number of columns.")
    rows: Annotated[Count, Field(ge=20, le=100_000)] = Field(
        _PUBLISHED_ROWS, description="The number of rows, with those held out."
    )
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**32)] | None = Field(
        None, description="Draws other rows. By default, published settings give published rows."
    )
    series: Literal["features", "difficulty"] = Field(
        "features",
        description="The benchmark drew `hidden_manifold` and `two_curves` twice at their default "
        "settings, once in each of its two series. This picks the draw.",
    )

    form, reader, class_names, is_extent_exact = "table", "generated", ("-1", "1"), True
    published_seed: ClassVar[int]
    difficulty: ClassVar[str | None] = None  # the key that the second series varies

    @property
    def parameters(self) -> Parameters:
        """The arguments of its generator."""
        return self.model_dump(exclude={"kind", "seed", "series"})

    @property
    def earlier_draws(self) -> list[Parameters] | None:
        """What the benchmark drew from the same random stream before it; None if unpublished."""
        series = self._published_series()
        places = [place for place, own in enumerate(series) if own == self.parameters]
        if self.seed is not None or not places:
            return None
        return series[: places[0 if self.series == "features" else -1]]

    @property
    def held_out_rows(self) -> int:
        return self.rows // 5

    @property
    def extent(self) -> Extent:  # type: ignore[override]
        return Extent(self.rows, self.features)

    @property
    def credit(self) -> str:  # type: ignore[override]
        settings = ", ".join(f"{key} {value:g}" for key, value in self.parameters.items())
        origin = "a new draw after" if self.earlier_draws is None else "the published rows of"
        return (
            f"{self.kind.replace('_', ' ')} ({settings}), {origin} the benchmark of J. Bowles, "
            "S. Ahmed and M. Schuld (2024)"
        )

    def _published_series(self) -> list[Parameters]:
        keys = [] if self.kind == "hyperplanes_parity" else ["features"]
        if self.difficulty:
            keys.append(self.difficulty)
        return [
            self.model_construct(kind=self.kind, **{key: size}).parameters  # type: ignore[arg-type]
            for key in keys
            for size in _PUBLISHED_SIZES
        ]

    @model_validator(mode="after")
    def _limit_size(self) -> Self:
        widest = max(self.features, getattr(self, self.difficulty or "features"))
        if self.rows * widest > _MOST_CELLS:
            raise Misplaced(f"expected at most {_MOST_CELLS // widest:,} at this size", "rows")
        return self


class LinearlySeparable(Generated):
    """Points in a cube, on two sides of a plane."""

    kind: Literal["linearly_separable"] = Field(description=KIND)

    published_seed = 42


class HiddenManifold(Generated):
    """Points of a few dimensions, labelled by a random network, and bent into `features`."""

    kind: Literal["hidden_manifold"] = Field(description=KIND)
    dimension: _Size = Field(6, description="That of the hidden manifold.")

    published_seed, difficulty = 3, "dimension"


class TwoCurves(Generated):
    """Noisy points on a random Fourier curve, and on a shifted copy of it."""

    kind: Literal["two_curves"] = Field(description=KIND)
    degree: _Size = Field(5, description="The curve's highest frequency.")
    offset: float | None = Field(None, description="The shift. By default, 1 / (2 `degree`).")
    noise: float = Field(0.01, ge=0, description="The standard deviation of each coordinate.")

    published_seed, difficulty = 3, "degree"

    @property
    def parameters(self) -> Parameters:
        offset = 1 / (2 * self.degree) if self.offset is None else self.offset
        return super().parameters | {"offset": offset}


class HyperplanesParity(Generated):
    """Points labelled by whether they lie above an even or an odd number of random planes."""

    kind: Literal["hyperplanes_parity"] = Field(description=KIND)
    planes: _Size = Field(2, description="How many.")
    dimension: Annotated[Count, Field(le=20)] = Field(
        3, description="That of the space that holds the planes."
    )

    published_seed, difficulty = 1, "planes"

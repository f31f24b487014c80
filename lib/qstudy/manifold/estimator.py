"""Quantum manifold learning as a scikit-learn transformer."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from qstudy.config.published_manifold import PublishedParameters
from qstudy.core.limits import MAX_DENSE_POINTS
from qstudy.core.threads import one_blas_thread
from qstudy.errors import DataNotice, QStudyError, TooLargeError
from qstudy.manifold import graphs
from qstudy.manifold.geodesics import geodesic_graph
from qstudy.manifold.placing import place
from qstudy.manifold.preprocessing import DistinctPoints
from qstudy.manifold.published import arrival_times
from qstudy.manifold.scan import best_scales, scan
from qstudy.manifold.shortest_paths import distances_from
from qstudy.manifold.waves import Array


class QuantumManifold(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Geodesic distances from wave packets, and an embedding from those.

    Results are in the rows' own order. A row with a NaN gets NaN, and a repeated row the result of
    its first; each draws a `DataNotice`.

    Args:
        n_components: The columns of the embedding.
        method: `"quantum"`, our variant, which has nothing to tune, or `"published"`.
        parameters: For the published method, by their names in its parameter files.
        layout: `"distances"` for classical scaling, or `"graph"` for the published layout.
        random_state: Seeds the choice of landmarks, or the graph layout.

    Attributes:
        embedding_: Of shape (rows, n_components).
        dist_matrix_: All geodesic distances, of shape (rows, rows), up to 20,000 rows.
        graph_: The sparse lengths, of that shape, whose shortest paths those are.
        pieces_: For each row, the piece of the graph that it lay in before the pieces were joined.
        missing_rows_: The numbers of the rows with a NaN.
        duplicate_rows_: The numbers of the rows that repeat an earlier one.
        notes_: The warnings of the fit, as sentences.
        dimension_: For our variant, the surface's dimension, or None if it found no surface.
        is_smoothed_: For our variant, whether it took the cloud to be noisy and smoothed it.
        tracked_share_: For our variant, the share of points from which a packet made a sound step.

    Example:
        >>> angles = np.linspace(0, 3, 200)
        >>> arc = QuantumManifold(1).fit(np.column_stack([np.cos(angles), np.sin(angles)]))
        >>> round(float(arc.dist_matrix_[0, -1]), 2), arc.embedding_.shape
        (3.0, (200, 1))
    """

    def __init__(
        self,
        n_components: int = 2,
        method: str = "quantum",
        parameters: Mapping[str, Any] | None = None,
        layout: str = "distances",
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.method, self.parameters = n_components, method, parameters
        self.layout, self.random_state = layout, random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn from `X`, of shape (rows, columns). `y` is ignored."""
        self._check_settings()
        table = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")
        return self.fit_distinct(DistinctPoints.of(table))

    def fit_distinct(self, distinct: DistinctPoints) -> Self:
        """`fit`, for a caller that has already set missing and repeated rows aside."""
        self._distinct = distinct
        points, self.notes_ = distinct.points - distinct.points.mean(0), distinct.notes
        self._graph, pieces = graphs.joined(self._find_lengths(points), points)
        if pieces.any():
            sizes = sorted(np.bincount(pieces).tolist(), reverse=True)
            self.notes_.append(
                f"The graph is in {len(sizes)} pieces, the largest with {sizes[0]:,} of "
                f"{len(points):,} points. Distances between pieces cross their shortest gaps."
            )
        for note in self.notes_:
            warnings.warn(note, DataNotice, stacklevel=3)
        seed = check_random_state(self.random_state).randint(2**31)
        self._embedding = graphs.embed(self._graph, self.n_components, self.layout, seed)
        self.embedding_ = distinct.per_row(self._embedding)
        self.pieces_ = distinct.per_row(pieces, missing=-1)
        self.missing_rows_, self.duplicate_rows_ = distinct.missing_rows, distinct.duplicate_rows
        self._n_features_out = self.n_components
        self._dense: list[Array] = []  # a list, so that filling it leaves the attributes as fitted
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Place new rows, each by its 10 nearest known ones: (rows, n_components)."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        placed, is_whole = (
            np.full((len(rows), self._n_features_out), np.nan),
            ~np.isnan(rows).any(1),
        )
        placed[is_whole] = place(rows[is_whole], self._distinct.points, self._embedding)
        return placed

    @property
    def dist_matrix_(self) -> Array:
        """All geodesic distances, computed on first use."""
        check_is_fitted(self)
        if not self._dense:
            self._dense.append(self.distances_from(np.arange(len(self.embedding_))))
        return self._dense[0]

    @property
    def graph_(self) -> Any:
        """The sparse lengths that all distances are sums of. A repeated row has no edges."""
        check_is_fitted(self)
        edges, rows, size = self._graph.tocoo(), self._distinct.rows, len(self.embedding_)
        return sparse.csr_array((edges.data, (rows[edges.row], rows[edges.col])), (size, size))

    def distances_from(self, rows: ArrayLike) -> Array:
        """Geodesic distances from the rows with these numbers to all: (len(rows), all rows)."""
        check_is_fitted(self)
        places, size = self._places(rows), len(self.embedding_)
        if len(places) * size > MAX_DENSE_POINTS**2:
            raise TooLargeError(
                f"{len(places):,} x {size:,} distances would take {8e-9 * len(places) * size:.0f} "
                "GB; use the sparse graph_, or distances_from with fewer rows"
            )
        distances = distances_from(self._graph, places.clip(0))
        distances[places < 0] = np.nan
        return self._distinct.per_row(distances, axis=1)

    def geodesic_path(self, start: int, end: int) -> Array:
        """The numbers of the rows along the geodesic between two rows, with both ends."""
        check_is_fitted(self)
        if (places := self._places([start, end])).min() < 0:
            raise QStudyError(f"row {(start, end)[places.argmin()]} has a missing value")
        inner = self._distinct.rows[graphs.shortest_path(self._graph, *places)[1:-1]]
        return np.array([start, *inner, end][: 1 if start == end else None])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _places(self, rows: ArrayLike) -> Array:
        numbers, size = np.atleast_1d(rows), len(self.embedding_)
        if len(absent := numbers[(numbers < 0) | (numbers >= size)]):
            raise QStudyError(f"no row {absent[0]}; they run from 0 to {size - 1}")
        return self._distinct.places[numbers]

    def _check_settings(self) -> None:
        for name, choices in [
            ("method", ("quantum", "published")),
            ("layout", ("distances", "graph")),
        ]:
            if (value := getattr(self, name)) not in choices:
                raise QStudyError(f"expected {name} to be one of {choices}, got {value!r}")
        if not isinstance(self.n_components, Integral) or self.n_components < 1:
            raise QStudyError(f"expected n_components of 1 or more, got {self.n_components!r}")
        if self.parameters and self.method != "published":
            raise QStudyError("only method='published' takes parameters")

    def _find_lengths(self, points: Array) -> Any:
        if self.method == "published":
            parameters = PublishedParameters(**(self.parameters or {}))
            self.scan_ = scan(points, parameters.H_test_avg) if parameters.H_test else None
            self.scales_ = (
                parameters.scales() if self.scan_ is None else best_scales(self.scan_, points)
            )
            return sparse.csr_array(arrival_times(points, parameters, self.scales_))
        with one_blas_thread():
            graph, surface, self.tracked_share_ = geodesic_graph(points)
        self.dimension_ = surface.frames.shape[1] if surface.is_flat else None
        self.is_smoothed_ = surface.is_smoothed
        return graph

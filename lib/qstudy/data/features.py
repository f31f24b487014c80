"""Reduces rows to angles. Whatever is fitted sees training rows alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh, svd
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import svd_flip

from qstudy.config.splits import PARTS, Features
from qstudy.core.hdf5 import Arrays, prefixed, read, read_rows, under
from qstudy.core.limits import BATCH_BYTES, MAX_PCA_BYTES
from qstudy.data.feature_map import apply_map, pooled
from qstudy.errors import QStudyError, TooLargeError

LARGE_TABLE = 1_000_000  # cells; past this, PCA works on the products of columns, or of rows
LARGE_IMAGE = 4_096  # values; past this, a model of all columns gets means over blocks of pixels

Array = NDArray[Any]


@dataclass(frozen=True)
class Vectors:
    """The rows of a data set as numbers, read as they are needed."""

    inputs: Any  # an array, which may be on disk
    numbers: Any = None  # columns that stand beside an embedding
    has_gaps: bool = False

    @classmethod
    def of(cls, dataset: Arrays, embedded: Arrays | None = None) -> Vectors:
        """The `inputs` of `embedded`, from an encoder or a front end, stand in for the data's."""
        if embedded is None:
            return cls(dataset["inputs"], has_gaps="parts" in dataset)
        return cls(embedded["inputs"], dataset.get("numbers"), "numbers" in dataset)

    @property
    def columns(self) -> int:
        beside = 0 if self.numbers is None else self.numbers.shape[1]
        return math.prod(self.inputs.shape[1:]) + beside

    def batches(self, rows: Array) -> Iterator[Array]:
        step = max(1, BATCH_BYTES // (8 * self.columns))
        for start in range(0, len(rows), step):
            batch = read_rows(self.inputs, own := rows[start : start + step])
            yield (
                batch if self.numbers is None else np.hstack([batch, read_rows(self.numbers, own)])
            )


def extract_features(
    vectors: Vectors, splits: list[dict[str, Array]], count: int, settings: Features
) -> dict[str, Array]:
    """A split with its parts' features and components, and its map; then, under the prefixes
    `inner1`, `inner2` and so on, the same for each inner fold."""
    outer, *inner = (with_features(vectors, split, count, settings) for split in splits)
    for number, arrays in enumerate(inner, 1):
        outer |= prefixed(f"inner{number}", arrays)
    return outer


def check_width(arrays: Arrays, count: int) -> None:
    """Without a reducer, there are as many features as columns."""
    if (columns := arrays["train_features"].shape[1]) != count:
        remedy = "or choose a reducer" if columns > count else "or add columns"
        raise QStudyError(
            f"a circuit takes {count} features, but the data have {columns} columns; set `qubits`, "
            f"or the circuit's `inputs`, to {columns}, {remedy}"
        )


def stored_splits(arrays: Arrays) -> list[dict[str, Array]]:
    """The splits in what `extract_features` returned."""
    splits = [dict(arrays)]
    while inner := under(f"inner{len(splits)}", arrays):
        splits.append(inner)
    return splits


def with_features(
    vectors: Vectors, split: dict[str, Array], count: int, settings: Features
) -> dict[str, Array]:
    arrays = dict(split)
    unlimited = arrays.pop("unlimited_train_rows")
    train = _training_table(vectors, unlimited if settings.fit_on == "all" else split["train_rows"])
    if vectors.has_gaps:
        arrays["fill"] = _fill_gaps(train)
    arrays |= _fit_map(train, count, settings)
    return arrays | _mapped_parts(vectors, arrays, ("features", "components"), float)


def with_all_columns(
    vectors: Vectors, split: dict[str, Array], standardise: bool, dtype: Any
) -> dict[str, Array]:
    """A split whose features are all columns: centred, and scaled each on its own or all alike."""
    arrays, shape = dict(split), vectors.inputs.shape[1:]
    if len(shape) == 3 and vectors.columns > LARGE_IMAGE:
        arrays["pooling"] = _pooling_factors(shape)
    # The scale is known well enough from as many rows as fit in a tenth of the limit.
    step = math.ceil(80 * len(split["train_rows"]) * vectors.columns / MAX_PCA_BYTES)
    train = _training_table(vectors, split["train_rows"][::step], arrays.get("pooling"))
    if vectors.has_gaps:
        arrays["fill"] = _fill_gaps(train)
    scaler = StandardScaler().fit(train)
    common = math.sqrt(scaler.var_.mean()) or 1
    scale = scaler.scale_ if standardise else np.full(train.shape[1], common)
    arrays |= {
        "projection": 1 / scale,
        "offset": -scaler.mean_ / scale,
        "scaling": np.array("none"),
    }
    arrays |= {"gain": np.array(1.0), "shift": np.array(0.0), "reducer": np.array("none")}
    arrays["columns"] = np.array(vectors.columns)
    return arrays | _mapped_parts(vectors, arrays, ("features",), dtype)


def _pooling_factors(shape: tuple[int, ...]) -> Array:
    factors, sides = np.ones(2, int), np.array(shape[:2])
    while shape[2] * (sides // factors).prod() > LARGE_IMAGE and (sides // factors).max() > 1:
        factors[(sides // factors).argmax()] += 1
    return factors


def _training_table(vectors: Vectors, rows: Array, pooling: Array | None = None) -> Array:
    if (size := 8 * len(rows) * vectors.columns) > MAX_PCA_BYTES:
        raise TooLargeError(
            f"PCA on {len(rows):,} rows of {vectors.columns:,} columns would take "
            f"{size / 2**30:.1f} GiB, past the limit of {MAX_PCA_BYTES >> 30}; use a front end, "
            "or set split.limits.train"
        )
    batches = (own if pooling is None else pooled(own, pooling) for own in vectors.batches(rows))
    return np.concatenate([own.reshape(len(own), -1) for own in batches], dtype=float)


def _mapped_parts(
    vectors: Vectors, arrays: Arrays, keys: tuple[str, ...], dtype: Any
) -> dict[str, Array]:
    found: dict[str, list[Array]] = {}
    for part in (part for part in PARTS if f"{part}_rows" in arrays):
        for batch in vectors.batches(read(arrays[f"{part}_rows"])):
            mapped = apply_map(arrays, batch)
            for key in keys:
                found.setdefault(f"{part}_{key}", []).append(mapped[key].astype(dtype, copy=False))
    return {name: np.concatenate(pieces) for name, pieces in found.items()}


def _fill_gaps(train: Array) -> Array:
    """Each column's median, which is also written into its gaps."""
    gaps = np.isnan(train)
    train[:, gaps.all(axis=0)] = 0
    ordered = np.array(train.T, order="C")
    ordered.sort()  # gaps come last; this takes a third of the time of np.nanmedian
    columns, known = np.arange(len(ordered)), len(train) - gaps.sum(axis=0)
    medians = (ordered[columns, (known - 1) // 2] + ordered[columns, known // 2]) / 2
    np.copyto(train, medians, where=gaps)
    return medians


def _fit_map(train: Array, count: int, settings: Features) -> dict[str, Array]:
    """Overwrites `train`."""
    reducer = settings.reducer or ("pca" if train.shape[1] > count else "none")
    scaler = StandardScaler().fit(train)
    scale = scaler.scale_ if settings.standardise else np.ones(train.shape[1])
    if reducer == "manifold":
        return _fit_manifold(train / scale, scale, count, settings)
    train /= scale
    fitted = {"reducer": np.array(reducer), "columns": np.array(train.shape[1])}
    if reducer == "pca":
        axes, variances, fitted["explained_variance_ratio"] = _fit_pca(train, count)
        components, projection = train @ axes.T, (axes / scale).T
        offset, spread = -scaler.mean_ @ projection, np.sqrt(variances)
    else:  # with neither standardising nor scaling, the columns pass unchanged
        offset = -scaler.mean_ / scale if settings.standardise else np.zeros_like(scale)
        components, projection, spread = train + offset, 1 / scale, scaler.scale_ / scale
    if not settings.whiten:
        spread = np.ones_like(spread)
    gain, shift = np.ones_like(spread), np.zeros_like(spread)
    if settings.scaling == "minmax":
        low, high = components.min(axis=0) / spread, components.max(axis=0) / spread
        gain = 2 * settings.max_angle / np.where(high > low, high - low, 1)
        shift = -(low + high) / 2 * gain
    return fitted | {
        "projection": projection * gain / spread,
        "offset": shift + offset * gain / spread,
        "gain": gain,
        "shift": shift,
        "scaling": np.array(settings.scaling),
        "max_angle": np.array(settings.max_angle if settings.clip else np.inf),
    }


def _fit_pca(train: Array, count: int) -> tuple[Array, Array, Array]:
    """Centres `train`. Returns the axes, with scikit-learn's signs, their variances, and the shares
    of those."""
    train -= train.mean(axis=0)
    is_large, total = train.size > LARGE_TABLE, np.einsum("ij,ij", train, train) or 1
    is_tall = is_large and len(train) > 2 * train.shape[1]
    if is_large:
        squares, axes = _leading_axes(train, min(count, *train.shape))
    # Products lose half the digits, which matters where an axis is far shorter than the first.
    if not is_large or (not is_tall and squares[-1] < 1e-8 * total):
        _, lengths, axes = svd(train, full_matrices=False)
        squares, axes = lengths[:count] ** 2, axes[:count]
    # Scaling a component with no variance would turn round-off into a feature.
    if (rank := int((squares / total > (1e-13 if is_tall else 1e-20)).sum())) < count:
        raise QStudyError(
            f"the model takes {count} features, but the training rows span {rank}; lower `qubits`"
        )
    axes = svd_flip(None, axes / np.linalg.norm(axes, axis=1, keepdims=True), False)[1]
    return axes, squares / (len(train) - 1), squares / total


def _leading_axes(centred: Array, count: int) -> tuple[Array, Array]:
    """Sums of squares, and axes of any length. scikit-learn's exact solvers find all the others
    too, which takes ten times as long on a wide table."""
    is_wide = len(centred) < centred.shape[1]
    products = centred @ centred.T if is_wide else centred.T @ centred
    last = len(products) - 1
    squares, vectors = eigh(products, overwrite_a=True, subset_by_index=(last - count + 1, last))
    vectors = vectors.T[::-1]
    return squares[::-1], vectors @ centred if is_wide else vectors


def _fit_manifold(train: Array, scale: Array, count: int, settings: Features) -> dict[str, Array]:
    from qstudy.manifold.estimator import QuantumManifold  # other studies do not rest on its code

    embedding = QuantumManifold(count).fit(train).embedding_
    points, first = np.unique(train, axis=0, return_index=True)
    known = {"scale": scale, "points": points, "embedding": embedding[first]}
    on_embedding = settings.model_copy(update={"reducer": "pca", "standardise": False})
    fitted = _fit_map(embedding, count, on_embedding)
    del fitted["explained_variance_ratio"]
    fitted |= {"reducer": np.array("manifold"), "columns": np.array(train.shape[1])}
    return fitted | {f"manifold_{name}": array for name, array in known.items()}

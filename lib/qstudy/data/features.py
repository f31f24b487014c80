"""Reduces rows to angles. Whatever is fitted sees training rows alone."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from qstudy.config.splits import PARTS, Features, Split
from qstudy.core.hdf5 import Arrays, read, read_rows
from qstudy.core.limits import BATCH_BYTES, MAX_PCA_BYTES
from qstudy.data.feature_map import apply_map
from qstudy.data.splitting import split_dataset
from qstudy.errors import QStudyError, TooLargeError

LARGE_TABLE = 1_000_000  # cells; past this, PCA works on the covariance matrix


def extract_features(
    dataset: Arrays,
    count: int,
    split: Split,
    settings: Features,
    seed: int,
    embedded: Arrays | None = None,
) -> Arrays:
    """Each part's rows, labels, features and components, and the map that was fitted.

    The `inputs` of `embedded`, from an encoder or a front end, stand in for the data set's.
    """
    vectors = (dataset if embedded is None else embedded)["inputs"]
    arrays = split_dataset(dataset, split, seed)
    if embedded is not None and "encoder_identity" in embedded:
        arrays["encoder_identity"] = read(embedded["encoder_identity"])
    unlimited, columns = arrays.pop("unlimited_train_rows"), math.prod(vectors.shape[1:])
    rows = unlimited if settings.fit_on == "all" else arrays["train_rows"]
    if (size := 8 * len(rows) * columns) > MAX_PCA_BYTES:
        raise TooLargeError(
            f"PCA on {len(rows):,} rows of {columns:,} columns would take {size / 2**30:.1f} GiB, "
            f"past the limit of {MAX_PCA_BYTES >> 30}; use a front end, or set split.limits.train"
        )
    train = read_rows(vectors, rows).reshape(len(rows), columns).astype(float)
    if "parts" in dataset and embedded is None:  # a user's numbers, of which some may be missing
        arrays["fill"] = _fill_gaps(train)
    arrays |= _fit_map(train, count, settings)
    for part in PARTS:
        numbers, step = arrays[f"{part}_rows"], max(1, BATCH_BYTES // (8 * columns))
        pieces = [
            apply_map(arrays, read_rows(vectors, numbers[start : start + step]))
            for start in range(0, len(numbers), step)
        ]
        arrays |= {f"{part}_{key}": np.concatenate([p[key] for p in pieces]) for key in pieces[0]}
    return arrays


def _fill_gaps(train: NDArray[Any]) -> NDArray[Any]:
    """Each column's median, which is also written into its gaps."""
    gaps = np.isnan(train)
    train[:, gaps.all(axis=0)] = 0
    medians = np.nanmedian(train, axis=0) if gaps.any() else np.median(train, axis=0)
    np.copyto(train, medians, where=gaps)
    return medians


def _fit_map(train: NDArray[Any], count: int, settings: Features) -> dict[str, NDArray[Any]]:
    """Overwrites `train`."""
    scale = StandardScaler().fit(train).scale_ if settings.standardise else np.ones(train.shape[1])
    train /= scale
    if settings.reducer == "manifold":
        from qstudy.manifold.estimator import QuantumManifold

        embedding = QuantumManifold(count).fit(train).embedding_
        points, first = np.unique(train, axis=0, return_index=True)
        known = {"scale": scale, "points": points, "embedding": embedding[first]}
        on_embedding = settings.model_copy(update={"reducer": "pca", "standardise": False})
        fitted = _fit_map(embedding, count, on_embedding)
        del fitted["explained_variance_ratio"]
        return fitted | {f"manifold_{name}": array for name, array in known.items()}
    # Both solvers are exact, and fix the sign of each component by the same rule.
    is_tall = train.size > LARGE_TABLE and len(train) > 2 * train.shape[1]
    pca = PCA(min(count, *train.shape), svd_solver="covariance_eigh" if is_tall else "full")
    components = pca.fit_transform(train)
    # Scaling a component with no variance would turn round-off into a feature.
    if (rank := int((pca.explained_variance_ratio_ > (1e-13 if is_tall else 1e-20)).sum())) < count:
        raise QStudyError(
            f"the model takes {count} features, but the training rows span {rank}; lower `qubits`"
        )
    spread = np.sqrt(pca.explained_variance_) if settings.whiten else np.ones(count)
    gain, shift = np.ones(count), np.zeros(count)
    if settings.scaling == "minmax":
        low, high = components.min(axis=0) / spread, components.max(axis=0) / spread
        gain = 2 * settings.max_angle / (high - low)
        shift = -(low + high) / 2 * gain
    return {
        "projection": (pca.components_ / scale).T * gain / spread,
        "offset": shift - pca.mean_ @ pca.components_.T * gain / spread,
        "gain": gain,
        "shift": shift,
        "scaling": np.array(settings.scaling),
        "max_angle": np.array(settings.max_angle),
        "explained_variance_ratio": pca.explained_variance_ratio_,
    }

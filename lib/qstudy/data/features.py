"""Splits a data set and reduces it to angles. Whatever is fitted sees the training rows alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from qstudy.config.classify import Features, Split
from qstudy.data.store import Arrays
from qstudy.errors import QStudyError


def split_rows(labels: NDArray[Any], split: Split, seed: int) -> dict[str, NDArray[Any]]:
    """Disjoint row numbers for train, validation and test, each with the classes in proportion."""
    sizes, rest, parts = split.sizes(len(labels)), np.arange(len(labels)), {}
    for part in ("test", "validation"):
        rest, parts[part] = train_test_split(
            rest, test_size=sizes[part], stratify=labels[rest], random_state=seed
        )
    return {part: np.sort(rows) for part, rows in {"train": rest, **parts}.items()}


def extract_features(
    dataset: Arrays, count: int, split: Split, settings: Features, seed: int
) -> Arrays:
    """Each part's rows, features and labels, and the fitted map from raw inputs to features."""
    rows = split_rows(dataset["labels"], split, seed)
    train = dataset["inputs"][rows["train"]]
    scale = StandardScaler().fit(train).scale_ if settings.standardise else np.ones(train.shape[1])
    pca = PCA(count, svd_solver="full")
    components = pca.fit_transform(train / scale)
    # Scaling a component with no variance would turn round-off into a feature.
    if (rank := int((pca.explained_variance_ratio_ > 1e-20).sum())) < count:
        raise QStudyError(f"the model takes {count} features, but the training rows span {rank}")
    low, high = components.min(axis=0), components.max(axis=0)
    gain = 2 * settings.max_angle / (high - low)
    projection = (pca.components_ / scale).T * gain
    offset = -(pca.mean_ @ pca.components_.T + (low + high) / 2) * gain

    arrays = {
        "classes": dataset["classes"],
        "projection": projection,
        "offset": offset,
        "explained_variance_ratio": pca.explained_variance_ratio_,
    }
    for part, numbers in rows.items():
        angles = dataset["inputs"][numbers] @ projection + offset
        arrays[f"{part}_rows"] = numbers
        arrays[f"{part}_features"] = angles.clip(-settings.max_angle, settings.max_angle)
        arrays[f"{part}_labels"] = dataset["labels"][numbers]
    return arrays

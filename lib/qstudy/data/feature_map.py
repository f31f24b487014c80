"""The fitted map from a row's vector to its components and angles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.core.hdf5 import Arrays

MAP_ARRAYS = (
    *("pooling", "fill", "projection", "offset", "gain", "shift", "scaling", "max_angle"),
    *("manifold_scale", "manifold_points", "manifold_embedding"),
)


def pooled(images: NDArray[Any], factors: NDArray[Any]) -> NDArray[Any]:
    """Means over blocks of pixels, for images of shape (rows, height, width, channels)."""
    for axis, factor in enumerate(factors.tolist(), 1):
        starts = np.arange(0, images.shape[axis] // factor * factor, factor)
        whole = images.take(range(starts[-1] + factor), axis)
        images = np.add.reduceat(whole, starts, axis, np.float32) / factor
    return images


def apply_map(fitted: Arrays, vectors: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The `features`, which are angles, and the `components` that they are scaled from."""
    if "pooling" in fitted:
        vectors = pooled(vectors, fitted["pooling"])
    vectors = vectors.reshape(len(vectors), -1)
    if "fill" in fitted:
        vectors = np.where(np.isnan(vectors), fitted["fill"], vectors)
    if "manifold_points" in fitted:
        from qstudy.manifold.placing import place  # so that other studies do not rest on its code

        known = fitted["manifold_points"], fitted["manifold_embedding"]
        vectors = place(vectors / fitted["manifold_scale"], *known)
    projection = fitted["projection"]  # without a reducer, a factor for each column
    linear = vectors * projection if projection.ndim == 1 else vectors @ projection
    linear += fitted["offset"]
    match fitted["scaling"].item():
        case "minmax":
            angles = linear.clip(-fitted["max_angle"], fitted["max_angle"])
        case "sigmoid":
            angles = np.pi / 2 * (1 + np.tanh(linear / 2))
        case _:
            angles = linear
    return {"features": angles, "components": (linear - fitted["shift"]) / fitted["gain"]}

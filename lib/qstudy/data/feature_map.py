"""The fitted map from a row's vector to its components and angles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.core.hdf5 import Arrays

MAP_ARRAYS = (
    "fill",
    "projection",
    "offset",
    "gain",
    "shift",
    "scaling",
    "max_angle",
    "manifold_scale",
    "manifold_points",
    "manifold_embedding",
)


def apply_map(fitted: Arrays, vectors: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The `features`, which are angles, and the `components` that they are scaled from."""
    vectors = vectors.reshape(len(vectors), -1)
    if "fill" in fitted:
        vectors = np.where(np.isnan(vectors), fitted["fill"], vectors)
    if "manifold_points" in fitted:
        from qstudy.manifold.placing import place

        known = fitted["manifold_points"], fitted["manifold_embedding"]
        vectors = place(vectors / fitted["manifold_scale"], *known)
    linear = vectors @ fitted["projection"] + fitted["offset"]
    match fitted["scaling"].item():
        case "minmax":
            angles = linear.clip(-fitted["max_angle"], fitted["max_angle"])
        case "sigmoid":
            angles = np.pi / 2 * (1 + np.tanh(linear / 2))
        case _:
            angles = linear
    return {"features": angles, "components": (linear - fitted["shift"]) / fitted["gain"]}

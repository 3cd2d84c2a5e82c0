"""Sub-pixel edge NMS."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nms_bench import _core
from nms_bench._kinds import Array, untraced_kind_of

Plane = NDArray[np.float64]


def gradient(image: ArrayLike) -> tuple[Plane, Plane, Plane]:
    """Ix, Iy and the magnitude of a grey image from 0 to 255, on a grid twice as fine."""
    from nms_bench import _harness

    grey = np.asarray(image, np.float64, order="C")
    if grey.ndim != 2:
        raise ValueError(f"image must be grey, with the shape [H, W], not {list(grey.shape)}")
    return _harness.gradient(grey)


def edge_nms(
    ix: Array,
    iy: Any,
    magnitude: Any,
    *,
    threshold: float = 2,
    border: int = 10,
    step: int = 1,
    algorithm: str | None = None,
) -> Array:
    """The edges of three [H, W] planes as [K, 3]: x and y in samples, and the strength."""
    parameters = threshold, border, step, algorithm
    edges: Array = _core.find_edges(
        untraced_kind_of(ix, "ix"), ix, iy, magnitude, *parameters, False
    )
    return edges


def edge_maps(
    ix: Array,
    iy: Any,
    magnitude: Any,
    *,
    threshold: float = 2,
    border: int = 10,
    step: int = 1,
    algorithm: str | None = None,
) -> tuple[Array, Array]:
    """Each sample's edge as x and y, or NaN. Except on JAX, it does not wait for the GPU."""
    parameters = threshold, border, step, algorithm
    x, y = _core.find_edges(untraced_kind_of(ix, "ix"), ix, iy, magnitude, *parameters, True)
    return x, y

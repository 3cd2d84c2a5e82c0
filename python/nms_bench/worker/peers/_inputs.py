"""Conversions and checks that several libraries' inputs need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..box_set import BoxSet
from ..library import Rule, Unavailable


def require_float32(part: BoxSet) -> None:
    if part.boxes.dtype != np.float32:
        raise Unavailable(f"takes float32, not {part.boxes.dtype}")


def score_threshold(rule: Rule, lowest: float = -np.inf) -> float:
    """`lowest` is the lowest threshold that the library takes."""
    return lowest if rule.score_min is None else max(float(rule.score_min), lowest)


def boxes_in_unit(boxes: NDArray[Any], rule: Rule, half_turn: float) -> NDArray[Any]:
    """The boxes, with any angles clockwise and in the unit in which half a turn is `half_turn`."""
    if not rule.rotated:
        return boxes
    converted = boxes.copy()
    converted[..., 4] = boxes[..., 4].astype(np.float64) * (half_turn / rule.half_turn)
    return converted

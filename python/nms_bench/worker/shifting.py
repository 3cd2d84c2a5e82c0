"""The usual trick for giving a plain function several classes at once."""

import numpy as np

from .box_set import BoxSet
from .library import Form


def shifted(part: BoxSet) -> BoxSet:
    """The images and classes moved apart along the diagonal, which rounds their coordinates."""
    boxes = part.boxes.copy()
    is_rotated = boxes.shape[1] == 5
    moved = boxes[:, :2] if is_rotated else boxes
    with np.errstate(over="ignore", invalid="ignore"):
        reach = 2 * np.abs(boxes[:, 2:4]).max() if is_rotated else 0
        moved += part.numbered()[:, None].astype(boxes.dtype) * (np.ptp(moved) + reach + 1)
    if not np.isfinite(boxes).all():
        raise OverflowError(f"the shifted coordinates do not fit in {boxes.dtype}")
    return BoxSet(boxes, part.scores)


def on_shifted(form: Form) -> Form:
    return lambda part, iou: form(shifted(part), iou)

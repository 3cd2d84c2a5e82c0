"""OpenCV's NMSBoxes and NMSBoxesBatched."""

from functools import partial
from typing import Any

import numpy as np

from peer_bench.box_set import BoxSet, Integers
from peer_bench.library import Call, Library

LOWEST_SCORE_THRESHOLD = 0.0  # OpenCV refuses a negative one.


def rectangles(part: BoxSet) -> list[tuple[float, ...]]:
    """As x, y, width and height. The binding reads tuples over twice as fast as an array's rows."""
    corners = part.boxes.astype(np.float64)
    corners[:, 2:] -= corners[:, :2]
    return [tuple(row) for row in corners.tolist()]


def kept_rows(kept: Any) -> Integers:
    return np.asarray(kept, np.int64).ravel()


def load() -> Library:
    import cv2

    cv2.setNumThreads(1)

    def plain(part: BoxSet, iou: float) -> Call:
        columns = rectangles(part), part.scores
        return Call(partial(cv2.dnn.NMSBoxes, *columns, LOWEST_SCORE_THRESHOLD, iou), kept_rows)

    def batched(part: BoxSet, iou: float) -> Call:
        columns = rectangles(part), part.scores, part.groups.astype(np.int32)
        function = cv2.dnn.NMSBoxesBatched  # Before OpenCV 4.7, this way fails and others remain.
        return Call(partial(function, *columns, LOWEST_SCORE_THRESHOLD, iou), kept_rows)

    return Library({"opencv": cv2.__version__}, "NMSBoxes", plain, {"NMSBoxesBatched": batched})

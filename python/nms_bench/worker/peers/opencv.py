"""OpenCV's NMSBoxes, NMSBoxesBatched, NMSBoxesRotated and softNMSBoxes.

The top_k of the first three counts the rows of a call, which need not be an image.
"""

import math
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..box_set import BoxSet
from ..library import THREADS, Call, Library, Rule, Unavailable
from ._inputs import boxes_in_unit, require_float32, score_threshold

SOFT_METHODS = {
    "soft-linear": cv2.dnn.SoftNMSMethod_SOFTNMS_LINEAR,
    "soft-gaussian": cv2.dnn.SoftNMSMethod_SOFTNMS_GAUSSIAN,
}
LOWEST_SCORE_THRESHOLD = 0.0  # All but NMSBoxesBatched refuse a negative one.
MAX_INTEGER = 2**30  # Two coordinates or two areas must add up in an int32.


def _rectangles(corners: NDArray[Any]) -> list[tuple[float, ...]]:
    """As x, y, width and height. The binding reads tuples over twice as fast as an array's rows."""
    sides = corners[:, 2:] - corners[:, :2]
    return [tuple(row) for row in np.hstack([corners[:, :2], sides]).tolist()]


def _scaled_up(corners: NDArray[Any]) -> NDArray[Any]:
    """By the largest power of two that fits, so that rounding to integers loses the least."""
    reach = np.abs(corners).max(initial=0)
    if not reach < MAX_INTEGER:
        raise Unavailable("softNMSBoxes takes only coordinates that fit in an int32")
    area = np.abs(np.prod(corners[:, 2:] - corners[:, :2], axis=1)).max(initial=0)
    # Half of the areas' range is left for what rounding adds to them.
    fullness = max(reach / MAX_INTEGER, math.sqrt(2 * area / MAX_INTEGER))
    doublings = max(-math.frexp(fullness)[1], 0)
    return np.asarray(np.ldexp(corners, doublings))


def _plain(rule: Rule, part: BoxSet, iou: float) -> Call:
    require_float32(part)
    columns = _rectangles(part.boxes.astype(np.float64)), part.scores
    score_min = score_threshold(rule, LOWEST_SCORE_THRESHOLD)
    return Call(partial(cv2.dnn.NMSBoxes, *columns, score_min, iou))


def _batched(rule: Rule, part: BoxSet, iou: float) -> Call:
    require_float32(part)
    classes = part.groups().astype(np.int32)
    columns = _rectangles(part.boxes.astype(np.float64)), part.scores, classes
    return Call(partial(cv2.dnn.NMSBoxesBatched, *columns, score_threshold(rule), iou))


def _rotated(rule: Rule, part: BoxSet, iou: float) -> Call:
    require_float32(part)
    boxes = boxes_in_unit(part.boxes, rule, 180).tolist()
    rectangles = [((x, y), (w, h), angle) for x, y, w, h, angle in boxes]
    score_min = score_threshold(rule, LOWEST_SCORE_THRESHOLD)
    return Call(partial(cv2.dnn.NMSBoxesRotated, rectangles, part.scores, score_min, iou))


def _soft(rule: Rule, part: BoxSet, iou: float) -> Call:
    require_float32(part)
    scaled = _scaled_up(part.boxes.astype(np.float64))
    whole = np.rint(scaled).astype(np.int64)
    distortion = None if np.array_equal(whole, scaled) else "takes only whole coordinates"
    columns = _rectangles(whole), part.scores
    parameters = rule.score_floor, iou, rule.cap or 0, rule.sigma, SOFT_METHODS[rule.name]
    run = partial(cv2.dnn.softNMSBoxes, *columns, *parameters)
    return Call(run, lambda answer: (np.ravel(answer[1]), np.ravel(answer[0])), distortion)


def load(device: str, rule: Rule) -> Library:
    rule.require("greedy", "rotated", *SOFT_METHODS)
    cv2.setNumThreads(THREADS)
    library = partial(Library, versions={"opencv": cv2.__version__}, limits=["score_min"])
    if rule.name in SOFT_METHODS:
        limits = ["max_per_class"] if rule.cap else []  # To OpenCV, a cap of 0 is none.
        return library({"softNMSBoxes": partial(_soft, rule)}, limits=limits)
    if rule.rotated:
        return library({"NMSBoxesRotated": partial(_rotated, rule)})
    batched = {"NMSBoxesBatched": partial(_batched, rule)}
    return library({"NMSBoxes": partial(_plain, rule)}, dict(batched), shifts=True)

"""From a detector's head to its detections, in one call."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nms_bench import _core
from nms_bench._keywords import KEYWORDS, show_keywords
from nms_bench._kinds import NUMPY, Kind, is_traced, kind_of

CHANNELS_FIRST = "yolov8", "yolov8-obb", "onnx"  # The layouts whose last axis is the anchors.


class Detections(NamedTuple):
    """M = max_out slots for each of B images, best first. The slots after a count hold 0."""

    boxes: Any  # [B, M, 4] as x1, y1, x2, y2. Oriented: [B, M, 5] as cx, cy, w, h, angle.
    scores: Any  # [B, M]
    classes: Any  # [B, M], int32.
    anchors: Any  # [B, M], int32. An empty slot holds -1.
    extras: Any  # [B, M, E]
    counts: Any  # [B], int32.


class Decoding(NamedTuple):
    """How the core reads a head. It takes these fields by position."""

    layout: str
    scores: Any = None
    num_classes: int | None = None
    centres: bool = False
    multi_label: bool = False
    logits: bool = False
    classes: Iterable[int] | None = None
    rounds_corners: bool = False
    scales: Any = None
    offsets: Any = None


# What Ultralytics calls the parameters of detect.
_OUR_NAMES = {
    "conf": "score_min",
    "conf_thres": "score_min",
    "iou": "iou_threshold",
    "iou_thres": "iou_threshold",
    "max_det": "max_out",
    "max_nms": "top_k",
    "nc": "num_classes",
    "agnostic_nms": "agnostic",
}


def _refuse_other_names(options: dict[str, Any]) -> None:
    for name in options:
        if name in _OUR_NAMES:
            raise TypeError(f"unexpected keyword '{name}'; detect calls it {_OUR_NAMES[name]}")


def _parts_of(outputs: Sequence[Any], scores: Any) -> tuple[Any, Any]:
    """The head and its separate scores, from all that a model has returned."""
    if len(outputs) == 1:
        return outputs[0], scores
    if len(outputs) == 2 and scores is None and hasattr(outputs[1], "shape"):
        return outputs[0], outputs[1]
    types = ", ".join(type(it).__name__ for it in outputs[:4])
    raise TypeError(
        f"head must be an array or the pair (boxes, scores), not ({types}); "
        "of a YOLO model's outputs, give the first"
    )


def detect(
    head: Any,
    layout: str | None = None,
    *,
    scores: Any = None,
    num_classes: int | None = None,
    score_min: float | None = 0.25,
    iou_threshold: float = 0.7,
    max_out: int = 300,
    multi_label: bool = False,
    classes: Iterable[int] | int | None = None,
    logits: bool = False,
    centres: bool = False,
    scales: Any = None,
    offsets: Any = None,
    **options: Any,
) -> Detections:
    """Filters, decodes and suppresses a batch of raw predictions.

    It waits for the GPU only until it has checked the first detections of each kind of head.

    `head` is float32, float16 or bfloat16, and is read where it lies. With B images, A anchors, C
    classes and E extra channels, `layout` is one of:

      "yolov8"             [B, 4+C+E, A]: cx, cy, w, h, the class scores, the extras. The default.
      "yolov8-transposed"  [B, A, 4+C+E]
      "yolov8-obb"         As yolov8, and the last channel is the angle in radians.
      "yolov5", "yolox"    [B, A, 5+C+E]: an objectness follows the box.
      "nms-free"           [B, A, 6+E]: x1, y1, x2, y2, score, class. It is only filtered.
      "separate"           `head` is corners [B, A, 4] or [B, A, C, 4], and `scores` is [B, A, C].
                           The default with `scores`. `centres` makes them cx, cy, w, h.
      "onnx"               The same, and `scores` is [B, C, A].

    `head` may also be the pair (boxes, scores). An NMS-free head keeps its order.
    A head with extras, such as mask coefficients or keypoints, needs `num_classes`.
    `multi_label` makes every class of an anchor a candidate, and not only its best.
    `classes` keeps only those classes. `logits` applies a sigmoid to the scores.
    `scales` [B] and `offsets` [B, 2] undo a letterbox: x becomes (x - offset) / scale.
    """
    if isinstance(head, (tuple, list)):
        head, scores = _parts_of(head, scores)
    if options:
        _refuse_other_names(options)
    layout = layout or ("yolov8" if scores is None else "separate")
    kind = None if is_traced(head) else kind_of(head, "head")
    if kind is not None and (scales is not None or offsets is not None):
        if not isinstance(scales, kind.array_type | None) and not np.all(np.greater(scales, 0)):
            raise ValueError("each scale must be finite and above 0")
        scales, offsets = (kind.beside(it, head) for it in (scales, offsets))
    if isinstance(classes, (int, np.integer)):
        classes = [int(classes)]
    decoding = Decoding(
        layout, scores, num_classes, centres, multi_label, logits, classes, False, scales, offsets
    )
    options["score_min"], options["max_out"] = score_min, max_out
    if kind is not None:
        return detect_now(kind, head, decoding, iou_threshold, options)
    from nms_bench import torch_operators

    return torch_operators.call_detect(head, decoding, iou_threshold, options)


def detect_now(
    kind: Kind, head: Any, decoding: Decoding, iou: float, options: dict[str, Any]
) -> Detections:
    reals, whole, images, most, width, extras = _core.detections_in(
        kind, head, decoding, iou, options
    )
    slots, part = images * most, kind.part_of
    return Detections(
        part(reals, (images, most, width), (most * width, width, 1), 0),
        part(reals, (images, most), (most, 1), slots * width),
        part(whole, (images, most), (most, 1), 0),
        part(whole, (images, most), (most, 1), slots),
        part(reals, (images, most, extras), (most * extras, extras, 1), slots * (width + 1)),
        part(whole, (images,), (1,), 2 * slots),
    )


def result_widths(
    head: Sequence[Any], scores: Sequence[Any] | None, decoding: Decoding
) -> tuple[int, int]:
    """The numbers in a box and the extra channels, for a head and separate scores of these shapes.

    The core judges the shapes, on arrays without images. The numbers of images and anchors may be a
    compiler's symbols, and stay so.
    """
    shapes = [list(head)] if scores is None else [list(head), list(scores)]
    if len(shapes[-1]) == 2:
        shapes = [[1, *it] for it in shapes]
    if all(len(it) >= 3 for it in shapes):
        axes = [1] * (len(shapes) - 1) + [2 if decoding.layout in CHANNELS_FIRST else 1]
        known = [it[axis] for it, axis in zip(shapes, axes, strict=True) if type(it[axis]) is int]
        # With as many anchors as channels, no head looks as if it were the wrong way round.
        anchors = known[0] if known else int(shapes[-1][3 - axes[-1]])
        for it, axis in zip(shapes, axes, strict=True):
            it[0], it[axis] = 0, it[axis] if type(it[axis]) is int else anchors
    arrays = [np.empty([int(size) for size in it], np.float32) for it in shapes]
    empty = decoding._replace(
        scores=None if scores is None else arrays[1], multi_label=False, scales=None, offsets=None
    )
    *_, width, extras = _core.detections_in(NUMPY, arrays[0], empty, 1, {"max_out": 0})
    return width, extras


@cache
def rounded_to(dtype: Any, number: float) -> float:
    """PyTorch compares a tensor with a number in the tensor's own type, and so does Ultralytics."""
    single = np.float32(number)
    if str(dtype).endswith("bfloat16"):
        fraction, exponent = math.frexp(single)
        return math.ldexp(round(fraction * 256), exponent - 8)
    return float(np.float16(single) if str(dtype).endswith("float16") else single)


_UNLISTED = "images", "shape", "rotated", "weights", "score_mode", "merging", "score_min", "max_out"
show_keywords(detect, [it for it in KEYWORDS if it.name not in _UNLISTED])

"""Calls a function that takes a head: one like nms_bench.detect, or like Ultralytics' own."""

import sys
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .answers import on_host
from .arrays import Arrays
from .head import Head, HeadCall
from .library import THREADS, Library, Rule, Unavailable

Function = Callable[..., Any]

NO_TOP_K = 2**31 - 1
NO_TIME_LIMIT = 1e6  # Seconds. Past its limit, Ultralytics leaves the remaining images empty.


def _converted(head: Head, arrays: Arrays) -> list[Any]:
    given = [arrays.make(it) for it in head.arrays]
    if head.type != "bf16":
        return given
    if not hasattr(given[0], "bfloat16"):
        raise Unavailable("only PyTorch's arrays hold bfloat16; give --arrays torch")
    return [it.view(sys.modules["torch"].bfloat16) for it in given]


def like_detect(function: Function, arrays: Arrays, head: Head) -> HeadCall:
    if head.rounds_corners:
        raise Unavailable(f"does not round corners to {head.type}, as --like ultralytics asks")
    first, *scores = _converted(head, arrays)
    options = head.keywords | {"iou_threshold": head.iou, "multi_label": head.multi_label}
    options |= {"scores": scores[0]} if scores else {"num_classes": head.classes}
    if head.agnostic:
        options["agnostic"] = True
    if head.class_offset is not None:
        options["class_offset"] = head.class_offset
    if THREADS > 1:
        options["threads"] = THREADS
    options.pop("rotated", None)  # The layout says so.

    def detections(found: Any) -> list[NDArray[Any]]:
        columns = [on_host(it) for it in (found.anchors, found.classes, found.scores)]
        boxes = on_host(found.boxes)
        table = np.dstack([*columns, boxes[..., :4], on_host(found.extras), boxes[..., 4:]])
        tables = [it[:count] for it, count in zip(table, on_host(found.counts), strict=True)]
        for image, rows in enumerate(tables):
            head.require_carried(image, rows[:, 0], rows[:, 7:])
        return [rows[:, :7] for rows in tables]

    run, finish = partial(function, first, head.layout, **options), arrays.finish
    return HeadCall(run if finish is None else lambda: finish(run()), detections)


def like_ultralytics(function: Function, arrays: Arrays, rule: Rule, head: Head) -> HeadCall:
    if head.layout not in ("yolov8", "yolov8-obb", "nms-free"):
        raise Unavailable(f"takes no {head.layout} head")
    rule.require("greedy", "fast+probiou+rotated")
    if rule.max_per_class is not None or not 0 <= (rule.score_min or 0) <= 1:
        raise Unavailable("has no cap for each class, and no score_min outside [0, 1]")
    run = partial(
        function,
        *_converted(head, arrays),
        rule.score_min,
        head.iou,
        agnostic=head.agnostic,
        multi_label=head.multi_label,
        max_det=rule.max_out,
        nc=head.classes,
        max_time_img=NO_TIME_LIMIT,
        max_nms=NO_TOP_K if rule.top_k is None else rule.top_k,
        rotated=rule.rotated,
        end2end=head.layout == "nms-free",
    )
    if head.class_offset is not None:
        run = partial(run, max_wh=head.class_offset)

    def detections(timed: Any) -> list[NDArray[Any]]:
        """A pipeline seldom asks for the anchors, so they come from one more call, untimed."""
        tables: list[NDArray[Any]] = []
        for rows, again, anchors in zip(timed, *run(return_idxs=True), strict=True):
            values = on_host(rows.float())
            if not np.array_equal(values, on_host(again.float()), equal_nan=True):
                raise ValueError("two calls on one head give different detections")
            head.require_carried(len(tables), on_host(anchors).ravel(), values[:, 6:])
            tables.append(np.c_[on_host(anchors).ravel(), values[:, [5, 4, 0, 1, 2, 3]]])
        return tables

    return HeadCall(run, detections)


def head_library_of(
    function: Function, parameters: Collection[str], arrays_name: str | None, rule: Rule
) -> Library | None:
    """None for a function whose parameters do not show that it takes a head."""
    if {"conf_thres", "return_idxs"} <= set(parameters):
        arrays = Arrays.named(arrays_name or "torch")
        form = partial(like_ultralytics, function, arrays, rule)
    elif list(parameters)[:1] == ["head"]:
        arrays = Arrays.named(arrays_name or "numpy")
        form = partial(like_detect, function, arrays)
    else:
        return None
    return Library(
        device=arrays.device,
        synchronise=arrays.synchronise,
        head_form=(getattr(function, "__name__", "the function"), form),
    )

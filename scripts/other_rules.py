#!/usr/bin/env python3
"""Times the rules beside greedy against their usual forms in other libraries, on a GPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from torchvision.ops import box_iou
from ultralytics.utils.metrics import batch_probiou
from ultralytics.utils.nms import TorchNMS

import built_package  # noqa: F401
import nms_bench
from nms_bench import BoxSet, Call, Library

FLOOR = 0.001


def fast_by_matrix(boxes: Any, scores: Any, iou_threshold: float) -> Any:
    order = scores.argsort(descending=True, stable=True)
    ranked = boxes[order]
    return order[box_iou(ranked, ranked).triu_(1).amax(0) <= iou_threshold]


def decay_by_matrix(boxes: Any, scores: Any, _iou_threshold: float) -> Any:
    ranked_scores, order = scores.sort(descending=True, stable=True)
    ranked = boxes[order]
    squares = box_iou(ranked, ranked).triu_(1).square_()
    worst = squares.sub_(squares.amax(0)[:, None]).amax(0)
    lowered, places = (ranked_scores * torch.exp(-2 * worst)).sort(descending=True)
    return order[places[lowered > FLOOR]]


def opencv_soft(method: int, part: BoxSet, iou: float) -> Call:
    """It takes only whole numbers."""
    corners = part.boxes.round().astype(int)
    rectangles = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).tolist()
    run = partial(cv2.dnn.softNMSBoxes, rectangles, part.scores, FLOOR, iou, 0, 0.5, method)
    return Call(run, lambda answer: np.ravel(answer[1]))


def opencv_rotated(part: BoxSet, iou: float) -> Call:
    rectangles = [((x, y), (w, h), angle) for x, y, w, h, angle in part.boxes.tolist()]
    return Call(partial(cv2.dnn.NMSBoxesRotated, rectangles, part.scores, 0, iou))


def ultralytics_rotated(part: BoxSet, iou: float) -> Call:
    """It takes radians."""
    boxes, scores = torch.tensor(part.boxes).cuda(), torch.tensor(part.scores).cuda()
    boxes[:, 4].deg2rad_()
    run = partial(TorchNMS.fast_nms, boxes, scores, iou, iou_func=batch_probiou)
    return Call(run, lambda kept: kept.cpu().numpy())


def compare(
    rule: str, data: str, name: str, rival: Callable[..., Any] | Library, iou: float = 0.5
) -> None:
    def ours(boxes: Any, scores: Any, idxs: Any, iou: float) -> Any:
        return nms_bench.batched_nms(boxes, scores, idxs, iou, rule=rule)

    functions: dict[str, Any] = {name: rival, "from Python": ours}
    report = nms_bench.benchmark(
        functions, data, iou, rule=rule, arrays="torch-cuda", algorithms="cuda-tuned"
    )
    print(f"--rule {rule}\n{report.speedups('cuda-tuned', 'from Python')}", flush=True)


def main() -> None:
    cv2.setNumThreads(1)
    compare("fast", "anchors", "PyTorch", fast_by_matrix)
    compare("matrix", "anchors", "PyTorch", decay_by_matrix)
    for rule, method in [("soft-linear", 1), ("soft-gaussian", 2)]:
        compare(
            rule,
            "clustered:10000",
            "OpenCV",
            Library({"softNMSBoxes": partial(opencv_soft, method)}),
        )
    compare("rotated", "aerial:10000", "OpenCV", Library({"NMSBoxesRotated": opencv_rotated}))
    ultralytics = Library(
        {"fast_nms": ultralytics_rotated},
        device="cuda",
        synchronise=torch.cuda.current_stream().synchronize,
    )
    compare("fast+probiou+rotated", "aerial:2000,aerial:10000", "Ultralytics", ultralytics, 0.7)


if __name__ == "__main__":
    main()

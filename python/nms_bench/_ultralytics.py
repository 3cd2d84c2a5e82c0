"""Ultralytics' post-process, with its signature and its detections. It needs only PyTorch."""

import sys
from functools import cache
from typing import Any

from nms_bench import _core
from nms_bench._detect import Decoding
from nms_bench._kinds import untraced_kind_of

NMS_FREE_WIDTH = 6


@cache
def _rounded(threshold: float, dtype: Any) -> float:
    """PyTorch compares a tensor with a number in the tensor's own type."""
    return float(sys.modules["torch"].tensor(threshold, dtype=dtype, device="cpu"))


def _by_image(slots: Any, counts: list[int]) -> list[Any]:
    """Views of the filled slots. One split costs less than a slice for each image."""
    if len(counts) == 1:
        return [slots[: counts[0]]]
    most = len(slots) // max(len(counts), 1)
    return list(slots.unsafe_split_with_sizes([it for n in counts for it in (n, most - n)])[::2])


def non_max_suppression(
    prediction: Any,
    conf_thres: float = 0.25,
    iou_thres: float = 0.45,
    classes: Any = None,
    agnostic: bool = False,
    multi_label: bool = False,
    max_det: int = 300,
    nc: int = 0,
    max_time_img: float = 0.05,
    max_nms: int = 30000,
    max_wh: int = 7680,
    rotated: bool = False,
    end2end: bool = False,
    return_idxs: bool = False,
) -> Any:
    """For each image, a tensor [K, 6 + E] of x1, y1, x2, y2, score, class and the extra channels.

    `prediction` is a tensor [B, 4 + nc + E, A], or [B, A, 6 + E] with `end2end`. With `rotated`, a
    row starts with cx, cy, w, h and ends with the angle. `return_idxs` adds each row's anchor.
    `max_time_img` is ignored: every image gets its detections.
    """
    if isinstance(prediction, list | tuple):
        prediction = prediction[0]
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(prediction, torch.Tensor):
        raise TypeError(f"prediction must be a PyTorch tensor, not {type(prediction).__name__}")
    if not 0 <= conf_thres <= 1:
        raise ValueError(f"conf_thres must lie in [0, 1], not {conf_thres}")
    if prediction.ndim != 3:
        raise ValueError(f"prediction must have three axes, not {list(prediction.shape)}")
    _, channels, anchors = prediction.shape
    rule: dict[str, Any] = {"score_min": _rounded(float(conf_thres), prediction.dtype)}
    is_nms_free = end2end or anchors == NMS_FREE_WIDTH
    if is_nms_free:
        layout, nc, last_class = "nms-free", 1, sys.maxsize
        rule["max_out"] = min(max_det, channels)
    else:
        layout = "yolov8-obb" if rotated else "yolov8"
        nc = nc or channels - 4 - bool(rotated)
        last_class = nc - 1
        rule["max_out"] = min(max_det, max_nms, anchors * (nc if multi_label else 1))
        rule["top_k"] = max_nms
        rule["agnostic" if agnostic else "class_offset"] = agnostic or max_wh
        if rotated:
            rule["rule"] = "fast+probiou+rotated"
        elif "torchvision" in sys.modules and prediction.is_cpu:
            rule["double_threshold"] = True  # Ultralytics then calls torchvision's CPU kernel.
    if classes is not None:
        listed = torch.as_tensor(classes).flatten().tolist()
        classes = [int(it) for it in listed if 0 <= it <= last_class and it == int(it)]

    decoding = Decoding(
        layout, num_classes=nc, multi_label=multi_label, classes=classes, rounds_corners=True
    )
    rows, anchor_slots, counts = _core.detection_rows(
        untraced_kind_of(prediction), prediction, decoding, iou_thres, rule, bool(return_idxs)
    )
    if not return_idxs:
        return _by_image(rows, counts)
    kept = _by_image(anchor_slots.long(), counts)
    if not is_nms_free and 0 in counts:  # Ultralytics gives an image without detections this shape.
        none = rows.new_zeros((0, 1))
        kept = [it if count else none for it, count in zip(kept, counts, strict=True)]
    return _by_image(rows, counts), kept

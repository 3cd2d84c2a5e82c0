"""Ultralytics' post-process, with its signature and its detections. It needs only PyTorch."""

import sys
from typing import Any

from nms_bench import _core
from nms_bench._detect import Decoding, rounded_to
from nms_bench._kinds import is_traced, kind_of, torch_of

NMS_FREE_WIDTH = 6


def _listed(classes: Any) -> list[float]:
    # A compiler would take the entries of a tensor for data, so a plain list stays one.
    if isinstance(classes, int):
        return [classes]
    if isinstance(classes, (list, tuple)) and all(isinstance(it, int) for it in classes):
        return list(classes)
    import torch

    return list(torch.as_tensor(classes).flatten().tolist())


def _has_torchvision(is_graph: bool) -> bool:
    if not is_graph:
        return "torchvision" in sys.modules
    from nms_bench import torch_operators

    return bool(torch_operators.is_imported("torchvision"))


def _traced_rows(
    prediction: Any, decoding: Decoding, iou: float, rule: dict[str, Any]
) -> tuple[list[Any], list[Any]]:
    """Each image's rows and anchors, through the operator detect."""
    import torch

    from nms_bench import torch_operators

    boxes, scores, classes, anchors, extras, _ = torch_operators.call_detect(
        prediction, decoding, iou, rule
    )
    columns = [boxes[..., :4], scores[..., None], classes[..., None].float(), extras]
    if decoding.layout == "yolov8-obb":
        columns.append(boxes[..., 4:])
    rows, kept = [], []
    for slots, own in zip(torch.cat(columns, 2).unbind(), anchors.unbind(), strict=True):
        filled = (own >= 0).nonzero()[:, 0]
        rows.append(slots[filled])
        kept.append(own[filled].long())
    return rows, kept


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
    if isinstance(prediction, (list, tuple)):
        prediction = prediction[0]
    torch = torch_of(prediction)
    if torch is None:
        raise TypeError(f"prediction must be a PyTorch tensor, not {type(prediction).__name__}")
    is_graph = is_traced(prediction)  # It may not know the threshold, nor the number of anchors.
    if (not is_graph or type(conf_thres) in (int, float)) and not 0 <= conf_thres <= 1:
        raise ValueError(f"conf_thres must lie in [0, 1], not {conf_thres}")
    if prediction.ndim != 3:
        raise ValueError(f"prediction must have three axes, not {list(prediction.shape)}")
    _, channels, anchors = prediction.shape
    rule: dict[str, Any] = {"score_min": conf_thres}
    is_nms_free = end2end or anchors == NMS_FREE_WIDTH
    if is_nms_free:
        layout, nc, last_class = "nms-free", 1, sys.maxsize
        rule["max_out"] = max_det if is_graph else min(max_det, channels)
    else:
        layout = "yolov8-obb" if rotated else "yolov8"
        nc = nc or int(channels) - 4 - bool(rotated)
        last_class = nc - 1
        candidates = max_nms if is_graph else anchors * (nc if multi_label else 1)
        rule["max_out"] = min(max_det, max_nms, candidates)
        rule["top_k"] = max_nms
        rule["agnostic" if agnostic else "class_offset"] = agnostic or max_wh
        if rotated:
            rule["rule"] = "fast+probiou+rotated"
        elif prediction.is_cpu and _has_torchvision(is_graph):
            rule["double_threshold"] = True  # Ultralytics then calls torchvision's CPU kernel.
    if classes is not None:
        classes = [int(it) for it in _listed(classes) if 0 <= it <= last_class and it == int(it)]

    decoding = Decoding(
        layout, num_classes=nc, multi_label=multi_label, classes=classes, rounds_corners=True
    )
    if is_graph:
        found = _traced_rows(prediction, decoding, iou_thres, rule)
        return found if return_idxs else found[0]
    rule["score_min"] = rounded_to(prediction.dtype, float(conf_thres))
    rows, anchor_slots, counts = _core.detection_rows(
        kind_of(prediction, "prediction"), prediction, decoding, iou_thres, rule, bool(return_idxs)
    )
    if not return_idxs:
        return _by_image(rows, counts)
    kept = _by_image(anchor_slots.long(), counts)
    if not is_nms_free and 0 in counts:  # Ultralytics gives an image without detections this shape.
        none = rows.new_zeros((0, 1))
        kept = [it if count else none for it, count in zip(kept, counts, strict=True)]
    return _by_image(rows, counts), kept

"""Other libraries' whole operators, with their own parameter names and defaults."""

from typing import Any, Literal

from nms_bench import _core
from nms_bench._kinds import Array, SupportsDLPack, untraced_kind_of


def chainercv_nms(
    bbox: SupportsDLPack,
    thresh: float,
    score: Any = None,
    limit: int | None = None,
    *,
    algorithm: str | None = None,
) -> Any:
    """ChainerCV's non_maximum_suppression: the kept rows of [N, 4], as int32."""
    return _core.chainercv_nms(
        untraced_kind_of(bbox, "bbox"), bbox, thresh, score, limit, algorithm
    )


def mxnet_box_nms(
    data: Array,
    overlap_thresh: float = 0.5,
    valid_thresh: float = 0,
    topk: int = -1,
    coord_start: int = 2,
    score_index: int = 1,
    id_index: int = -1,
    background_id: int = -1,
    force_suppress: bool = False,
    in_format: Literal["corner", "center"] = "corner",
    out_format: Literal["corner", "center"] = "corner",
    *,
    algorithm: str | None = None,
) -> Array:
    """MXNet's box_nms on [B, N, K] or [N, K]: the kept rows, then rows of -1."""
    parameters = dict(locals())
    kind = untraced_kind_of(data, "data")
    out: Array = kind.in_type_of(_core.mxnet_box_nms(kind, data, parameters, algorithm), data)
    return out


def onnx_nms(
    boxes: SupportsDLPack,
    scores: Any,
    max_output_boxes_per_class: int = 0,
    iou_threshold: float = 0,
    score_threshold: float | None = None,
    center_point_box: int = 0,
    *,
    algorithm: str | None = None,
) -> Any:
    """ONNX's NonMaxSuppression on boxes [B, N, 4] and scores [B, C, N].

    Returns int64 [K, 3]: image, class and row. As there, the default cap of 0 keeps nothing.
    """
    given: Any = max_output_boxes_per_class, iou_threshold, score_threshold, center_point_box
    parameters = (it.item() if hasattr(it, "item") else it for it in given)  # ONNX has arrays.
    return _core.onnx_nms(untraced_kind_of(boxes, "boxes"), boxes, scores, *parameters, algorithm)


def rpn_nms(
    boxes: Array,
    scores: Any,
    nms_thresh: float,
    post_nms_topk: int,
    *,
    algorithm: str | None = None,
) -> tuple[Array, Any]:
    """A region proposal network's NMS on boxes [B, N, 4] and scores [B, N].

    Returns each image's best kept boxes, zero-padded to [B, post_nms_topk, 4], and the counts.
    """
    kind = untraced_kind_of(boxes, "boxes")
    proposals, counts = _core.rpn_nms(kind, boxes, scores, nms_thresh, post_nms_topk, algorithm)
    return kind.in_type_of(proposals, boxes), counts

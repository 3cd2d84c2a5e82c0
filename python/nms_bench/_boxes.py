"""NMS on boxes and the other shapes, with torchvision's signatures."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

from nms_bench import _core
from nms_bench._keywords import KEYWORDS, Options, show_keywords
from nms_bench._kinds import Array, is_traced, kind_of_rows, require_untraced
from nms_bench._torchvision import translated

Numbers = NDArray[Any]
Rows = NDArray[np.int64]
RunLengths = Sequence[Mapping[str, Any]]

# By the name of PyTorch's operator, where there is one.
SOLVERS: dict[str, Callable[..., Any]] = {
    "nms": _core.kept_rows,
    "owned_nms": _core.owned_rows,
    "padded_nms": _core.padded_rows,
    "soft_nms": _core.scored_rows,
}


def algorithms() -> list[str]:
    """The box methods that can run here."""
    return _core.runnable_algorithms()


def solve_now(name: str, boxes: Any, scores: Any, idxs: Any, iou: float, options: Any) -> Any:
    try:
        return SOLVERS[name](kind_of_rows(boxes, scores), boxes, scores, idxs, iou, options)
    except (TypeError, ValueError):
        call = translated(boxes, scores, idxs, iou, options)
        if call is None:
            raise
    return SOLVERS[name](kind_of_rows(*call[:2]), *call)


def _solve(name: str, boxes: Any, scores: Any, idxs: Any, iou: float, options: Options) -> Any:
    if is_traced(boxes):
        from nms_bench import torch_operators

        return torch_operators.call(name, boxes, scores, idxs, iou, **options)
    return solve_now(name, boxes, scores, idxs, iou, options)


def _solve_with_owners(boxes: Any, scores: Any, idxs: Any, iou: float, options: Options) -> Any:
    require_untraced(boxes, "return_owners=True")
    return solve_now("owned_nms", boxes, scores, idxs, iou, options)


@overload
def nms(
    boxes: Numbers,
    scores: Any,
    iou_threshold: float,
    *,
    return_owners: Literal[False] = False,
    **options: Unpack[Options],
) -> Rows: ...
@overload
def nms(
    boxes: Array,
    scores: Any,
    iou_threshold: float,
    *,
    return_owners: Literal[False] = False,
    **options: Unpack[Options],
) -> Array: ...
@overload
def nms(
    boxes: Any,
    scores: Any,
    iou_threshold: float,
    *,
    return_owners: bool = False,
    **options: Unpack[Options],
) -> Any: ...
def nms(
    boxes: Any,
    scores: Any,
    iou_threshold: float,
    *,
    return_owners: bool = False,
    **options: Unpack[Options],
) -> Any:
    """The kept rows by falling score, as int64 in the same kind of array on the same device.

    `boxes` is [N, 4], as x1, y1, x2, y2, and `scores` is [N]. A row is dropped if its IoU with a
    kept, higher-ranked row is above the threshold. Of equal scores the lower row ranks first.

    `boxes` may have another shape:
      [N, 2]: segments, as start and end.
      [N, 5], with rotated=True: cx, cy, w, h and angle.
      [N, 6]: 3D boxes, as x1, y1, z1, x2, y2, z2.
      [N, 7]: lidar boxes, as x, y, z, l, w, h and a yaw in radians.
      [N, 8] or [N, 4, 2]: polygons, as four corners in order.
      [N, H, W] of bool or integers, or a list of COCO's run-length dictionaries: masks.

    With return_owners=True the result is (kept, owners). `owners` is [N]: for each row, the kept
    row that it belongs to, or -1.
    """
    if return_owners:
        return _solve_with_owners(boxes, scores, None, iou_threshold, options)
    if type(boxes) is ndarray:
        kept = _core.quick_kept_rows(boxes, scores, None, iou_threshold, options)
        if kept is not None:
            return kept
    return _solve("nms", boxes, scores, None, iou_threshold, options)


@overload
def batched_nms(
    boxes: Numbers,
    scores: Any,
    idxs: Any,
    iou_threshold: float,
    *,
    return_owners: Literal[False] = False,
    **options: Unpack[Options],
) -> Rows: ...
@overload
def batched_nms(
    boxes: Array,
    scores: Any,
    idxs: Any,
    iou_threshold: float,
    *,
    return_owners: Literal[False] = False,
    **options: Unpack[Options],
) -> Array: ...
@overload
def batched_nms(
    boxes: Any,
    scores: Any,
    idxs: Any,
    iou_threshold: float,
    *,
    return_owners: bool = False,
    **options: Unpack[Options],
) -> Any: ...
def batched_nms(
    boxes: Any,
    scores: Any,
    idxs: Any,
    iou_threshold: float,
    *,
    return_owners: bool = False,
    **options: Unpack[Options],
) -> Any:
    """As nms(), but only rows with the same value in `idxs`, their class, suppress each other."""
    if idxs is None:
        raise TypeError("idxs must be an array, not None")
    if return_owners:
        return _solve_with_owners(boxes, scores, idxs, iou_threshold, options)
    if type(boxes) is ndarray:
        kept = _core.quick_kept_rows(boxes, scores, idxs, iou_threshold, options)
        if kept is not None:
            return kept
    return _solve("nms", boxes, scores, idxs, iou_threshold, options)


@overload
def padded_nms(
    boxes: Numbers | RunLengths,
    scores: Any,
    iou_threshold: float,
    *,
    idxs: Any = None,
    **options: Unpack[Options],
) -> tuple[Rows, Rows]: ...
@overload
def padded_nms(
    boxes: Array, scores: Any, iou_threshold: float, *, idxs: Any = None, **options: Unpack[Options]
) -> tuple[Array, Array]: ...
def padded_nms(
    boxes: Any, scores: Any, iou_threshold: float, *, idxs: Any = None, **options: Unpack[Options]
) -> Any:
    """As nms() or batched_nms(), in fixed shapes and, except on JAX, without waiting for the GPU.

    Returns the kept rows followed by -1, and their count in an array of no axes. There are
    `max_out` entries if that is given without `images`, and otherwise N. If a class or image is
    no int32, no row is kept and the count is -1.
    """
    return _solve("padded_nms", boxes, scores, idxs, iou_threshold, options)


@overload
def soft_nms(
    boxes: Numbers | RunLengths,
    scores: Any,
    iou_threshold: float = 0.5,
    *,
    idxs: Any = None,
    **options: Unpack[Options],
) -> tuple[Rows, Numbers]: ...
@overload
def soft_nms(
    boxes: Array,
    scores: Any,
    iou_threshold: float = 0.5,
    *,
    idxs: Any = None,
    **options: Unpack[Options],
) -> tuple[Array, Array]: ...
def soft_nms(
    boxes: Any,
    scores: Any,
    iou_threshold: float = 0.5,
    *,
    idxs: Any = None,
    **options: Unpack[Options],
) -> Any:
    """The rows whose lowered scores stay above the floor, best first, and those scores.

    `rule` is "soft-gaussian", the default, "soft-linear" or "matrix". Only the second uses the
    threshold. The scores are float64 if the boxes or the given scores are, and else float32.
    A negative score raises ValueError, unless `score_min` drops it.
    """
    options["rule"] = options.get("rule") or "soft-gaussian"
    if type(boxes) is ndarray:
        scored = _core.quick_scored_rows(boxes, scores, idxs, iou_threshold, options)
        if scored is not None:
            return scored
    return _solve("soft_nms", boxes, scores, idxs, iou_threshold, options)


for _function in (nms, batched_nms, padded_nms, soft_nms):
    show_keywords(_function, KEYWORDS)

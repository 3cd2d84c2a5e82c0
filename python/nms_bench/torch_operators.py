"""Registers torch.ops.nms_bench, through which torch.compile and tracers reach the core.

Import it before loading a model that was saved with these operators.
"""

from collections.abc import Callable
from typing import Any

import torch

from nms_bench._boxes import SOLVERS
from nms_bench._keywords import KEYWORDS, TYPES
from nms_bench._kinds import kind_of

# The compiler has its own use for the name "kernel".
_KEYWORDS = ", ".join(
    f"{TYPES[it.type].in_torch} {it.name.replace('kernel', 'matrix_kernel')}"
    f"={TYPES[it.type].default}"
    for it in KEYWORDS
    if it.name != "images"
)
_POSITIONAL = "Tensor boxes, Tensor scores, Tensor? idxs, Tensor? images, float iou_threshold"
ARGUMENTS = f"({_POSITIONAL}, *, {_KEYWORDS})"


def _register(name: str, returns: str, fake: Callable[..., Any]) -> None:
    def run(boxes: Any, scores: Any, idxs: Any, images: Any, iou: float, **options: Any) -> Any:
        options |= {"images": images, "kernel": options.pop("matrix_kernel", None)}
        return SOLVERS[name](kind_of(boxes), boxes, scores, idxs, iou, options)

    schema = f"{ARGUMENTS} -> {returns}"
    operator = torch.library.custom_op(f"nms_bench::{name}", run, mutates_args=(), schema=schema)
    operator.register_fake(fake)


def _fake_kept(boxes: Any, *_: Any, **__: Any) -> Any:
    return boxes.new_empty(torch.library.get_ctx().new_dynamic_size(), dtype=torch.int64)


def _fake_padded(boxes: Any, scores: Any, idxs: Any, images: Any, iou: float, **given: Any) -> Any:
    is_capped = images is None and given.get("max_out") is not None
    size = given["max_out"] if is_capped else boxes.shape[0]
    return boxes.new_empty(size, dtype=torch.int64), boxes.new_empty((), dtype=torch.int64)


def _fake_scored(boxes: Any, scores: Any, *_: Any, **__: Any) -> Any:
    kept = _fake_kept(boxes)
    is_wide = torch.float64 in (boxes.dtype, scores.dtype)
    return kept, torch.empty_like(kept, dtype=torch.float64 if is_wide else torch.float32)


_register("nms", "Tensor", _fake_kept)
_register("padded_nms", "(Tensor, Tensor)", _fake_padded)
_register("soft_nms", "(Tensor, Tensor)", _fake_scored)


def call(
    name: str, boxes: Any, scores: Any, idxs: Any, iou: float, images: Any = None, **options: Any
) -> Any:
    options["matrix_kernel"] = options.pop("kernel", None)
    operator = getattr(torch.ops.nms_bench, name)
    return operator(boxes.detach(), scores.detach(), idxs, images, iou, **options)

"""A head's post-process as one ONNX graph, as exporters append it to a detector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..head import Head
from ..library import Rule, Unavailable

CLASS_OFFSET = 7680.0

# Each gives the corners [B, A, 4] and the scores [B, C, A].
CORNERS = """
  half = Mul(sizes, one_half)
  low = Sub(centres, half)
  high = Add(centres, half)
"""
ANCHORS_FIRST = f"""
  centres = Slice(head, at0, at2, at2)
  sizes = Slice(head, at2, at4, at2)
  {CORNERS}
  corners = Concat<axis = 2>(low, high)
"""
DECODERS = {
    "yolov8": f"""
      centres = Slice(head, at0, at2, at1)
      sizes = Slice(head, at2, at4, at1)
      {CORNERS}
      by_channel = Concat<axis = 1>(low, high)
      corners = Transpose<perm = [0, 2, 1]>(by_channel)
      scores = Slice(head, at4, scores_end, at1)
    """,
    "yolov8-transposed": f"""{ANCHORS_FIRST}
      by_anchor = Slice(head, at4, scores_end, at2)
      scores = Transpose<perm = [0, 2, 1]>(by_anchor)
    """,
    "yolov5": f"""{ANCHORS_FIRST}
      objectness = Slice(head, at4, at5, at2)
      probabilities = Slice(head, at5, scores_end, at2)
      by_anchor = Mul(probabilities, objectness)
      scores = Transpose<perm = [0, 2, 1]>(by_anchor)
    """,
    "separate": "corners = Identity(head) scores = Transpose<perm = [0, 2, 1]>(second)",
    "onnx": "corners = Identity(head) scores = Identity(second)",
}

EVERY_CLASS = """
  kept = NonMaxSuppression(corners, scores, cap, iou, score_min)
  kept_scores = GatherND(scores, kept)
  kept_classes = Gather<axis = 1>(kept, at1)
"""

# The operator cannot choose a class, so the classes are shifted apart and suppressed as one.
BEST_CLASS = """
  best = ReduceMax<axes = [1]>(scores)
  classes = ArgMax<axis = 1>(scores)
  real_classes = Cast<to = 1>(classes)
  class_column = Transpose<perm = [0, 2, 1]>(real_classes)
  shifts = Mul(class_column, class_offset)
  shifted = Add(corners, shifts)
  kept = NonMaxSuppression(shifted, best, cap, iou, score_min)
  kept_scores = GatherND(best, kept)
  kept_classes = GatherND(classes, kept)
"""

MODEL = """
<ir_version: 7, opset_import: ["" : 13]>
detect ({inputs}) => (
  int64[K, 2] places, int64{class_shape} kept_classes, float[K] kept_scores, float[K, 4] boxes
) {{
  {decoder}
  {suppression}
  places = Gather<axis = 1>(kept, image_and_anchor)
  boxes = GatherND(corners, places)
}}
"""


def graph_for(head: Head, rule: Rule) -> tuple[str, dict[str, NDArray[Any]]]:
    """The model as text, and its constants. Its inputs are `head` and perhaps `second`."""
    if head.layout not in DECODERS or head.arrays[0].ndim != 3:
        raise Unavailable(f"takes no such {head.layout} head")
    if head.type != "f32":
        raise Unavailable(f"takes f32, not {head.type}")
    if head.agnostic if head.multi_label else rule.max_per_class is not None:
        raise Unavailable("has no agnostic multi-label NMS, and no cap for each best class")
    offset = CLASS_OFFSET if head.class_offset is None else head.class_offset
    whole = {f"at{it}": [it] for it in (0, 1, 2, 4, 5)} | {
        "scores_end": [head.classes + (5 if head.layout == "yolov5" else 4)],
        "image_and_anchor": [0, 2],
        "cap": [rule.cap or 0],
    }
    real = {
        "one_half": 0.5,
        "iou": head.iou,
        "score_min": rule.score_min or 0,
        "class_offset": 0 if head.agnostic else offset,
    }
    text = MODEL.format(
        inputs=", ".join(
            f"float{list(array.shape)} {name}"
            for name, array in zip(("head", "second"), head.arrays, strict=False)
        ),
        class_shape="[K, 1]" if head.multi_label else "[K]",
        decoder=DECODERS[head.layout],
        suppression=EVERY_CLASS if head.multi_label else BEST_CLASS,
    )
    constants: dict[str, NDArray[Any]] = {it: np.array(whole[it], np.int64) for it in whole}
    constants |= {it: np.array([real[it]], np.float32) for it in real}
    return text, {name: value for name, value in constants.items() if name in text}


def best_of_each_image(outputs: list[NDArray[Any]], images: int, cap: int | None) -> list[Any]:
    """The operator lists one class after another, so a caller must merge and cap them."""
    places, classes, scores, boxes = outputs
    order = np.lexsort((-scores, places[:, 0]))
    table = np.column_stack([places[:, 1], classes, scores, boxes])[order]
    ends = np.searchsorted(places[:, 0], np.arange(1, images))
    return [rows[:cap] for rows in np.split(table, ends)] if images else []

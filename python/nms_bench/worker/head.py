"""A detector's head in NumPy arrays, and the calls that turn it into detections."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import BadCall

Json = dict[str, Any]


@dataclass(frozen=True)
class Head:
    arrays: list[NDArray[Any]]  # One, or the boxes and then the scores. bfloat16 is held as int16.
    layout: str  # As --head takes it.
    type: str  # "f32", "f16" or "bf16".
    classes: int
    multi_label: bool
    rounds_corners: bool  # To the head's own type, as Ultralytics does.
    iou: float
    agnostic: bool
    class_offset: float | None  # If the rule shifts the classes apart by a fixed distance.
    keywords: Json  # Those of nms_bench.detect that ask for the rule, without its convention.

    @staticmethod
    def read(fields: Json, shapes: list[list[int]], data: bytes) -> "Head":
        dtype = {"f32": "float32", "f16": "float16", "bf16": "int16"}[fields["type"]]
        arrays, offset = [], 0
        for shape in shapes:
            values = np.frombuffer(data, dtype, int(np.prod(shape)), offset)
            offset += values.nbytes
            # A file may leave out the axis of a single image.
            arrays.append(values.reshape([1] * (len(shapes[-1]) == 2) + shape).copy())
        return Head(arrays, **fields)

    def require_carried(self, image: int, anchors: NDArray[Any], carried: NDArray[Any]) -> None:
        """The extras, and then any angle, must be the last channels of their anchors."""
        if len(self.arrays) > 1:
            return
        by_anchor = self.arrays[0][image]
        by_anchor = by_anchor.T if self.layout in ("yolov8", "yolov8-obb") else by_anchor
        first = {"nms-free": 6, "yolov5": 5 + self.classes}.get(self.layout, 4 + self.classes)
        own = by_anchor[anchors.astype(int), first:]
        if self.type == "bf16":
            own = (own.astype(np.int32) << 16).view(np.float32)
        if len(own) > 0 and not np.array_equal(own, carried, equal_nan=True):
            raise BadCall(f"in image {image}, the angles or extras are not those of the anchors")


@dataclass(frozen=True)
class HeadCall:
    """One call on a head that is already converted. Only `run` is timed."""

    run: Callable[[], Any]
    # Converts the result of `run` to a table for each image, whose rows are the anchor, the class,
    # the score and four numbers of the box.
    detections: Callable[[Any], list[NDArray[Any]]]

"""Ultralytics' TorchNMS, on either device.

Its non_max_suppression takes a detector's head, and calls these functions or torchvision's.
"""

import math
import os
from functools import partial

# Without this, importing it looks up two hosts and may start its crash reporting.
os.environ["YOLO_OFFLINE"] = "true"

import ultralytics
from ultralytics.utils.metrics import batch_probiou
from ultralytics.utils.nms import TorchNMS

from ..box_set import BoxSet
from ..library import Call, Library, Rule
from ._inputs import boxes_in_unit
from ._torch import call_on, on_device

FUNCTIONS = {
    "greedy": ("TorchNMS.nms", TorchNMS.nms),
    "fast": ("TorchNMS.fast_nms", TorchNMS.fast_nms),
    "fast+probiou+rotated": (
        "TorchNMS.fast_nms with batch_probiou",
        partial(TorchNMS.fast_nms, iou_func=batch_probiou),
    ),
}


def load(device: str, rule: Rule) -> Library:
    rule.require(*FUNCTIONS)
    name, function = FUNCTIONS[rule.name]

    def form(part: BoxSet, iou: float) -> Call:
        boxes = boxes_in_unit(part.boxes, rule, math.pi)
        return call_on(device, function, [boxes, part.scores], iou)

    library = Library(
        {name: form},
        versions={"ultralytics": ultralytics.__version__},
        limits=(),
        shifts=rule.policy == "fast",  # Greedy's loop takes a turn for each kept box either way.
    )
    return on_device(device, library)

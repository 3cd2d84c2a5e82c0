"""Ultralytics' TorchNMS for boxes and its non_max_suppression for heads, on either device.

The second calls torchvision's NMS if that has been imported, as it has in Ultralytics' pipelines.
"""

import math
import os
from functools import partial

# Without this, importing it looks up two hosts and may start its crash reporting.
os.environ["YOLO_OFFLINE"] = "true"

import torchvision
import ultralytics
from ultralytics.utils.metrics import batch_probiou
from ultralytics.utils.nms import TorchNMS, non_max_suppression

from ..arrays import Arrays
from ..box_set import BoxSet
from ..head import Head, HeadCall
from ..head_function import like_ultralytics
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

    def head_form(head: Head) -> HeadCall:
        arrays = Arrays.named("torch" if device == "cpu" else "torch-cuda")
        return like_ultralytics(non_max_suppression, arrays, rule, head)

    library = Library(
        {name: form},
        versions={"ultralytics": ultralytics.__version__, "torchvision": torchvision.__version__},
        limits=(),
        shifts=rule.policy == "fast",  # Greedy's loop takes a turn for each kept box either way.
        head_form=("non_max_suppression", head_form),
    )
    return on_device(device, library)

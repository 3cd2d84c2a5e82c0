"""torchvision's nms and batched_nms, on either device."""

import torchvision

from ..box_set import BoxSet
from ..library import Call, Library, Rule
from ._torch import call_on, on_device


def load(device: str, rule: Rule) -> Library:
    rule.require("greedy")

    def nms(part: BoxSet, iou: float) -> Call:
        return call_on(device, torchvision.ops.nms, [part.boxes, part.scores], iou)

    def batched_nms(part: BoxSet, iou: float) -> Call:
        columns = [part.boxes, part.scores, part.groups()]
        return call_on(device, torchvision.ops.batched_nms, columns, iou)

    library = Library(
        {"nms": nms},
        {"batched_nms": batched_nms},
        versions={"torchvision": torchvision.__version__},
        limits=(),
        shifts=True,
    )
    return on_device(device, library)

"""kornia's nms, a Python loop over PyTorch operations."""

import kornia

from ..box_set import BoxSet
from ..library import Call, Library, Rule
from ._torch import call_on, on_device


def load(device: str, rule: Rule) -> Library:
    rule.require("greedy")

    def nms(part: BoxSet, iou: float) -> Call:
        return call_on(device, kornia.geometry.bbox.nms, [part.boxes, part.scores], iou)

    # Shifting cannot help: the loop takes a turn for each kept box, however the calls are split.
    library = Library({"nms": nms}, versions={"kornia": kornia.__version__}, limits=())
    return on_device(device, library)

"""powerboxes' NMS of axis-aligned and rotated boxes, each with and without an R-tree."""

from functools import partial

import numpy as np
import powerboxes

from ..box_set import BoxSet
from ..library import Call, Library, Rule
from ._inputs import boxes_in_unit, score_threshold

FUNCTIONS = {"greedy": ["nms", "rtree_nms"], "rotated": ["rotated_nms", "rtree_rotated_nms"]}


def _form(name: str, rule: Rule, part: BoxSet, iou: float) -> Call:
    columns = boxes_in_unit(part.boxes, rule, 180), part.scores.astype(np.float64)
    return Call(partial(getattr(powerboxes, name), *columns, iou, score_threshold(rule)))


def load(device: str, rule: Rule) -> Library:
    rule.require(*FUNCTIONS)
    return Library(
        {name: partial(_form, name, rule) for name in FUNCTIONS[rule.name]},
        versions={"powerboxes": powerboxes.__version__},
        limits=["score_min"],
        shifts=True,
    )

"""lsnms' nms with either backend, and its Rust function without the wrapper's checks."""

from functools import cache, partial
from importlib.metadata import version

import lsnms
import numpy as np
from lsnms.lsnms_rs import rtree_nms_rs

from ..box_set import BoxSet
from ..library import Call, Library, Rule
from ._inputs import score_threshold

VERSIONS = {"lsnms": version("lsnms"), "numba": version("numba")}


@cache
def _compile(backend: str) -> None:
    """Numba takes seconds over this, so only the form that needs it asks for it."""
    lsnms.nms(np.array([[0.0, 0, 1, 1], [2, 2, 3, 3]]), np.ones(2), 0.5, 0.0, backend=backend)


def _nms(rule: Rule, backend: str, by_class: bool, part: BoxSet, iou: float) -> Call:
    _compile(backend)
    thresholds = float(iou), score_threshold(rule, 0.0)  # It refuses a negative one.
    classes = part.numbered() if by_class else None
    return Call(partial(lsnms.nms, part.boxes, part.scores, *thresholds, classes, backend=backend))


def _unwrapped(rule: Rule, part: BoxSet, iou: float) -> Call:
    return Call(partial(rtree_nms_rs, part.boxes, part.scores, iou, score_threshold(rule)))


def load(device: str, rule: Rule) -> Library:
    rule.require("greedy")
    return Library(
        {
            "nms": partial(_nms, rule, "rust", False),
            "rtree_nms_rs": partial(_unwrapped, rule),
            "nms on numba": partial(_nms, rule, "numba", False),
        },
        {
            "nms with class_ids": partial(_nms, rule, "rust", True),
            "nms with class_ids on numba": partial(_nms, rule, "numba", True),
        },
        versions=VERSIONS,
        limits=["score_min"],
        shifts=True,
    )

"""The layout that ONNX's and OpenVINO's operators take: boxes [B,N,4] and scores [B,C,N].

They expect y before x, but swapping the axes changes no answer.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..box_set import BoxSet
from ..library import Call, Form, Library, Rule, Unavailable
from ._inputs import require_float32

Integers = NDArray[np.int64]

MAX_PADDED_SCORES = 2**26
NO_CAP = 2**31 - 1


class Batches(NamedTuple):
    boxes: NDArray[Any]
    scores: NDArray[Any]
    rows: Integers  # [B,N]: which row each box is.
    is_padded: bool  # With scores of -inf, which a score threshold must remove.


def _one_list(part: BoxSet) -> Batches:
    rows = np.arange(len(part.scores), dtype=np.int64)
    return Batches(part.boxes[None], part.scores[None, None], rows[None], is_padded=False)


def _padded(part: BoxSet, contents: list[Integers], classes: Integers) -> Batches:
    """Every batch as long as the longest; a row has its score only under its own class."""
    shape = len(contents), int(classes.max(initial=0)) + 1, max(map(len, contents))
    if shape[0] * shape[1] * shape[2] > MAX_PADDED_SCORES:
        raise Unavailable(f"padding the scores to {list(shape)} is out of proportion")
    if np.isneginf(part.scores).any():
        raise Unavailable("cannot tell a score of -inf from padding")
    rows = np.zeros((shape[0], shape[2]), np.int64)
    scores = np.full(shape, -np.inf, np.float32)
    for batch, own in enumerate(contents):
        rows[batch, : len(own)] = own
        scores[batch, classes[own], np.arange(len(own))] = part.scores[own]
    return Batches(part.boxes[rows], scores, rows, is_padded=True)


def _scores_by_class(part: BoxSet) -> Batches:
    return _padded(part, part.split(classes=False), part.numbered(images=False))


def _classes_as_batches(part: BoxSet) -> Batches:
    return _padded(part, part.split(), np.zeros(len(part.scores), np.int64))


def cap_of(rule: Rule) -> int:
    return NO_CAP if rule.cap is None else min(rule.cap, NO_CAP)


def operator_library(name: str, bind: Callable[[Batches, float], Call]) -> Library:
    """An operator's forms, one for each layout."""

    def form(lay_out: Callable[[BoxSet], Batches]) -> Form:
        def convert(part: BoxSet, iou: float) -> Call:
            require_float32(part)
            return bind(lay_out(part), iou)

        return convert

    batched = {
        f"{name} with scores by class": form(_scores_by_class),
        f"{name} with a batch for each class": form(_classes_as_batches),
    }
    return Library({name: form(_one_list)}, batched)

"""The ways of calling a library on one set: a function, and how the set is split for it."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from peer_bench.box_set import BoxSet, Integers, members
from peer_bench.library import Call, Form, Library


class Split(Enum):
    GROUPS = "a call per image and class"
    IMAGES = "a call per image"
    NONE = "one call"


@dataclass(frozen=True)
class Way:
    function: str
    split: Split

    def __str__(self) -> str:
        return f"{self.function}, {self.split.value}"


def separating_forms(library: Library) -> dict[str, Form]:
    def shifted(part: BoxSet, iou: float) -> Call:
        return library.plain(part.shifted(), iou)

    return {f"{library.plain_name} on shifted boxes": shifted} | library.batched


def ways_for(library: Library, boxes: BoxSet) -> list[Way]:
    """From the finest split to none, leaving out those that would make the same calls."""
    groups, images = len(np.unique(boxes.groups)), len(np.unique(boxes.images))
    if groups <= 1:
        return [Way(library.plain_name, Split.NONE)]
    splits = [Split.IMAGES, Split.NONE] if 1 < images < groups else [Split.NONE]
    coarser = [Way(function, split) for split in splits for function in separating_forms(library)]
    return [Way(library.plain_name, Split.GROUPS), *coarser]


def prepare(library: Library, way: Way, boxes: BoxSet, iou: float) -> list[tuple[Integers, Call]]:
    """Each call of the way, with the rows of the set that it gets."""
    form = (separating_forms(library) | {library.plain_name: library.plain})[way.function]
    keys = {
        Split.GROUPS: boxes.groups,
        Split.IMAGES: boxes.images,
        Split.NONE: np.zeros_like(boxes.images),
    }
    return [(rows, form(boxes.take(rows), iou)) for rows in members(keys[way.split])]

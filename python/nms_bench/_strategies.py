"""Lists the strategies for calling a library on a box set: a function, and a split of the set."""

from dataclasses import dataclass
from enum import Enum

from nms_bench._box_set import BoxSet, Integers
from nms_bench._library import Call, Library


class Split(Enum):
    GROUPS = "a call per image and class"
    IMAGES = "a call per image"
    NONE = "one call"


@dataclass(frozen=True)
class Strategy:
    function: str
    split: Split

    def __str__(self) -> str:
        return f"{self.function}, {self.split.value}"


def strategies_for(library: Library, boxes: BoxSet) -> list[Strategy]:
    """From the finest split to none, without strategies that would make the same calls."""
    groups, images = len(boxes.split()), len(boxes.split(classes=False))
    if groups <= 1:
        return [Strategy(function, Split.NONE) for function in library.plain or library.batched]
    has_image_split = images > 1 and (images < groups or not library.plain)
    splits = [Split.IMAGES, Split.NONE] if has_image_split else [Split.NONE]
    return [Strategy(function, Split.GROUPS) for function in library.plain] + [
        Strategy(function, split) for split in splits for function in library.batched
    ]


def prepare(
    library: Library, strategy: Strategy, boxes: BoxSet, iou: float
) -> list[tuple[Integers, Call]]:
    """Prepares each call of `strategy`, paired with the rows of the set that it receives."""
    form = (library.batched | library.plain)[strategy.function]
    parts = boxes.split(
        classes=strategy.split is Split.GROUPS, images=strategy.split is not Split.NONE
    )
    return [(rows, form(boxes.take(rows), iou)) for rows in parts]

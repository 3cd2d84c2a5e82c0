"""Boxes in NumPy arrays, and the rearrangements that libraries need."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


def numbered(ids: Integers) -> Integers:
    """Renumbers from 0 without gaps, keeping the order."""
    return np.unique(ids, return_inverse=True)[1].astype(np.int64)


def members(ids: Integers) -> list[Integers]:
    """The positions that hold each id, ascending, so that ties still rank by row."""
    order = np.argsort(ids, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(ids[order])) + 1)


@dataclass(frozen=True)
class BoxSet:
    boxes: Floats
    scores: Floats
    classes: Integers
    images: Integers

    @staticmethod
    def load(path: Path) -> BoxSet:
        with np.load(path) as arrays:
            zeros = np.zeros(len(arrays["scores"]), np.int64)
            classes, images = (numbered(arrays.get(name, zeros)) for name in ("classes", "images"))
            return BoxSet(arrays["boxes"], arrays["scores"], classes, images)

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Integers) -> BoxSet:
        return BoxSet(self.boxes[rows], self.scores[rows], self.classes[rows], self.images[rows])

    @cached_property
    def groups(self) -> Integers:
        """One number for each image and class: only rows of one group suppress each other."""
        return numbered(self.images << 32 | self.classes)

    def shifted(self) -> BoxSet:
        """The groups moved apart along the diagonal, which rounds their coordinates."""
        with np.errstate(over="ignore", invalid="ignore"):
            stride = np.ptp(self.boxes) + np.float32(1)
            boxes = (self.boxes + self.groups[:, None].astype(np.float32) * stride).astype("f4")
        if not np.isfinite(boxes).all():
            raise OverflowError("the shifted coordinates do not fit in float32")
        return BoxSet(boxes, self.scores, self.classes, self.images)

    def in_output_order(self, rows: Integers) -> Integers:
        order: Integers = np.lexsort((rows, -self.scores[rows], self.images[rows]))
        return rows[order]

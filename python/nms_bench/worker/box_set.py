"""A box set in NumPy arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]


class BoxSet(NamedTuple):
    boxes: NDArray[np.floating[Any]]  # [N, 4], or what docs/rules.md gives for another shape.
    scores: NDArray[np.floating[Any]]
    classes: Integers | None = None
    images: Integers | None = None

    def take(self, rows: Integers) -> "BoxSet":
        ids = (None if column is None else column[rows] for column in (self.classes, self.images))
        return BoxSet(self.boxes[rows], self.scores[rows], *ids)

    def numbered(self, classes: bool = True, images: bool = True) -> NDArray[np.int64]:
        """A number from 0 for each pair of image and class, or for either alone."""
        keys = np.zeros(len(self.scores), np.int64)
        if images and self.images is not None:
            keys += self.images.astype(np.int64) << 32
        if classes and self.classes is not None:
            keys += self.classes
        return np.unique(keys, return_inverse=True)[1].astype(np.int64)

    def groups(self) -> NDArray[np.int64]:
        """The classes as they are, on which class offsets depend, or with images numbered()."""
        if self.classes is None or self.images is not None:
            return self.numbered()
        return self.classes.astype(np.int64)

    def split(self, classes: bool = True, images: bool = True) -> list[NDArray[np.int64]]:
        """The rows of each of those numbers, ascending, so that ties still rank by row."""
        numbers = self.numbered(classes, images)
        order = np.argsort(numbers, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


class EnsembleSet(BoxSet):
    """The boxes of several models."""

    models: Integers  # For each row, from 0.
    model_count: int  # Some may have no row here.
    model_names: tuple[str, ...]  # By number. Empty if they have only numbers.

    @staticmethod
    def of(
        part: BoxSet, models: Integers, model_count: int, model_names: tuple[str, ...] = ()
    ) -> "EnsembleSet":
        both = EnsembleSet(*part)
        both.models, both.model_count, both.model_names = models, model_count, model_names
        return both

    def take(self, rows: Integers) -> "EnsembleSet":
        return EnsembleSet.of(
            super().take(rows), self.models[rows], self.model_count, self.model_names
        )


def models_of(part: BoxSet) -> tuple[Integers, int]:
    if isinstance(part, EnsembleSet):
        return part.models, part.model_count
    return np.zeros(len(part.scores), np.int32), 1

"""Box sets in NumPy arrays, and their files."""

import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nms_bench._kinds import NUMPY, kind_of
from nms_bench.worker.box_set import BoxSet, EnsembleSet

Path = str | os.PathLike[str]
Data = Path | BoxSet | Iterable[Path] | Mapping[str, BoxSet]


class Columns(NamedTuple):
    """A set as it crosses to the harness and back."""

    boxes: Any
    scores: Any
    classes: Any = None
    images: Any = None
    models: Any = None
    shape: str | None = None  # By default, what `boxes` tells.
    model_names: tuple[str, ...] = ()

    def on_host(self) -> "Columns":
        """A checked copy of arrays of any kind, with its shape."""
        from nms_bench import _harness

        copy = Columns(*_harness.host_columns(kind_of(self.boxes, "boxes"), self))
        return copy._replace(model_names=self.model_names)

    def box_set(self) -> BoxSet:
        rows = BoxSet(*self[:4])
        if self.models is None:
            return rows
        return EnsembleSet.of(rows, self.models, len(np.unique(self.models)), self.model_names)


def on_host(*columns: Any) -> BoxSet:
    return Columns(*columns).on_host().box_set()


def require_range(name: str, value: int, least: int, most: int) -> None:
    if not least <= operator.index(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")


def is_float64(dtype: DTypeLike) -> bool:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    return bool(np.dtype(dtype) == np.float64)


def load(
    name: Path,
    *,
    seed: int = 0,
    columns: str | None = None,
    head: str | None = None,
    num_classes: int | None = None,
    no_angle: bool = False,
    dtype: DTypeLike | None = None,
    rotated: bool = False,
    shape: str | None = None,
) -> BoxSet:
    """A recorded set, a generator as NAME[:N[:CLASSES]], or any file that the program reads.

    Without a dtype it is float32, or float64 for a file that needs it, such as map coordinates.
    `head` is the layout of a raw head, whose channels after `num_classes` classes are left out.
    `no_angle` says that its one extra channel is no angle, although it looks like one.

    `boxes` has the form that nms() takes for the set's shape. The file's columns tell the shape,
    unless `shape` states it. A set with a model column also has the attribute `models`.
    Its `model_names` has the name of each number, if the file names them.
    """
    from nms_bench import _harness

    require_range("seed", seed, 0, 2**64 - 1)
    if num_classes is not None:
        require_range("num_classes", num_classes, 1, 2**31 - 1)
    is_wide = None if dtype is None else is_float64(dtype)
    name = os.fsdecode(_harness.typed_set_name(name))
    shape = _harness.stated_shape({"shape": shape, "rotated": rotated})
    read = _harness.load(name, seed, columns, head, is_wide, shape, num_classes, bool(no_angle))
    return Columns(*read).box_set()


def save(
    path: Path,
    boxes: Any,
    scores: Any,
    classes: Any = None,
    images: Any = None,
    *,
    models: Any = None,
    shape: str | None = None,
) -> None:
    """Writes arrays of any kind as a data set. The name ends in .npz or .csv.

    `boxes` tells its shape as in nms(), and five columns are rotated boxes. Masks need .npz.
    """
    from nms_bench import _harness

    _harness.save(
        path, kind_of(boxes, "boxes"), Columns(boxes, scores, classes, images, models, shape)
    )


def require_set_output(path: Path) -> None:
    """Raises now if save() could not write there."""
    from nms_bench import _harness

    _harness.require_set_output(path)


def valid_sets(data: Data, seed: int, shape: str | None) -> dict[str, Columns]:
    """What --data takes, or sets by name. Other functions may not cope with NaN.

    `shape` is the one that the rule states, if any.
    """
    from nms_bench import _harness

    if isinstance(data, BoxSet):
        data = {"given": data}
    if isinstance(data, Mapping):
        stated = None if shape == "rotated" else shape  # A misfit gets better words below.
        sets = {
            name: Columns(*it)
            ._replace(
                models=getattr(it, "models", None),
                shape=stated,
                model_names=getattr(it, "model_names", ()),
            )
            .on_host()
            for name, it in data.items()
        }
    else:
        require_range("seed", seed, 0, 2**64 - 1)
        lists = [data] if isinstance(data, str | os.PathLike) else list(data)
        names = map(os.fsdecode, _harness.dataset_names(lists) if lists else [])
        sets = {
            it: Columns(*_harness.load(it, seed, None, None, None, shape, None, False))
            for it in names
        }
    for name, columns in sets.items():
        if len(columns.boxes) > 0 and (shape == "rotated") != (columns.shape == "rotated"):
            raise ValueError(f"{name}: boxes [N, 5] and a rotated rule go only with each other")
        if invalid := _harness.first_invalid(NUMPY, columns):
            raise ValueError(f"{name}: {invalid}; nms-bench export --drop-invalid drops such rows")
    return sets

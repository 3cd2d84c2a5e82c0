"""Adapts a user's NMS function: finds which arrays it takes, and reads its answer."""

import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_bench._box_set import BoxSet, Integers
from nms_bench._kinds import kind_of

Function = Callable[..., Any]

ARRAYS = ("numpy", "torch", "torch-cuda", "cupy", "jax")
LONGEST_REASON = 300
PROBE = BoxSet(
    np.array([[0, 0, 9, 9], [1, 0, 10, 9], [50, 0, 59, 9]], "f4"), np.array([2, 3, 1], "f4")
)


def describe(error: BaseException) -> str:
    kind = "out of memory" if isinstance(error, MemoryError) else type(error).__name__
    text = " ".join(f"{kind}: {error}".split()).removesuffix(":")[:LONGEST_REASON]
    return text.encode(errors="backslashreplace").decode()


def _on_host(values: Any) -> NDArray[Any]:
    return np.asarray(kind_of(values).to_numpy(values) if hasattr(values, "__dlpack__") else values)


def read_answer(answer: Any) -> tuple[Integers, NDArray[np.float64] | None]:
    """Returns the kept rows, and their scores if the answer is a pair as from soft_nms().

    Each may be a list or any library's array. Shape [N, 1], as from OpenCV, is accepted too.
    """
    is_pair = isinstance(answer, tuple) and len(answer) == 2 and hasattr(answer[0], "__len__")
    rows = _on_host(answer[0] if is_pair else answer)
    if rows.size > 0 and (rows.dtype.kind not in "iu" or rows.shape[1:] not in [(), (1,)]):
        raise TypeError(f"it must return row numbers, not {rows.dtype} {list(rows.shape)}")
    rows = np.clip(rows.ravel().astype(np.int64), -(2**31), 2**31 - 1)
    scores = _on_host(answer[1] if is_pair else None)
    if scores.ndim == 0:  # Some functions give the count beside the rows.
        return rows, None
    if scores.size != len(rows):
        raise TypeError(
            f"beside its {len(rows)} rows it must return as many scores, not {list(scores.shape)}"
        )
    return rows, scores.ravel().astype(np.float64)


@dataclass(frozen=True)
class Arrays:
    """One library's arrays on one device."""

    device: str
    make: Callable[[Any], Any]  # Copies a NumPy array into this library.
    synchronise: Callable[[], Any] = lambda: None
    finish: Callable[[Any], Any] | None = None  # Waits for one result, instead of `synchronise`.

    @staticmethod
    def named(name: str) -> "Arrays":
        if name not in ARRAYS:
            raise ValueError(f"unknown arrays '{name}'; choose from {', '.join(ARRAYS)}")
        library = import_module(name.removesuffix("-cuda"))
        if name == "numpy":
            return Arrays("cpu", np.array)
        if name == "torch":
            return Arrays("cpu", partial(library.tensor, device="cpu"))
        if name == "torch-cuda":
            # The cheapest wait: torch.cuda.synchronize looks the device up at every call.
            wait = library.cuda.current_stream().synchronize
            return Arrays("cuda", partial(library.tensor, device="cuda"), wait)
        if name == "cupy":
            return Arrays("cuda", library.array, library.cuda.get_current_stream().synchronize)
        device = "cpu" if library.default_backend() == "cpu" else "cuda"
        return Arrays(device, library.numpy.array, finish=library.block_until_ready)


def _with_keyword(function: Function, name: str, *given: Any) -> Any:
    return function(*given[:-1], **{name: given[-1]})


def with_threshold_last(function: Function) -> Function:
    """Passes the last argument by keyword if the IoU threshold is not next in the signature."""
    try:
        parameters = inspect.signature(getattr(function, "forward", function)).parameters
    except ValueError:  # An extension's function may not say.
        return function
    names = list(parameters)
    for name, parameter in parameters.items():
        earlier = [parameters[it] for it in names[: names.index(name)]]
        skips_some = any(it.default is not it.empty for it in earlier[2:])
        needs_keyword = skips_some or parameter.kind is parameter.KEYWORD_ONLY
        if re.match("iou|nms_thr|overlap", name, re.IGNORECASE):
            by_keyword = wraps(function)(partial(_with_keyword, function, name))
            return by_keyword if needs_keyword else function
    return function


def takes_classes(function: Function) -> bool | None:
    """True if the third parameter is named like batched_nms's classes. None if unknown."""
    try:
        names = list(inspect.signature(getattr(function, "forward", function)).parameters)
    except ValueError:
        return None
    is_named = len(names) > 2 and re.match("idx|cl(as)?s|label|categor", names[2], re.IGNORECASE)
    return True if is_named else None


@dataclass(frozen=True)
class Implementation:
    function: Function
    arrays: Arrays
    has_classes: bool

    @staticmethod
    def of(
        function: Function, arrays: str | None, classes: bool | None = None, rotated: bool = False
    ) -> "Implementation":
        """Infers `arrays` and `classes`, if not given, by trying the function on three boxes."""
        if not callable(function):
            raise TypeError(f"expected a function, not {type(function).__name__}")
        classes = takes_classes(function) if classes is None else classes
        function = with_threshold_last(function)
        imported = [name for name in ARRAYS if sys.modules.get(name.removesuffix("-cuda"))]
        if arrays is not None:
            Arrays.named(arrays)  # Its errors are not the function's.
        probe = PROBE._replace(boxes=np.pad(PROBE.boxes, [(0, 0), (0, int(rotated))]))
        causes = []
        for name, has_classes in product([arrays] if arrays else imported, [False, True]):
            if classes not in (None, has_classes):
                continue
            try:
                implementation = Implementation(function, Arrays.named(name), has_classes)
                read_answer(function(*implementation.resident(implementation.columns(probe)), 0.5))
                return implementation
            except Exception as error:
                causes.append(f"{name}{' with idxs' * has_classes}: {describe(error)}")
        raise TypeError(
            "the function must take (boxes, scores, iou_threshold) or (boxes, scores, idxs,"
            " iou_threshold) and return the kept rows; wrap it in a lambda if it does not."
            " On three boxes it fails with every imported library's arrays:\n  "
            + "\n  ".join(causes)
        )

    def columns(self, boxes: BoxSet) -> list[Any]:
        if not self.has_classes:
            return [boxes.boxes, boxes.scores]
        classes = np.zeros(len(boxes.scores)) if boxes.classes is None else boxes.classes
        return [boxes.boxes, boxes.scores, classes.astype(np.int64)]

    def resident(self, columns: list[Any]) -> list[Any]:
        made = [self.arrays.make(column) for column in columns]
        if made[0].dtype.itemsize < columns[0].dtype.itemsize:
            raise ValueError("these arrays cannot hold float64; for JAX, set jax_enable_x64")
        return made


def are_changed(columns: list[Any], given: list[Any]) -> bool:
    """Whether a function has modified `given`, the copies of `columns` that it received."""
    afterwards = (kind_of(array).to_numpy(array) for array in given)
    pairs = zip(columns, afterwards, strict=True)
    return not all(np.array_equal(column.astype(after.dtype), after) for column, after in pairs)

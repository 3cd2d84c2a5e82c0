"""Describes an NMS library to benchmark(): its functions, its device and how to wait for it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from nms_bench._box_set import BoxSet
from nms_bench._implementation import Implementation, are_changed


class Unavailable(Exception):
    """A peer's library is installed, but cannot run here."""


@dataclass(frozen=True)
class Call:
    """One call of a library, with its input already converted. Only `run` is timed."""

    run: Callable[[], Any]
    # Converts the result of `run` to the kept rows by descending score, or to (rows, scores).
    kept_rows: Callable[[Any], Any] = lambda answer: answer


# Converts boxes and an IoU threshold for one of a library's functions.
Form = Callable[[BoxSet, float], Call]


@dataclass(frozen=True)
class Library:
    plain: dict[str, Form] = field(default_factory=dict)  # Each treats all rows as one group.
    batched: dict[str, Form] = field(default_factory=dict)  # Each keeps images and classes apart.
    device: str = "cpu"
    synchronise: Callable[[], Any] = lambda: None
    versions: dict[str, str] = field(default_factory=dict)
    gpu: dict[str, str | int] = field(default_factory=dict)  # As in a report's machine.


@dataclass(frozen=True)
class Peer:
    """A library that runs in its own process, to contain crashes and hangs. `load` must pickle."""

    load: Callable[[], Library]
    device: str = "cpu"


def library_of(implementation: Implementation) -> Library:
    def form(part: BoxSet, iou: float) -> Call:
        columns = implementation.columns(part._replace(classes=part.numbered()))
        given = implementation.resident(columns)
        run = partial(implementation.function, *given, iou)
        finish = implementation.arrays.finish

        def kept_rows(answer: Any) -> Any:
            if are_changed(columns, given):
                raise ValueError("it changes its input, so that no two calls are alike")
            return answer

        return Call(run if finish is None else lambda: finish(run()), kept_rows)

    forms: dict[str, Form] = {getattr(implementation.function, "__name__", "the function"): form}
    plain, batched = ({}, forms) if implementation.has_classes else (forms, {})
    return Library(plain, batched, implementation.arrays.device, implementation.arrays.synchronise)

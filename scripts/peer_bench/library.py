"""What the rest of the package needs to know of a library."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from peer_bench.box_set import BoxSet, Integers


class Unavailable(Exception):
    """The library is installed, but cannot run here."""


@dataclass(frozen=True)
class Call:
    """One call of a library, its input converted. Only `run` is timed."""

    run: Callable[[], Any]
    kept_rows: Callable[[Any], Integers]  # From what `run` returned.


# Converts boxes and an IoU threshold for one of a library's functions.
Form = Callable[[BoxSet, float], Call]


@dataclass(frozen=True)
class Library:
    versions: dict[str, str]
    plain_name: str
    plain: Form  # Treats all rows as one group.
    batched: dict[str, Form]  # These keep the groups apart.
    synchronise: Callable[[], None] = lambda: None
    gpu: dict[str, str | int] = field(default_factory=dict)  # As in a report's machine.

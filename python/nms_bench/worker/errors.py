"""Puts an exception into one line for a report."""

import traceback
from pathlib import Path
from typing import Any

LONGEST_REASON = 300


class BadCall(TypeError):
    """The harness objects to a call or its answer. The function itself raised nothing."""


def describe(error: BaseException) -> str:
    kind = "out of memory" if isinstance(error, MemoryError) else type(error).__name__
    whole = str(error) if isinstance(error, BadCall) else f"{kind}: {error}"
    text = " ".join(whole.split()).removesuffix(":")[:LONGEST_REASON]
    return text.encode(errors="backslashreplace").decode()


def place_of(error: BaseException, function: Any) -> str:
    """The last line of the function's own file that the exception passed, or nothing."""
    file = getattr(getattr(function, "__code__", None), "co_filename", "")
    lines = [it.lineno for it in traceback.extract_tb(error.__traceback__) if it.filename == file]
    return f" ({Path(file).name}, line {lines[-1]})" if lines else ""

"""Puts an exception into one line for a report."""

LONGEST_REASON = 300


def describe(error: BaseException) -> str:
    kind = "out of memory" if isinstance(error, MemoryError) else type(error).__name__
    text = " ".join(f"{kind}: {error}".split()).removesuffix(":")[:LONGEST_REASON]
    return text.encode(errors="backslashreplace").decode()

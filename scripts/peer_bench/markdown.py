"""Values and tables as nms-bench prints them."""

import re

Row = list[str]


def printable(text: str) -> str:
    """Escapes control characters, so that users' text cannot break a line or steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f]", lambda found: f"\\x{ord(found[0]):02x}", text)


def escaped(text: str) -> str:
    return re.sub(r"[\\|<[*`&]", r"\\\g<0>", printable(text))


def three_digits(value: float) -> str:
    return f"{value:,.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def duration(microseconds: float) -> str:
    if microseconds < 999.5:
        return f"{three_digits(microseconds)} us"
    if microseconds < 999.5e3:
        return f"{three_digits(microseconds / 1e3)} ms"
    return f"{three_digits(microseconds / 1e6)} s"


def table(rows: list[Row], text_columns: int = 1) -> str:
    """The first row is the header. Columns after `text_columns` hold numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(row: Row) -> str:
        cells = [
            cell.ljust(width) if column < text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        return f"| {' | '.join(cells)} |"

    rule = ["-" * (width + 1) + "-:"[column >= text_columns] for column, width in enumerate(widths)]
    return "\n".join([line(rows[0]), f"|{'|'.join(rule)}|", *map(line, rows[1:])])

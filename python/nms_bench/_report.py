"""Reads, writes and prints benchmark reports. docs/reports.md describes the format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Any

from nms_bench import _core
from nms_bench._box_set import Path

Json = dict[str, Any]


def _text(fields: Json) -> str:
    # A file name need not be UTF-8.
    return json.dumps(fields, ensure_ascii=False).encode(errors="replace").decode()


@contextmanager
def _force_as_keyword() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(str(error).replace("give --force", "give force=True")) from None


@dataclass(frozen=True, repr=False)
class Report:
    """A benchmark report. Printing it gives the table of results."""

    fields: Json

    @staticmethod
    def read(path: Path) -> "Report":
        return Report(json.loads(_core.read_report(path)))

    @property
    def results(self) -> list[Json]:
        return list(self.fields["results"])

    def write(self, path: Path, *, force: bool = False) -> None:
        """Writes the report as JSON, for nms-bench compare and nms-bench report.

        Without `force` it replaces only a report, and never a complete one with a partial one.
        """
        with _force_as_keyword():
            _core.write_report(path, _text(self.fields), bool(force))

    def speedups(self, *names: str, over: "Report | None" = None) -> str:
        """For each name, a table of its speed-up over the other results here, or those in `over`.

        Results pair up by input and rule. The text is empty if none do.
        """
        return _core.speedups(_text(self.fields), list(names), _text((over or self).fields))

    def __repr__(self) -> str:
        return _core.table(_text(self.fields))


class ReportFile:
    """Saves a run's results as they arrive. An existing file is replaced only when the run ends."""

    def __init__(self, path: Path, inputs: list[str], force: bool) -> None:
        places = FilePath(path), _core.place_for_partial(path)
        with _force_as_keyword():
            for place in places:
                _core.require_safe_output(place, inputs, bool(force))
        # A timed function may change the working directory.
        self._path, self._partial = (place.absolute() for place in places)

    def save(self, report: Report) -> None:
        is_partial = report.fields["partial"]
        report.write(self._partial if is_partial else self._path, force=True)
        if not is_partial and self._partial != self._path:
            self._partial.unlink(missing_ok=True)

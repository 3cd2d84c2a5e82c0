"""Reads and writes the JSON that reports/report.schema.json describes."""

import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from peer_bench.errors import Stop

Json = dict[str, Any]

SCHEMA_VERSION = 1
RESULT_FIELDS = {"algorithm", "dataset", "input_sha256", "rule", "precision", "status"}


def is_result(result: Json) -> bool:
    if not result.keys() >= RESULT_FIELDS:
        return False
    if result["status"] == "ok":
        return "kept" in result and bool(result["wall_us"]["median"] > 0)
    return "reason" in result


def read_report(path: Path) -> Json:
    try:
        report: Json = json.loads(path.read_bytes())
        known = report["schema_version"] == SCHEMA_VERSION and "cpu" in report["machine"]
        if known and all(map(is_result, report["results"])):
            return report
    except OSError as error:
        raise Stop(f"cannot read {path}: {error.strerror}") from error
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise Stop(f"{path} is not a report of nms-bench with schema_version {SCHEMA_VERSION}")


def draft_folder(path: Path) -> tempfile.TemporaryDirectory[str]:
    """Beside the target, since a rename is atomic only within a file system."""
    return tempfile.TemporaryDirectory(prefix=".nms-bench-", dir=path.resolve().parent)


def require_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Finds a mistyped path before a long run."""
    try:
        if path.exists() and not path.is_file():
            raise Stop(f"cannot write {path}: not a regular file")
        if path.exists() and any(os.path.exists(it) and path.samefile(it) for it in inputs):
            raise Stop(f"{path} is an input, and would be overwritten")
        draft_folder(path).cleanup()
    except OSError as error:
        raise Stop(f"cannot write {path}: {error.strerror}") from error


def write_report(path: Path, report: Json) -> None:
    with draft_folder(path) as folder:
        draft = Path(folder, "report.json")
        with draft.open("w") as file:
            print(json.dumps(report, indent=1), file=file, flush=True)
            os.fsync(file.fileno())
        draft.replace(path.resolve())

"""Runs one peer on every set, and words what happened as the results of a report."""

import hashlib
import platform
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from peer_bench.box_set import Integers
from peer_bench.libraries import Peer
from peer_bench.library import Library
from peer_bench.program import Case
from peer_bench.report_file import Json
from peer_bench.search import Fastest, time_fastest
from peer_bench.stopwatch import Job, Measurement, Sampling
from peer_bench.worker import PeerError, Worker


def timing(samples_us: list[float]) -> Json:
    quartiles = np.quantile(samples_us, [0, 0.25, 0.5, 0.75, 1]).round(3).tolist()
    summary = dict(zip(["min", "q1", "median", "q3", "max"], quartiles, strict=True))
    spread = round((summary["q3"] - summary["q1"]) / summary["median"], 4)
    return summary | {"spread": spread, "samples": [samples_us]}


def difference(kept: Integers, right: Integers) -> Json:
    added, lost = len(np.setdiff1d(kept, right)), len(np.setdiff1d(right, kept))
    return {"differs": {"added": added, "lost": lost}} if added or lost else {}


def trial_fields(trial: Measurement | PeerError, right: Integers) -> Json:
    if isinstance(trial, PeerError):
        return {"reason": trial.reason}
    return {"median_us": round(trial.median_us, 3)} | difference(trial.kept, right)


def measured_fields(fastest: Fastest, right: Integers) -> Json:
    kept = fastest.measurement.kept
    text = "".join(f"{row}\n" for row in kept.tolist())
    tried = [{"way": str(way)} | trial_fields(it, right) for way, it in fastest.trials.items()]
    return {
        "status": "ok",
        "kept": len(kept),
        "answer_sha256": hashlib.sha256(text.encode()).hexdigest(),
        **difference(kept, right),
        "way": str(fastest.way),
        **({"ways_tried": tried} if tried else {}),
        "wall_us": timing(fastest.measurement.samples_us),
    }


def driver_version() -> str | None:
    with suppress(OSError):
        found = re.search(r"\d+\.\d+(\.\d+)?", Path("/proc/driver/nvidia/version").read_text())
        return found[0] if found else None
    return None


def describe(library: Library) -> tuple[Json, Json]:
    """The library's versions, and what it adds to a report's machine."""
    versions = library.versions | {"numpy": np.__version__, "python": platform.python_version()}
    return versions, {"gpu": library.gpu, "driver": driver_version()} if library.gpu else {}


def run_peer(
    peer: Peer, cases: list[Case], sampling: Sampling, max_call_seconds: float, machine: Json
) -> Iterator[Json]:
    """A result for each case, in order. Adds the peer's GPU, if it uses one, to `machine`."""

    def result(case: Case, fields: Json) -> Json:
        return {"algorithm": peer.name, "device": peer.device} | case.task | fields

    with closing(Worker(peer)) as worker:
        try:
            versions, gpu_fields = worker.ask(describe)
        except PeerError as error:
            for case in cases:
                yield result(case, {"status": error.status, "reason": error.reason})
            return
        machine.update(gpu_fields)
        for case in cases:
            job = Job(case.archive, case.task["iou"], max_call_seconds)
            try:
                fields = measured_fields(time_fastest(worker, job, sampling), case.answer)
            except PeerError as error:
                fields = {"status": error.status, "reason": error.reason}
            yield result(case, {"versions": versions} | fields)

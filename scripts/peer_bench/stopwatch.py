"""Times one way of calling a library. This runs in the peer's process."""

import gc
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from peer_bench.box_set import BoxSet, Integers
from peer_bench.library import Library
from peer_bench.ways import Way, prepare

SINGLE_SAMPLE_US = 1e6  # A call this slow is sampled once.
FEWEST_SAMPLES = 3
SET_UP_SECONDS = 300.0  # For importing a library, or converting an input.


@dataclass(frozen=True)
class Job:
    archive: Path
    iou: float
    max_call_seconds: float


@dataclass(frozen=True)
class Sampling:
    samples: int  # At most.
    seconds: float
    fewest: int = FEWEST_SAMPLES


@dataclass(frozen=True)
class Measurement:
    samples_us: list[float]
    kept: Integers  # In the contract's order.

    @property
    def median_us(self) -> float:
        return float(np.median(self.samples_us))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """SIGALRM's default action ends the process even inside a library's native code."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def checked_answer(boxes: BoxSet, parts: list[tuple[Integers, Integers]]) -> Integers:
    for rows, kept in parts:
        if ((kept < 0) | (kept >= len(rows))).any() or len(np.unique(kept)) < len(kept):
            raise ValueError("the answer repeats a row, or names one that is not in the input")
    return boxes.in_output_order(np.concatenate([rows[kept] for rows, kept in parts]))


def measure(library: Library, job: Job, way: Way, sampling: Sampling) -> Measurement:
    with time_limit(SET_UP_SECONDS):
        boxes = BoxSet.load(job.archive)
        calls = prepare(library, way, boxes, job.iou)
        library.synchronise()
    runs = [call.run for _, call in calls]
    outputs: list[Any] = []

    def sample_us() -> float:
        nonlocal outputs
        outputs = []  # Freeing the last answer is not part of a call.
        with time_limit(job.max_call_seconds):
            start = time.perf_counter_ns()
            outputs = [run() for run in runs]
            library.synchronise()
            return (time.perf_counter_ns() - start) / 1e3

    gc.disable()
    try:
        samples = [sample_us()]
        # A slow call on a CPU gains nothing from a warm-up; one on a GPU may have loaded kernels.
        if samples[0] < SINGLE_SAMPLE_US or library.gpu:
            samples = [sample_us()]
        fewest = sampling.fewest if samples[0] < SINGLE_SAMPLE_US else 1
        spent_us = samples[0]
        while len(samples) < sampling.samples and (
            len(samples) < fewest or spent_us < sampling.seconds * 1e6
        ):
            samples.append(sample_us())
            spent_us += samples[-1]
    finally:
        gc.enable()
    parts = [(rows, call.kept_rows(out)) for (rows, call), out in zip(calls, outputs, strict=True)]
    return Measurement(samples, checked_answer(boxes, parts))

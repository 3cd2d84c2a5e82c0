"""Passes library calls to the C++ core, which checks them, times them and reports the results."""

import gc
import json
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nms_bench import _core
from nms_bench._box_set import BoxSet, Integers
from nms_bench._implementation import describe, read_answer
from nms_bench._kinds import NUMPY
from nms_bench._library import Call, Library
from nms_bench._report import Json
from nms_bench._strategies import Strategy, prepare

SET_UP_SECONDS = 300.0  # For importing a library, or converting an input.

_one_at_a_time = threading.RLock()  # The sampler's state is global.


@dataclass(frozen=True)
class Job:
    dataset: str
    boxes: BoxSet
    iou: float
    rule: str
    samples: int  # At most.
    seconds: float
    max_call_seconds: float


@dataclass
class Entrant:
    """One library as the core calls it. `allow` sets the next step's time limit, in seconds."""

    name: str
    library: Library
    strategy: Strategy
    job: Job
    allow: Callable[[float], object] = lambda seconds: None
    _calls: list[tuple[Integers, Call]] = field(default_factory=list)

    describe = staticmethod(describe)

    def prepare(self) -> list[Callable[[], Any]]:
        self.allow(SET_UP_SECONDS)
        self._calls = prepare(self.library, self.strategy, self.job.boxes, self.job.iou)
        self.library.synchronise()
        return [call.run for _, call in self._calls]

    def make_ready(self) -> None:
        self.allow(self.job.max_call_seconds)

    def answers(self, outputs: list[Any]) -> list[tuple[list[int], list[int], list[float]]]:
        """For each call: its input rows, the kept positions among them, and their new scores."""
        self.allow(SET_UP_SECONDS)
        answers = []
        for (rows, call), output in zip(self._calls, outputs, strict=True):
            kept, scores = read_answer(call.kept_rows(output))
            if ((kept < 0) | (kept >= len(rows))).any() or len(np.unique(kept)) < len(kept):
                raise ValueError("the answer repeats a row, or names one that is not in the input")
            answers.append(
                (rows.tolist(), kept.tolist(), [] if scores is None else scores.tolist())
            )
        return answers


def contest(job: Job, entrants: Sequence[Entrant], algorithms: Sequence[str] = ()) -> list[Json]:
    """One result per entrant and algorithm. With neither, one skipped result with the task."""
    task = os.fsencode(job.dataset), NUMPY, tuple(job.boxes), job.iou, job.rule
    with _one_at_a_time:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            text = _core.contest(*task, list(entrants), list(algorithms), job.samples, job.seconds)
        finally:
            if was_collecting:
                gc.enable()
    results: list[Json] = json.loads(text)["results"]
    return results

"""Times Python functions into the usual report."""

import json as json_text
import os
import platform
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack

import numpy as np

from nms_bench import _core
from nms_bench._box_set import BoxSet, Data, Path, require_range, valid_sets
from nms_bench._contest import Job, contest
from nms_bench._implementation import Function, Implementation
from nms_bench._library import Library, Peer, library_of
from nms_bench._report import Json, Report, ReportFile
from nms_bench._runner import Local, NoTime, Runner, Worker
from nms_bench._search import choose_strategy

MOST_SAMPLES = 1_000_000
MOST_SECONDS = 1_000_000


def _runner_of(
    name: str, timed: Function | Library | Peer, arrays: str | None, rotated: bool
) -> Runner:
    if not isinstance(name, str) or not name:
        raise TypeError(f"a function's name must be a string that is not empty, not {name!r}")
    if isinstance(timed, Peer):
        return Worker(name, timed)
    return Local(
        name,
        timed
        if isinstance(timed, Library)
        else library_of(Implementation.of(timed, arrays, rotated=rotated)),
    )


class _Field:
    """The libraries of a run, and what is known of each."""

    def __init__(self, runners: list[Runner]) -> None:
        self.gpu: Json = {}
        self._runners = runners
        self._versions: dict[str, dict[str, str]] = {}
        self._absent: dict[str, NoTime] = {}
        for runner in runners:
            try:
                versions, gpu = runner.facts()
            except NoTime as error:
                self._absent[runner.name] = error
                continue
            self.gpu = gpu or self.gpu
            shared = {"numpy": np.__version__, "python": platform.python_version()}
            self._versions[runner.name] = versions | shared

    def results(self, job: Job, algorithms: Sequence[str]) -> list[Json]:
        """Those in this process are timed together, so that drift affects them alike."""
        results: dict[str, Json] = {}
        strategies: dict[str, Json] = {}
        together = []
        for runner in self._runners:
            try:
                if runner.name in self._absent:
                    raise self._absent[runner.name]
                choice = choose_strategy(runner, job)
                strategies[runner.name] = choice.fields()
                if settled := choice.settled_result():
                    results[runner.name] = settled
                elif isinstance(runner, Local):
                    together.append(runner.entrant(job, choice.strategy))
                else:
                    results[runner.name] = runner.time(job, choice.strategy)
            except NoTime as error:
                outcome = {"status": error.status, "reason": error.reason}
                who = {"algorithm": runner.name, "device": runner.device}
                results[runner.name] = contest(job, [])[0] | who | outcome
        if together or algorithms:
            results |= {it["algorithm"]: it for it in contest(job, together, algorithms)}
        for name, versions in self._versions.items():
            results[name] |= strategies[name] if results[name]["status"] == "ok" else {}
            results[name]["versions"] = versions
        return [results[name] for name in [*(it.name for it in self._runners), *algorithms]]


def benchmark(
    functions: Mapping[str, Function | Library | Peer],
    data: Data = "all",
    iou_threshold: float = 0.5,
    *,
    rule: str = "greedy",
    arrays: str | Mapping[str, str] | None = None,
    algorithms: Sequence[str] = (),
    samples: int = 100,
    seconds: float = 0.4,
    max_call_seconds: float = 60,
    seed: int = 0,
    json: Path | None = None,
    force: bool = False,
    progress: Callable[[str], object] | None = None,
) -> Report:
    """Times functions like nms() or batched_nms(), and judges their rows, order and scores.

    `data` is what --data takes, or BoxSets by name. `rule` is the one that the functions follow,
    with its default parameters, as in "fast+probiou+rotated". `arrays` is as for check(),
    for all functions or by name.
    `algorithms` adds built-in methods, called from C++. With `json`, the report is on
    disk after each set; `force` lets it replace a file that is no report. `max_call_seconds` holds
    only for a Peer.
    """
    algorithms = list(dict.fromkeys([algorithms] if isinstance(algorithms, str) else algorithms))
    _core.validate(iou_threshold, rule, algorithms)
    require_range("samples", samples, 1, MOST_SAMPLES)
    for name, value in [("seconds", seconds), ("max_call_seconds", max_call_seconds)]:
        if not 0 < value <= MOST_SECONDS:
            raise ValueError(f"{name} must be above 0 and at most {MOST_SECONDS}, not {value}")
    if not isinstance(functions, Mapping):
        raise TypeError("functions must be a dictionary, from names to functions")
    if twice := functions.keys() & algorithms:
        raise ValueError(f"{min(twice)} names both a function and a built-in method")
    by_name = arrays if isinstance(arrays, Mapping) else dict.fromkeys(functions, arrays)
    if unknown := by_name.keys() - functions.keys():
        raise ValueError(f"arrays names {min(unknown)}, which is none of the functions")
    rotated = rule.endswith("rotated")
    sets = valid_sets("aerial" if rotated and data == "all" else data, seed, rotated)
    if not sets or not (functions or algorithms):
        raise ValueError("there is nothing to time")
    inputs = [] if isinstance(data, Mapping | BoxSet) else list(sets)
    file = None if json is None else ReportFile(json, inputs, force)

    runners = [
        _runner_of(name, timed, by_name.get(name), rotated) for name, timed in functions.items()
    ]
    uses_gpu = any(it.device == "cuda" for it in runners) or any("cuda" in it for it in algorithms)
    fields = json_text.loads(_core.empty_report(uses_gpu and not _core.cuda_unavailable_reason()))
    fields["command"] = list(map(os.fspath, sys.argv))
    fields["options"] = {
        "seed": int(seed),
        "samples": int(samples),
        "seconds": float(seconds),
        "max_call_seconds": float(max_call_seconds),
    }
    with ExitStack() as at_exit:
        for runner in runners:
            at_exit.callback(runner.close)
        field = _Field(runners)
        fields["machine"]["gpu"] = fields["machine"]["gpu"] or field.gpu or None
        for number, (name, boxes) in enumerate(sets.items(), 1):
            if progress:
                progress(f"[{number}/{len(sets)}] {name}")
            job = Job(
                name, boxes, float(iou_threshold), rule, int(samples), seconds, max_call_seconds
            )
            fields["results"] += field.results(job, algorithms)
            if file:
                file.save(Report(fields | {"partial": number < len(sets)}))
    return Report(fields)

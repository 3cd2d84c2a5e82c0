"""Finds a peer's fastest way of being called on one set, and times that."""

from dataclasses import dataclass

from peer_bench.box_set import BoxSet
from peer_bench.library import Library
from peer_bench.stopwatch import SINGLE_SAMPLE_US, Job, Measurement, Sampling, measure
from peer_bench.ways import Split, Way, ways_for
from peer_bench.worker import PeerError, Worker

BRIEFLY = Sampling(samples=20, seconds=0.1, fewest=1)
HOPELESS_US = 100e3
HOPELESS_RATIO = 2

Trials = dict[Way, Measurement | PeerError]


@dataclass(frozen=True)
class Fastest:
    way: Way
    measurement: Measurement
    trials: Trials  # Empty if there was no choice.


def list_ways(library: Library, job: Job) -> list[Way]:
    return ways_for(library, BoxSet.load(job.archive))


def successes(trials: Trials) -> dict[Way, Measurement]:
    return {way: trial for way, trial in trials.items() if isinstance(trial, Measurement)}


def is_hopeless(way: Way, trials: Trials) -> bool:
    """A function that loses by far on single images has yet more pairs to test on all at once."""
    times = {tried: trial.median_us for tried, trial in successes(trials).items()}
    per_image = times.get(Way(way.function, Split.IMAGES))
    per_group = min(
        (us for tried, us in times.items() if tried.split is Split.GROUPS), default=None
    )
    if per_image is None or per_group is None:
        return False
    return per_image > max(HOPELESS_US, HOPELESS_RATIO * per_group)


def try_ways(worker: Worker, job: Job, ways: list[Way]) -> Trials:
    trials: Trials = {}
    for way in ways:
        try:
            if is_hopeless(way, trials):
                raise PeerError("not tried, being far behind with a call per image")
            trials[way] = worker.ask(measure, job, way, BRIEFLY)
        except PeerError as error:
            trials[way] = error
    return trials


def time_fastest(worker: Worker, job: Job, sampling: Sampling) -> Fastest:
    """Raises PeerError if no way works, or if the fastest fails when it is timed in full."""
    ways = worker.ask(list_ways, job)
    if len(ways) == 1:
        return Fastest(ways[0], worker.ask(measure, job, ways[0], sampling), {})
    trials = try_ways(worker, job, ways)
    working = successes(trials)
    if not working:
        reasons = [trial.reason for trial in trials.values() if isinstance(trial, PeerError)]
        raise PeerError("; ".join(dict.fromkeys(reasons)))
    way = min(working, key=lambda way: working[way].median_us)
    if working[way].median_us >= SINGLE_SAMPLE_US:
        return Fastest(way, working[way], trials)
    return Fastest(way, worker.ask(measure, job, way, sampling), trials)

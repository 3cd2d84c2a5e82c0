"""Finds the fastest strategy for calling a library on one box set, by timing each briefly."""

from dataclasses import dataclass, replace

from nms_bench._contest import Job
from nms_bench._report import Json
from nms_bench._runner import NoTime, Runner
from nms_bench._strategies import Split, Strategy

BRIEF_SAMPLES = 20
BRIEF_SECONDS = 0.1
HOPELESS_US = 100e3
HOPELESS_RATIO = 2
SINGLE_SAMPLE_US = 1e6  # The core samples a call this slow once, as its trial already has.

Trials = dict[Strategy, Json | NoTime]


@dataclass(frozen=True)
class Choice:
    strategy: Strategy
    trials: Trials  # Empty if there was no choice.

    def settled_result(self) -> Json | None:
        """The brief trial's result, if the call is so slow that a full timing would add nothing."""
        trial = self.trials.get(self.strategy)
        is_slow = _times(self.trials).get(self.strategy, 0) >= SINGLE_SAMPLE_US
        return trial if is_slow and isinstance(trial, dict) else None

    def fields(self) -> Json:
        tried = [
            {"way": str(strategy)} | _trial_fields(trial) for strategy, trial in self.trials.items()
        ]
        return {"way": str(self.strategy)} | ({"ways_tried": tried} if tried else {})


def _trial_fields(trial: Json | NoTime) -> Json:
    if isinstance(trial, NoTime):
        return {"reason": trial.reason}
    differs = {"differs": trial["differs"]} if "differs" in trial else {}
    return {"median_us": trial["wall_us"]["median"]} | differs


def _times(trials: Trials) -> dict[Strategy, float]:
    return {
        strategy: it["wall_us"]["median"] for strategy, it in trials.items() if isinstance(it, dict)
    }


def _is_hopeless(strategy: Strategy, trials: Trials) -> bool:
    """Whether per-image calls were already far too slow. A single call tests even more pairs."""
    times = _times(trials)
    per_image = times.get(Strategy(strategy.function, Split.IMAGES))
    per_group = min((us for it, us in times.items() if it.split is Split.GROUPS), default=None)
    if per_image is None or per_group is None:
        return False
    return per_image > max(HOPELESS_US, HOPELESS_RATIO * per_group)


def choose_strategy(runner: Runner, job: Job) -> Choice:
    """Raises NoTime if there are several strategies and none works."""
    strategies = runner.strategies(job)
    if len(strategies) == 1:
        return Choice(strategies[0], {})
    brief = replace(job, samples=BRIEF_SAMPLES, seconds=BRIEF_SECONDS)
    trials: Trials = {}
    for strategy in strategies:
        try:
            if _is_hopeless(strategy, trials):
                raise NoTime("not tried, being far behind with a call per image")
            trials[strategy] = runner.time(brief, strategy)
        except NoTime as error:
            trials[strategy] = error
    if times := _times(trials):
        return Choice(min(times, key=times.__getitem__), trials)
    reasons = [trial.reason for trial in trials.values() if isinstance(trial, NoTime)]
    raise NoTime("; ".join(dict.fromkeys(reasons)) or "it has no function")

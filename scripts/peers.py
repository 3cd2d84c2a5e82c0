#!/usr/bin/env python3
"""Times other libraries' NMS on the data sets of nms-bench. See docs/peers.md."""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

import built_package  # noqa: F401
from nms_bench import Peer, Report, benchmark
from peer_libraries import PEERS

TUNED = ["cuda-tuned", "cpu-tuned"]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see --help)")


def parse() -> argparse.Namespace:
    parser = Parser(description="Times other libraries' NMS on the data sets of nms-bench.")
    add = parser.add_argument
    add("--algo", nargs="+", action="extend", help=f"comma-separated: {', '.join(PEERS)} (all)")
    add("--data", nargs="+", action="extend", help="comma-separated sets and files (all)")
    add("--iou", type=float, default=0.5, help="suppress above this IoU (0.5)")
    add("--seed", type=int, default=0, help="seed of the generators (0)")
    add("--samples", type=int, default=100, help="most samples of one peer on one set (100)")
    add("--seconds", type=float, default=0.4, help="about how long to take them (0.4)")
    add("--max-call-seconds", type=float, default=60, help="end a call that takes longer (60)")
    add("--json", type=Path, metavar="FILE", help="write the report here")
    add("--force", action="store_true", help="let --json replace a file that is no report")
    add("--against", type=Path, metavar="RUN.json", help="also print its tuned methods' speed-up")
    add("--load", type=Path, metavar="PEERS.json", help="print an earlier run, and time nothing")
    options = parser.parse_args()
    if options.load and (options.algo or options.data or options.json):
        parser.error("--load goes with none of --algo, --data and --json")
    return options


def choose_peers(lists: list[str]) -> dict[str, Peer]:
    given = [name.strip() for names in lists for name in names.split(",") if name.strip()]
    names = [name for item in given for name in (PEERS if item == "all" else [item])]
    for name in names or [""]:
        if name not in PEERS:
            raise ValueError(f"no peer is called {name!r}; the peers are {', '.join(PEERS)}")
    return {name: PEERS[name] for name in names}


def speedups(options: argparse.Namespace, others: Report) -> str:
    if text := Report.read(options.against).speedups(*TUNED, over=others):
        return text
    raise ValueError(
        f"{options.against} times no tuned method on these sets at the same threshold,"
        " in f32 on one thread, and with no filter, cap, other rule, --cold or --transfers"
    )


def measure(options: argparse.Namespace) -> Report:
    peers = choose_peers(options.algo or ["all"])
    data = options.data or "all"
    if options.against:  # Everything that can be refused is, before the first timing.
        if options.json and options.json.resolve() == options.against.resolve():
            raise ValueError(f"{options.json} is an input, and would be overwritten")
        survey = benchmark({}, data, options.iou, algorithms=TUNED[1], samples=1, seed=options.seed)
        speedups(options, survey)
    names = ["samples", "seconds", "max_call_seconds", "seed", "json", "force"]
    settings = {name: getattr(options, name) for name in names}
    return benchmark(peers, data, options.iou, progress=tell, **settings)


def tell(message: str) -> None:
    print(message if message.isprintable() else repr(message)[1:-1], file=sys.stderr)


def main() -> int:
    """Returns the exit status, which no peer's failure changes."""
    try:
        options = parse()
        report = Report.read(options.load) if options.load else measure(options)
        if any("checked_by" in result for result in report.results):
            raise ValueError(f"{options.load} is a report of nms-bench run; give it to --against")
        has_times = any(result["status"] != "skipped" for result in report.results)
        print(report, speedups(options, report) if options.against and has_times else "", sep="\n")
    except (ValueError, OSError) as error:
        tell(f"peers.py: {error}".replace("give force=True", "give --force"))
        return 2 if isinstance(error, ValueError) else 4
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())

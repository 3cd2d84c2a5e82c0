"""The command line of scripts/peers.py."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from peer_bench.errors import Stop
from peer_bench.libraries import PEERS, Peer

PROGRAM = Path(__file__).resolve().parents[2] / "build/nms-bench"
MOST_SECONDS = 1_000_000
MOST_SAMPLES = 1_000_000


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Stop(f"{message} (see --help)")


def seconds(text: str) -> float:
    if not 0 < float(text) <= MOST_SECONDS:
        raise argparse.ArgumentTypeError(f"'{text}' is not above 0 and at most {MOST_SECONDS}")
    return float(text)


def count(text: str) -> int:
    if not 1 <= int(text) <= MOST_SAMPLES:
        raise argparse.ArgumentTypeError(f"'{text}' is not from 1 to {MOST_SAMPLES}")
    return int(text)


def choose_peers(lists: list[str]) -> list[Peer]:
    given = [name.strip() for names in lists for name in names.split(",") if name.strip()]
    names = [name for item in given for name in (PEERS if item == "all" else [item])]
    for name in names or [""]:
        if name not in PEERS:
            raise Stop(f"no peer is called '{name}'; the peers are {', '.join(PEERS)}")
    return [PEERS[name] for name in dict.fromkeys(names)]


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = Parser(description="Times other libraries' NMS on the data sets of nms-bench.")

    def add_list(flag: str, meaning: str) -> None:
        parser.add_argument(flag, nargs="+", action="extend", metavar="LIST", help=meaning)

    def add(flag: str, kind: Callable[[str], object], default: object, meaning: str) -> None:
        parser.add_argument(flag, type=kind, default=default, help=f"{meaning} (%(default)s)")

    def add_file(flag: str, name: str, meaning: str) -> None:
        parser.add_argument(flag, type=Path, metavar=name, help=meaning)

    add_list("--algo", f"comma-separated peers: {', '.join(PEERS)} (all)")
    add_list("--data", "comma-separated recorded sets, files, and generators (all)")
    # nms-bench reads these two, so that both programs accept the same.
    add("--iou", str, "0.5", "suppress above this IoU, from 0 to 1")
    add("--seed", str, "0", "seed of the generators")
    add("--samples", count, 100, "most samples of one peer on one set")
    add("--seconds", seconds, 0.4, "about how long to sample one peer on one set")
    add("--max-call-seconds", seconds, 60.0, "end a call that takes longer")
    add("--program", Path, PROGRAM, "where nms-bench is")
    add_file("--json", "FILE", "write the report here")
    add_file("--against", "RUN.json", "also print the speed-up of this report's tuned methods")
    add_file("--load", "PEERS.json", "print the tables of an earlier run, and time nothing")

    options = parser.parse_args(arguments)
    if options.load and (options.algo or options.data or options.json):
        parser.error("--load goes with none of --algo, --data and --json")
    options.peers = choose_peers(options.algo or ["all"])
    options.data = options.data or ["all"]
    return options

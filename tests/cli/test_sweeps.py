"""Sizes, thresholds, shards, processes and interruptions of `run`."""

import csv
import os
import signal
import subprocess

import pytest
from conftest import read_report

SWEEP = ["--algo", "cpu-tuned", "--data", "deploy,pile,ties:5:3", "--sizes", "10,1k"]
SWEEP += ["--iou", "0.3,0.7", "--samples", 2]


def tasks(report):
    return [(result["dataset"], result["iou"]) for result in report["results"]]


def test_a_sweep_covers_each_size_and_threshold(bench, expected):
    table = bench.run(*SWEEP, "--json", "all.json", "--csv", "all.csv").stdout
    report = read_report(bench.folder / "all.json")
    names = ["deploy", "pile:10", "pile:1000", "ties:10:3", "ties:1000:3"]
    assert tasks(report) == [(name, iou) for name in names for iou in [0.3, 0.7]]
    assert report["results"][1]["answer_sha256"] == expected["deploy"]["0.7"]["sha256"]
    assert "partial" not in report
    assert "| pile:1000 (IoU 0.7) " in table
    with (bench.folder / "all.csv").open() as file:
        medians = [float(row["median_us"]) for row in csv.DictReader(file)]
    assert medians == [result["wall_us"]["median"] for result in report["results"]]


@pytest.mark.parametrize("count", [1, 3, 12])
def test_shards_split_a_sweep_and_report_joins_them(bench, count):
    bench.run(*SWEEP, "--json", "all.json")
    parts = [f"part{number}.json" for number in range(1, count + 1)]
    for number, part in enumerate(parts, 1):
        bench.run(*SWEEP, "--shard", f"{number}/{count}", "--json", part)
    sizes = [len(read_report(bench.folder / part)["results"]) for part in parts]
    assert sum(sizes) == 10
    assert max(sizes) - min(sizes) <= 1
    assert bench.run("report", *parts, "--json", "joined.json").stderr == ""
    joined = read_report(bench.folder / "joined.json")
    assert sorted(tasks(joined)) == sorted(tasks(read_report(bench.folder / "all.json")))
    assert "partial" not in joined


def test_shards_share_the_largest_sets(bench):
    sweep = ["--algo", "cpu-tuned", "--data", "pile,rpn,ties,chain", "--sizes", "1,2,3,99"]
    _, report = bench.report(*sweep, "--shard", "1/2")
    assert sorted(result["boxes"] for result in report["results"]) == [1, 1, 2, 2, 3, 3, 99, 99]


def test_a_missing_shard_is_named_even_beside_another_sweep(bench):
    bench.run(*SWEEP, "--shard", "1/2", "--json", "one.json")
    bench.run(*SWEEP, "--max-out", 5, "--shard", "2/2", "--json", "other.json")
    done = bench.run("report", "one.json", "other.json", "--json", "all.json", "--html", "page")
    assert "A sweep in 2 shards lacks shard 2." in done.stderr
    assert "lacks shard 2" in (bench.folder / "page").read_text()
    assert read_report(bench.folder / "all.json")["partial"]


def test_processes_keep_their_samples_apart(bench):
    table, report = bench.report("--data", "deploy,pile:50", "--processes", 3)
    timed = [result for result in report["results"] if result["status"] == "ok"]
    assert [len(result["wall_us"]["samples"]) for result in timed] == [3] * 6
    assert table.count("6 right, 0 wrong, 0 failed, 10 skipped.") == 1
    assert "partial" not in report


def test_processes_run_the_callers_own_methods(faulty):
    _, report = faulty.report("--data", "deploy", "--processes", 2, status=1)
    assert [result["status"] for result in report["results"]] == ["ok", "wrong", "failed"]
    assert len(report["results"][0]["wall_us"]["samples"]) == 2


def test_an_error_in_a_process_is_told_once(bench):
    done = bench.run("--algo", "nobody", "--processes", 3, "--json", "r.json", status=2)
    assert done.stderr.count("unknown algorithm") == 1
    assert list(bench.folder.iterdir()) == []


def start_endless(bench, data, processes):
    """Returns once the last set has begun. The reference would need minutes for it."""
    arguments = f"--algo cpu-reference --data {data} --check-by reference --max-call-seconds inf"
    arguments += f" --samples 2 --processes {processes} --json r.json --csv r.csv"
    run = subprocess.Popen(
        [bench.path, *arguments.split()],
        cwd=bench.folder,
        env={**os.environ, "TMPDIR": str(bench.folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert any("disjoint" in line for line in run.stderr)
    return run


@pytest.mark.parametrize(
    ("number", "processes"),
    [(signal.SIGINT, 1), (signal.SIGTERM, 1), (signal.SIGKILL, 1), (signal.SIGTERM, 2)],
)
def test_an_interrupted_run_keeps_what_it_finished(bench, number, processes):
    run = start_endless(bench, "deploy,crowd,disjoint:900000", processes)
    run.send_signal(number)
    table, _ = run.communicate(timeout=60)
    assert run.returncode == -number
    report = read_report(bench.folder / "r.json")
    assert report["partial"]
    assert tasks(report) == [("deploy", 0.5), ("crowd", 0.5)]
    assert ("Partial" in table) == (number != signal.SIGKILL)
    assert sorted(path.name for path in bench.folder.iterdir()) == ["r.csv", "r.json"]


def test_a_process_that_dies_is_a_fault_and_loses_nothing(bench):
    run = start_endless(bench, "deploy,disjoint:900000", 2)
    children = subprocess.check_output(["pgrep", "-P", str(run.pid)])
    os.kill(int(children), signal.SIGKILL)
    _, errors = run.communicate(timeout=60)
    assert run.returncode == 4
    assert "process 1 of 2 ended early" in errors
    assert tasks(read_report(bench.folder / "r.json")) == [("deploy", 0.5)]


def complete_run(bench):
    """Returns the files' contents."""
    bench.run(*SWEEP, "--json", "r.json", "--csv", "r.csv")
    return {path.name: path.read_text() for path in bench.folder.glob("r.*")}


def test_a_run_stopped_before_any_result_leaves_the_old_report(bench):
    old = complete_run(bench)
    run = start_endless(bench, "disjoint:900000", 1)
    run.terminate()
    run.communicate(timeout=60)
    assert {path.name: path.read_text() for path in bench.folder.iterdir()} == old


@pytest.mark.parametrize(
    ("number", "processes"), [(signal.SIGINT, 1), (signal.SIGKILL, 1), (signal.SIGTERM, 2)]
)
def test_partial_results_go_beside_a_complete_report(bench, number, processes):
    old = complete_run(bench)
    run = start_endless(bench, "deploy,disjoint:900000", processes)
    run.send_signal(number)
    _, errors = run.communicate(timeout=60)
    assert {name: (bench.folder / name).read_text() for name in old} == old
    assert tasks(read_report(bench.folder / "r.json.partial")) == [("deploy", 0.5)]
    assert (bench.folder / "r.csv.partial").read_text().count("\n") == 2
    assert ("are in r.json.partial" in errors) == (number != signal.SIGKILL)
    assert sorted(complete_run(bench)) == ["r.csv", "r.json"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--iou 0.5,2", "[0, 1]"),
        ("--iou 0.5,x", "'x' is not a number"),
        ("--iou ,", "--iou needs a number"),
        ("--sizes 1,000", "'000'"),
        ("--sizes 1.5", "'1.5'"),
        ("--sizes 101M", "100000000"),
        ("--sizes 10 --data crowd", "needs a generator"),
        ("--shard 0/4", "from 1 to N"),
        ("--shard 5/4", "from 1 to N"),
        ("--shard 2", "I/N"),
        ("--processes 0", "--processes"),
        ("--processes 1001", "--processes"),
        ("--processes 2 --benchmark-json g.json", "--processes 1"),
        ("--processes 2 --data /dev/null", "only once"),
        ("--json a --csv a", "named twice"),
    ],
)
def test_bad_usage(bench, arguments, cause):
    assert cause in bench.refusal(*arguments.split())

"""nms-bench gate. test_regress.py has its sequential test, on programs with made-up times."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from conftest import BUILD, ROOT, read_report

EXAMPLE = BUILD / "cpu_plugin.so"
# Two processes a side are too few for a verdict on time, so no test depends on the clock.
QUICK = ["--processes", 2, "--answers-only", "--out", "out"]
SMALL = ["--", "--data", "uniform:60,pile:9", "--samples", 2]
OUTPUTS = ["base.json", "junit.xml", "new.json", "summary.md"]

# It keeps the best row alone, which is right on a pile.
PLUGIN = """
#include <stdlib.h>
#include "nms_plugin.h"
static const char* run(const nms_plugin_call* call) {
  BODY;
  call->kept[0] = 0;
  for (int row = 0; row < call->count; ++row)
    if (call->scores[row] > call->scores[call->kept[0]]) call->kept[0] = row;
  *call->kept_count = 1;
  return NULL;
}
const nms_plugin* nms_bench_plugin(void) {
  static const nms_plugin plugin = {1, 0, "mine", NULL, run};
  return &plugin;
}
"""


def plugin(bench, body=""):
    command = ["cc", "-shared", "-fPIC", f"-I{ROOT}/harness/plugins", "-xc", "-", "-o", "mine.so"]
    source = PLUGIN.replace("BODY", body)
    subprocess.run(command, input=source, text=True, check=True, cwd=bench.folder)
    return "mine.so"


def gate(bench, old, new, *options, status=0, run=SMALL):
    return bench.run("gate", old, new, *QUICK, *options, *run, status=status)


def outputs(bench):
    return sorted(path.name for path in (bench.folder / "out").iterdir())


def results(bench, name):
    return read_report(bench.folder / "out" / name)["results"]


def test_two_builds_of_a_plugin_pair_up(bench):
    shutil.copy(EXAMPLE, bench.folder / "new.so")
    done = gate(bench, EXAMPLE, "new.so", run=["--", "--samples", 1])
    assert done.stdout.endswith("Passed: 3 same answer.\n")
    assert outputs(bench) == OUTPUTS
    assert [len(it["wall_us"]["samples"]) for it in results(bench, "base.json")] == [2] * 3
    again = bench.run("compare", "out/base.json", "out/new.json", "--answers-only")
    assert again.stdout == done.stdout


def test_the_results_of_both_sides_take_the_new_name(bench):
    gate(bench, "cpu-reference", EXAMPLE)
    assert {it["algorithm"] for it in results(bench, "base.json")} == {"example-cpu"}


def test_it_writes_nothing_unasked_and_notices_equal_sides(bench):
    done = bench.run("gate", "cpu-tuned", "cpu-tuned", *QUICK[:3], *SMALL)
    assert "Both sides are cpu-tuned" in done.stderr
    assert not list(bench.folder.iterdir())


@pytest.mark.parametrize(
    ("body", "tally"),
    [("", "1 wrong, 1 same answer"), ('return "broken"', "2 failed")],
)
def test_a_faulty_new_plugin_fails(bench, body, tally):
    done = gate(bench, EXAMPLE, plugin(bench, body), status=1)
    assert done.stdout.endswith(f"Failed: {tally}.\n")
    assert "<failure" in (bench.folder / "out/junit.xml").read_text()


def test_a_crash_leaves_no_verdict_and_keeps_the_last_timings(bench):
    gate(bench, EXAMPLE, EXAMPLE)
    done = gate(bench, EXAMPLE, plugin(bench, "abort()"), status=4)
    assert "the new plug-in ended early: Aborted" in done.stderr
    assert outputs(bench) == ["base.json", "base.json.partial", "new.json"]


def test_a_side_that_is_skipped_everywhere_never_passes(bench):
    mine, classes = plugin(bench), ["--", "--data", "deploy", "--samples", 1]
    assert gate(bench, EXAMPLE, mine, run=classes, status=1).stdout.endswith("1 skipped.\n")
    for old, new, side in [(EXAMPLE, mine, "new"), (mine, EXAMPLE, "old"), (mine, mine, "old")]:
        done = gate(bench, old, new, "--allow-missing", run=classes, status=2)
        assert f"the {side} plug-in has no answer (skipped on deploy: takes no" in done.stderr
        assert "summary.md" not in outputs(bench)


def test_a_set_that_neither_side_takes_is_named(bench):
    mine = plugin(bench)
    done = gate(bench, mine, mine, run=["--", "--data", "deploy,pile:9", "--samples", 1])
    assert "mine is not compared on deploy" in done.stderr


def test_an_interrupted_run_keeps_partial_reports_and_no_verdict(bench):
    command = [bench.path, "gate", EXAMPLE, EXAMPLE, "--processes=250", "--out=out"]
    (bench.folder / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(bench.folder / "tmp")}
    with subprocess.Popen(command, cwd=bench.folder, env=environment) as process:
        while not (bench.folder / "out/new.json").exists() and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert outputs(bench) == ["base.json", "new.json"]
    assert all(read_report(bench.folder / "out" / name)["partial"] for name in outputs(bench))
    assert "partial" in bench.refusal("compare", "out/base.json", "out/new.json")
    assert not list((bench.folder / "tmp").iterdir())


@pytest.mark.parametrize("name", OUTPUTS)
def test_it_replaces_only_reports_unless_forced(bench, name):
    (bench.folder / "out").mkdir()
    (bench.folder / "out" / name).write_text("mine")
    assert "--force" in gate(bench, EXAMPLE, EXAMPLE, status=2).stderr
    assert (bench.folder / "out" / name).read_text() == "mine"
    gate(bench, EXAMPLE, EXAMPLE, "--force")
    assert outputs(bench) == OUTPUTS


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cpu-tuned", "NEW is required"),
        ("cpu-tuned ./absent", "no such file"),
        ("cpu-tuned notes.txt", "cannot load it"),
        ("cpu-tuned mine.py", "write python:mine.py:FUNCTION"),
        ("cpu-tuned mine.py:nms", "write python:mine.py:nms"),
        ("cpu-tuned all", "one implementation"),
        ("cpu-tuned cpu-tuned,cpu-reference", "one implementation"),
        ("cpu-tunde cpu-tuned", "unknown algorithm 'cpu-tunde'"),
        ("cpu-tuned PROGRAM", "cannot be compared"),
        ("PROGRAM /bin/false", "not a working nms-bench program"),
        ("cpu-tuned cpu-tuned --old-python python3", "is for a Python function"),
        ("python:a:f python:b:f --new-python a -- --python b", "would override"),
        ("python:mine.py python:mine.py", "is not python:MODULE:FUNCTION"),
        ("python:absent.py:nms cpu-tuned", "absent.py"),
        ("opencv-cpu opencv-cpu --old-python ./absent", "cannot start ./absent"),
        ("cpu-tuned cpu-tuned --processes 251", "--processes"),
        ("cpu-tuned cpu-tuned --tolerance 5", "such as 5%"),
        ("cpu-tuned cpu-tuned --out notes.txt", "cannot make the folder"),
        ("cpu-tuned cpu-tuned --data crowd", "go after --"),
        ("cpu-tuned cpu-tuned -- --json=a.json", "--json"),
        ("cpu-tuned cpu-tuned -- --algo all", "only for two programs"),
        ("cpu-tuned cpu-tuned -- --data -", "only once"),
        ("cpu-tuned cpu-tuned -- --data absent.csv", "absent.csv"),
        ("cpu-tuned cpu-tuned -- --iou 7", "cannot run the old method"),
        ("cpu-tuned cpu-tuned --out . --force -- --data=new.json", "would be overwritten"),
    ],
)
def test_bad_usage(bench, arguments, cause):
    for name in ("notes.txt", "mine.py"):
        (bench.folder / name).write_text("mine")
    words = [bench.path if word == "PROGRAM" else word for word in arguments.split()]
    assert cause in bench.refusal("gate", *words)


RIGHT = "planted = nms"
REVERSED = "def planted(boxes, scores, iou): return nms(boxes, -scores, iou)"
LOOSE = "def planted(boxes, scores, iou): return nms(boxes, scores, 0.99)"
BROKEN = "def planted(boxes, scores, iou): return nms(boxes, scores, iou) if {} else 1 / 0"
BROKEN_EVERYWHERE = BROKEN.format("len(boxes) < 5")  # Its signature is found on three boxes.
BROKEN_ON_PILE = BROKEN.format("len(boxes) != 9")


@pytest.fixture
def checkouts(bench, monkeypatch):
    """Writes two versions of one package, and returns their names for the gate."""
    monkeypatch.setenv("NMS_BENCH_PYTHON", sys.executable)

    def write(*versions):
        for side, version in zip(["old", "new"], versions, strict=True):
            package = bench.folder / side / "mine"
            package.mkdir(parents=True)
            (package / "__init__.py").touch()
            shutil.copy(ROOT / "tests/support/numpy_nms.py", package)
            (package / "version.py").write_text(f"from .numpy_nms import nms\n{version}\n")
            (package / "api.py").write_text("from mine.version import planted\n")
        return [f"python:{side}/mine/api.py:planted" for side in ["old", "new"]]

    return write


@pytest.mark.parametrize(
    ("old", "new", "status", "text"),
    [
        (RIGHT, RIGHT, 0, "Passed: 2 same answer."),
        (RIGHT, REVERSED, 1, "Failed: 2 wrong."),
        (REVERSED, RIGHT, 1, "it now follows the rule"),
        (LOOSE, REVERSED, 1, "answer changed"),
        (REVERSED, REVERSED, 0, "both differ from the rule"),
        (RIGHT, BROKEN_EVERYWHERE, 1, "Failed: 2 failed."),
        (RIGHT, BROKEN_ON_PILE, 1, "Failed: 1 failed, 1 same answer."),
        (BROKEN_ON_PILE, RIGHT, 0, "Passed: 1 same answer, 1 new."),
        (BROKEN_ON_PILE, REVERSED, 1, "Failed: 2 wrong."),
        (BROKEN_EVERYWHERE, RIGHT, 2, "the old function has no answer"),
        (BROKEN_EVERYWHERE, BROKEN_EVERYWHERE, 2, "ZeroDivisionError"),
    ],
)
def test_two_checkouts_of_a_function(bench, checkouts, old, new, status, text):
    done = gate(bench, *checkouts(old, new), status=status)
    assert text in done.stdout + done.stderr


def test_the_time_of_a_function_that_always_differed_is_judged(bench, checkouts):
    sides = checkouts(REVERSED, REVERSED)
    gate(bench, *sides)
    done = bench.run("compare", "out/base.json", "out/new.json", "--tolerance=99999%")
    assert "too few processes: 2 and 2; both differ from the rule" in done.stdout


def test_each_side_has_its_own_interpreter_and_the_first_report_of_ways(bench, checkouts):
    for side in ["old", "new"]:
        wrapper = bench.folder / f"{side}-python"
        note = f'echo {side} "${{NMS_BENCH_WAYS##*/}}" >> calls.txt'
        wrapper.write_text(f'#!/bin/sh\n{note}\nexec {sys.executable} "$@"\n')
        wrapper.chmod(0o755)
    pythons = ["--old-python=./old-python", "--new-python=./new-python"]
    gate(bench, *checkouts(RIGHT, RIGHT), *pythons)
    first, *later = (bench.folder / "calls.txt").read_text().splitlines()
    assert first == "old "
    assert sorted(later) == ["new new-0.json", "new old-0.json", "old old-0.json"]

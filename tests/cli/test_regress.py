"""scripts/regress, in a small repository whose nms-bench reports the times in a file."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT, read_report
from made_reports import result, save

CMAKE = """cmake_minimum_required(VERSION 3.25)
project(stand_in NONE)
configure_file(program.py configured.py @ONLY)
add_custom_command(OUTPUT nms-bench COMMAND cp configured.py nms-bench DEPENDS configured.py)
add_custom_target(program DEPENDS nms-bench)
"""

PROGRAM = f"""#!{sys.executable}
import json, os, pathlib, sys
sys.path.insert(0, {str(ROOT / "tests/cli")!r})
outcomes = json.loads(pathlib.Path("@CMAKE_SOURCE_DIR@/outcomes.json").read_text())
if sys.argv[1] == "list":
    has_gpu = pathlib.Path("@CMAKE_BINARY_DIR@").name == os.environ.get("GPU_SIDE")
    sys.exit(print("  cuda-tuned runs here" if has_gpu else ""))
if sys.argv[1] != "run":
    os.execv({str(BUILD / "nms-bench")!r}, sys.argv)
from made_reports import report, result
output = pathlib.Path(sys.argv[-1])
side, number = output.stem.split("-")
number = int(number)
outcome = outcomes[number % len(outcomes)]
with open("order.txt", "a") as log:
    print(side, *sys.argv[2:-2], file=log)
if outcome == "crash":
    os.abort()
times = outcome if isinstance(outcome, str) else [outcome + number / 1000]
names = sys.argv[sys.argv.index("--algo") + 1].split(",")
output.write_text(json.dumps(report([result(name, "x", times) for name in names])))
sys.exit(outcome == "wrong")
"""


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "my repository"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    (folder / "CMakeLists.txt").write_text(CMAKE)
    (folder / "program.py").write_text(PROGRAM)
    (folder / "program.py").chmod(0o755)
    (folder / "outcomes.json").write_text("[100]")
    commit = "git -c user.name=test -c user.email=test@example.com commit -qm base"
    subprocess.run(f"git init -q && git add . && {commit}", shell=True, cwd=folder, check=True)
    return folder


def regress(repository, outcomes, *arguments, status=0):
    (repository / "outcomes.json").write_text(json.dumps(outcomes))
    command = ["scripts/regress", *arguments]
    done = subprocess.run(command, cwd=repository, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def calls(repository):
    return [line.split() for line in (repository / "order.txt").read_text().splitlines()]


def test_the_working_tree_alternates_with_the_revision(repository):
    done = regress(repository, [115], "HEAD", "--out", "gate", "--", "--data", "mine", status=3)
    assert done.stdout.endswith("Failed: 1 slower.\n")
    sides = [call[0] for call in calls(repository)]
    assert [sorted(sides[i : i + 2]) for i in range(0, len(sides), 2)] == [["new", "old"]] * 12
    assert calls(repository)[0].count("--data") == 1
    assert "mine" in calls(repository)[0]
    assert sides[0] == "old"
    (base,) = read_report(repository / "gate/base.json")["results"]
    assert round(base["wall_us"]["median"]) == 100
    assert "slower" in (repository / "gate/summary.md").read_text()
    assert "<failure" in (repository / "gate/junit.xml").read_text()
    assert (repository / "outcomes.json").read_text() == "[115]"


@pytest.mark.parametrize(
    ("outcomes", "options", "status", "processes"),
    [
        ([101], [], 0, 5),
        ([115], ["--tolerance=20%"], 0, 5),
        ([90] + [120] * 19, [], 3, 10),
        ([200, 50, 200, 50, 200], [], 2, 20),
        ([120, 90, 120, 90, 120], [], 0, 20),
        ([100, 60, 140, 70, 130], [], 0, 5),
        ([100, 60, 140, 70, 130], ["--strict"], 3, 20),
        ([100, 100, "wrong"], [], 1, 5),
    ],
)
def test_it_gathers_more_only_while_in_doubt(repository, outcomes, options, status, processes):
    regress(repository, outcomes, "HEAD", "--processes", "5", *options, status=status)
    assert len(calls(repository)) == 2 * processes


def test_a_change_that_loses_the_gpu_method_fails(repository, monkeypatch):
    monkeypatch.setenv("GPU_SIDE", "base")
    done = regress(repository, [100], "HEAD", "--processes=5", status=1)
    assert done.stdout.endswith("Failed: 1 vanished, 1 same.\n")


def test_too_few_processes_are_doubled(repository):
    regress(repository, [200], "HEAD", "--processes=3", status=3)
    assert len(calls(repository)) == 12


def test_a_crash_does_not_pass_or_leave_an_old_summary(repository):
    (repository / "summary.md").write_text("### nms-bench: Passed")
    save(repository, [result("a", "x", 1)])
    (repository / "0.json").rename(repository / "base.json")
    done = regress(repository, ["crash"], "HEAD", "--out", ".", status=4)
    assert "the new program ended" in done.stderr
    assert not (repository / "summary.md").exists()
    assert len(read_report(repository / "base.json")["results"]) == 1


@pytest.mark.parametrize("name", ["base.json", "new.json", "summary.md", "junit.xml"])
def test_it_replaces_only_reports_unless_forced(repository, name):
    (repository / name).write_text("mine")
    arguments = ["HEAD", "--processes=5", "--out", "."]
    assert "--force" in regress(repository, [100], *arguments, status=2).stderr
    assert (repository / name).read_text() == "mine"
    regress(repository, [100], *arguments, "--force")
    assert (repository / name).read_text() != "mine"
    regress(repository, [100], *arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give either a revision"),
        ("nowhere", "no revision 'nowhere'"),
        ("HEAD HEAD", "one revision"),
        ("HEAD --processes 0", "--processes"),
        ("HEAD --tolerance 5", "such as 5%"),
        ("HEAD --out", "needs a value"),
        ("HEAD --data crowd", "go after --"),
        ("HEAD -- --json a", "sets --json"),
        ("--programs a b", "is not a program"),
    ],
)
def test_bad_usage(repository, arguments, cause):
    assert cause in regress(repository, [1], *arguments.split(), status=2).stderr
    assert not (repository / "order.txt").exists()

"""conform on programs. tests/checker holds it to the faulty ports."""

import json
import re
import shlex
from pathlib import Path

import pytest

QUICK = ["--max-boxes", 70, "--random-cases", 2, "--repeats", 1]


@pytest.fixture
def apply(bench):
    return f"{shlex.quote(str(bench.path))} apply"


@pytest.fixture
def conform(bench):
    def test(command, *options, status):
        return bench.run("conform", "--command", command, *QUICK, *options, status=status).stdout

    return test


@pytest.fixture
def script(bench, apply):
    """A program that runs these lines of shell, and then answers rightly."""

    def write(lines):
        path = bench.folder / "my port"
        path.write_text(f'#!/bin/sh\n{lines}\nexec {apply} "$1" --iou "$2"\n')
        path.chmod(0o755)
        return "'./my port' {input} {iou}"

    return write


def findings_in(text):
    return sorted(re.findall(r"^Finding \d+, (.*?): ", text, re.MULTILINE))


def examples_in(bench):
    return sorted((bench.folder / "conform-findings").glob("*.csv"))


def test_a_right_program_passes_and_leaves_no_files(bench, conform, apply):
    text = conform(apply + " {input} --iou={iou}", status=0)
    assert re.search(r"^Passed: (\d+) of \1 cases right", text, re.MULTILINE)
    assert re.search(r"classes +compared\n +batches +supported", text)
    assert list(bench.folder.iterdir()) == []


def test_like_sets_the_rule_and_is_suggested(conform, apply):
    command = apply + " {input} --iou {iou} --like faster-rcnn"
    text = conform(command, status=1)
    assert "+1" in findings_in(text)
    assert re.search(r"a side is +x2 - x1 \+ 1", text)
    assert re.search(r"That is the rule of --like .*faster-rcnn", text)
    assert findings_in(conform(command, "--like", "faster-rcnn", status=0)) == []


def test_a_saved_example_shows_the_fault(bench, conform, apply):
    text = conform(apply + " {input} --iou {iou} --plus-one", status=1)
    (example,) = examples_in(bench)
    assert example.read_text() in text
    assert len(example.read_text().splitlines()) == 3
    iou = ["--iou", re.search(r"boxes at --iou ([\d.]+)", text)[1]]
    assert bench.kept(example, *iou) != bench.kept(example, *iou, "--plus-one")


def test_the_example_comes_from_the_users_boxes(conform, apply):
    text = conform(apply + " {input} --iou {iou} --plus-one", "--data", "crowd", status=1)
    assert "such as crowd" in text
    assert "2 boxes at --iou 0.5, shrunk from 4,386" in text


def test_lenient_passes_another_tie_order(conform, apply):
    command = apply + " {input} --iou {iou} --ties higher"
    assert findings_in(conform(command, status=1)) == ["tie order"]
    assert "Passed" in conform(command, "--lenient", status=0)


def verdict_in(text):
    return text.splitlines()[-1]


def test_classes_may_be_lacking_unless_required(conform, apply):
    command = apply + " {input} --iou {iou} --agnostic"
    text = conform(command, status=0)
    assert re.fullmatch(r"Passed: .*\. Not tested: classes\.", verdict_in(text))
    assert "--require classes" in text
    assert findings_in(conform(command, "--require", "classes", status=1)) == ["classes ignored"]


@pytest.mark.parametrize(
    ("column", "ability", "finding"),
    [("class", "classes", "classes ignored"), ("image", "batches", "images ignored")],
)
def test_a_program_is_held_to_the_columns_of_the_users_file(
    bench, conform, script, column, ability, finding
):
    command = script('cut -d, -f1-5 "$1" > five.csv; set -- five.csv "$2"')
    mine = bench.folder / "mine.csv"
    mine.write_text(f"x1,y1,x2,y2,score,{column}\n0,0,9,9,0.9,1\n0,0,9,9,0.8,2\n")
    text = conform(command, "--data", mine.name, status=1)
    assert findings_in(text) == [finding]
    assert "such as mine.csv" in text
    text = conform(command, "--data", mine.name, "--without", ability, status=0)
    assert verdict_in(text).endswith("Not tested: classes and batches.")
    mine.write_text(f"x1,y1,x2,y2,score,{column}\n0,0,9,9,0.9,1\n0,0,9,9,0.8,1\n")
    conform(command, "--data", mine.name, status=0)


@pytest.mark.parametrize(("mishap", "finding"), [("exit 1", "error"), ("kill -ABRT $$", "crash")])
@pytest.mark.parametrize(("header", "lacks"), [("score,", "classes,batches"), ("image", "batches")])
def test_failing_on_a_column_is_a_finding(conform, script, mishap, finding, header, lacks):
    command = script(f'if grep -q {header} "$1"; then {mishap}; fi')
    text = conform(command, status=1)
    assert findings_in(text) == [finding]
    assert f"give --without {lacks}." in text
    assert re.search("batches +cause a failure", text)
    text = conform(command, "--without", lacks, status=0)
    assert verdict_in(text).endswith(f"Not tested: {lacks.replace(',', ' and ')}.")


def test_a_program_that_needs_a_column_always_gets_it(conform, script):
    command = script('grep -q class,image "$1" || exit 1')
    assert "Not tested" not in conform(command, "--require", "classes,batches", status=0)


def test_the_users_file_must_have_run(bench):
    arguments = ["conform", "--algo", "cpu-tuned", *QUICK, "--max-workspace", "1MiB"]
    bench.run(*arguments)
    assert (
        "--data mosaic could not run" in bench.run(*arguments, "--data", "mosaic", status=2).stderr
    )


def test_a_program_with_its_own_threshold_is_held_to_that(bench, conform, apply):
    command = apply + " {input} --iou 0.45"
    assert "needs {iou}" in bench.refusal("conform", "--command", command)
    text = conform(command, "--iou", 0.45, status=0)
    assert verdict_in(text).endswith("Not tested: any threshold but 0.45.")


@pytest.mark.parametrize(
    ("mishap", "finding", "cause"),
    [
        ("kill -SEGV $$", "crash", "Segmentation fault"),
        ("sleep 600", "hang", "gave no answer within"),
        ("echo out of range >&2; exit 3", "error", "status 3, saying: out of range"),
        ("echo 1 two; exit", "unreadable output", "'two'"),
        ("yes 1", "unreadable output", "without end"),
    ],
)
def test_a_mishap_is_a_finding_and_the_run_goes_on(bench, conform, script, mishap, finding, cause):
    command = script(f'if grep -q 60000.0,20000.0 "$1"; then {mishap}; fi')
    text = conform(command, "--timeout", 3, status=1)
    assert findings_in(text) == [finding]
    assert cause in text
    right, cases = re.search(r"Failed: (\d+) of (\d+) cases", text).groups()
    assert int(right) == int(cases) - 1 > 30
    (example,) = examples_in(bench)
    assert example.read_text().splitlines()[1:] == ["0.0,0.0,60000.0,20000.0,0.7"]


def test_what_a_program_starts_ends_with_it(bench, conform, script):
    conform(script("sleep 600 & echo $! >> started"), status=0)
    for process in (bench.folder / "started").read_text().split():
        state = Path(f"/proc/{process}/stat")
        assert not state.exists() or ") Z " in state.read_text()


def test_the_command_meets_no_shell(bench, conform, script):
    command = script('printf "%s\\n" "$3" "$4" "$5" > words')
    conform(command + ' $(touch);touch * "a \\"b"', status=0)
    assert (bench.folder / "words").read_text() == '$(touch);touch\n*\na "b\n'


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "needs --command"),
        (["--command", "./nms {iou}"], "needs {input}"),
        (["--command", "./absent {input} {iou}"], "cannot start ./absent"),
        (["--command", "'./nms {input} {iou}"], "never closed"),
        (["--algo", "cpu-tuned", "--findings", "/dev/null"], "not a folder"),
    ],
)
def test_bad_usage_is_refused(bench, arguments, cause):
    assert cause in bench.refusal("conform", *arguments)


def test_built_in_methods_are_tested_too(bench):
    assert "Passed" in bench.run("conform", "--algo", "cpu-tuned", "--like", "onnx").stdout


def test_the_exported_suite_holds_the_right_answers(bench):
    bench.run("conform", "--export", "suite", "--like", "faster-rcnn")
    folder = bench.folder / "suite"
    cases = json.loads((folder / "suite.json").read_text())
    assert max(case["boxes"] for case in cases) > 5000
    assert len(list(folder.iterdir())) == 2 * len(cases) + 1
    reference = ["--algo", "cpu-reference", "--like", "faster-rcnn"]
    for case in cases:
        done = bench.run("apply", folder / case["input"], "--iou", case["iou"], *reference)
        assert done.stdout == (folder / case["keep"]).read_text(), case["name"]

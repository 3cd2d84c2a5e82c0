"""conform under the other rules, and on answers that are no list of rows in rank order."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

PORTS = Path(__file__).with_name("numpy_ports.py")
QUICK = ["--max-boxes", 70, "--random-cases", 8, "--repeats", 0]


def findings_in(text):
    return sorted(re.findall(r"^Finding \d+, (.*?): ", text, re.MULTILINE))


@pytest.fixture
def conform_function(bench):
    """Tests the function `nms`, which the source defines with the help of numpy_ports."""

    def test(source, *options, status):
        (bench.folder / "mine.py").write_text(PORTS.read_text() + "\n" + source)
        function = ["--algo", "python:mine.py:nms", "--python", sys.executable]
        return bench.run("conform", *function, *options, status=status).stdout

    return test


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "rule",
    ["greedy+ios", "greedy+diou", "fast+ios", "soft-linear", "soft-gaussian+diou", "matrix"],
)
def test_a_right_port_passes_in_either_precision(conform_function, rule, dtype):
    source = f"nms = port({rule!r}, {dtype!r})"
    conform_function(source, "--rule", rule, "--max-boxes", 700, status=0)


def test_fast_nms_in_float64_differs_only_in_rounding(conform_function):
    options = ["--rule", "fast", "--max-boxes", 300]
    conform_function("nms = port('fast')", *options, status=0)
    text = conform_function("nms = port('fast', 'float64')", *options, "--lenient", status=0)
    assert findings_in(text) == ["float64 arithmetic"]


@pytest.mark.parametrize(
    ("rule", "followed", "names"),
    [
        ("greedy", "diou", ["other measure"]),
        ("diou", "greedy", ["other measure"]),
        ("greedy+ios", "greedy+probiou", ["other measure"]),
        ("fast", "greedy", ["other policy"]),
        ("fast", "fast --ties higher --max-out 9", ["output cap", "tie order"]),
        (
            "soft-linear",
            "soft-linear --ties higher --score-floor 0.05",
            ["other floor", "tie order"],
        ),
        ("soft-gaussian", "soft-gaussian --sigma 0.25 --plus-one", ["+1", "halved sigma"]),
        ("soft-gaussian", "soft-gaussian --sigma 0.4", ["wrong scores"]),
        ("soft-gaussian", "soft-gaussian --score-min 0.25", ["score filter"]),
        ("soft-gaussian", "matrix", ["other policy"]),
        ("matrix", "matrix --kernel linear", ["other kernel"]),
        ("matrix", "matrix --score-floor 0", ["no score floor"]),
        ("rotated", "rotated --radians", ["angle unit"]),
        ("rotated --radians", "rotated --degrees", ["angle unit"]),
        ("rotated", "rotated --radians --counter-clockwise", ["angle direction", "angle unit"]),
        ("rotated --counter-clockwise", "rotated --degrees", ["angle direction"]),
    ],
)
def test_a_program_under_another_rule_is_named(bench, rule, followed, names):
    threshold = "--iou {iou}" if not rule.startswith(("soft-gaussian", "matrix")) else ""
    command = f"{shlex.quote(str(bench.path))} apply {{input}} {threshold} --rule {followed}"
    options = ["--rule", *rule.split(), "--without", "classes,batches", *QUICK]
    text = bench.run("conform", "--command", command, *options, status=1).stdout
    assert findings_in(text) == names


def changed(rule, returned):
    """A right port, whose `rows` and `new` scores pass through this expression."""
    return (
        "def nms(boxes, scores, iou):\n"
        f"    rows = port({rule!r})(boxes, scores, iou)\n"
        "    rows, new = rows if isinstance(rows, tuple) else (rows, scores[rows])\n"
        "    mask = np.isin(np.arange(len(scores)), rows)\n"
        f"    return {returned}\n"
    )


@pytest.mark.parametrize(
    ("rule", "returned", "names"),
    [
        ("greedy", "rows, new / 2", ["wrong scores"]),
        ("fast+ios", "rows, new / 2", ["wrong scores"]),
        ("matrix", "rows, new / 2", ["wrong scores"]),
        ("matrix", "rows, new * np.float32(0.99997)", ["imprecise scores"]),
        ("soft-linear", "rows, scores[rows]", ["undecayed scores"]),
        ("soft-linear", "rows + 1, new", ["counting from 1"]),
        (
            "greedy+ios",
            "np.pad(rows, (0, len(scores) - len(rows)), constant_values=-1)",
            ["padding"],
        ),
    ],
)
def test_a_fault_in_what_is_returned_is_named(conform_function, rule, returned, names):
    text = conform_function(changed(rule, returned), "--rule", rule, *QUICK, status=1)
    assert findings_in(text) == names


def test_an_example_shows_the_scores(conform_function):
    text = conform_function("nms = port('matrix', pad=1)", "--rule", "matrix", *QUICK, status=1)
    assert "2 boxes under the matrix rule, " in text
    assert re.search(r"The rule keeps \[\d: [\d.]+, \d: [\d.]+\]; the implementation keeps", text)


@pytest.mark.parametrize("rule", ["greedy", "greedy+diou", "soft-gaussian"])
@pytest.mark.parametrize(
    "returned", ["rows[::-1], new[::-1]", "np.sort(rows), new[rows.argsort()]"]
)
def test_a_wrong_order_alone_points_to_any_order(conform_function, rule, returned):
    arguments = [changed(rule, returned), "--rule", rule, *QUICK]
    text = conform_function(*arguments, status=1)
    assert "output order" in findings_in(text)
    assert "give --any-order" in text
    assert "the order" in conform_function(*arguments, "--any-order", status=0).splitlines()[-1]


@pytest.mark.parametrize("rule", ["greedy", "greedy+ios", "soft-linear"])
@pytest.mark.parametrize("returned", ["mask", "mask.astype(int)", "boxes[rows]"])
def test_a_function_may_return_a_mask_or_boxes(conform_function, rule, returned):
    source = changed(rule, returned)
    conform_function(source, "--rule", rule, *QUICK, status=0)
    faulty = source.replace(f"port({rule!r})", f"port({rule!r}, pad=1)")
    text = conform_function(faulty, "--rule", rule, *QUICK, status=1)
    assert findings_in(text) == ["+1"]


@pytest.mark.parametrize("form", ["mask", "truths", "csv", "array", "reversed"])
def test_a_program_may_print_a_mask_or_boxes(bench, form):
    command = shlex.join([sys.executable, str(PORTS), "{input}", "{iou}", form])
    options = ["--max-boxes", 10, "--random-cases", 0, "--without", "classes,batches"]
    options += ["--any-order"] if form == "reversed" else []
    bench.run("conform", "--command", command, *options)
    text = bench.run("conform", "--command", command + " 1", *options, status=1).stdout
    assert findings_in(text) == ["+1"]


def test_a_function_that_takes_classes_is_called_without_them(conform_function):
    source = "def nms(boxes, scores, idxs, iou): return port('greedy')(boxes, scores, iou)"
    assert findings_in(conform_function(source, *QUICK, status=1)) == ["classes ignored"]
    conform_function(source, *QUICK, "--without", "classes", status=0)


def test_a_kind_of_box_is_blamed_only_if_no_other_goes_wrong(conform_function):
    flipped = "rows[1:] if (boxes[:, 2:] < boxes[:, :2]).any() {} else rows"
    text = conform_function(changed("greedy", flipped.format("")), *QUICK, status=1)
    assert findings_in(text) == ["flipped boxes"]
    also_others = flipped.format("or len(scores) in (32, 33)")
    text = conform_function(changed("greedy", also_others), *QUICK, status=1)
    assert findings_in(text) == ["unnamed fault"]


@pytest.mark.parametrize("rule", ["soft-gaussian --like mmcv", "matrix+rotated --radians", "diou"])
def test_the_exported_suite_holds_what_apply_prints(bench, rule):
    for _ in range(2):  # It replaces its own files.
        bench.run("conform", "--export", "suite", "--rule", *rule.split(), "--max-boxes", 200)
    folder = bench.folder / "suite"
    for case in json.loads((folder / "suite.json").read_text()):
        done = bench.run(
            "apply", folder / case["input"], "--iou", case["iou"], "--rule", *rule.split()
        )
        assert done.stdout == (folder / case["keep"]).read_text(), case["name"]

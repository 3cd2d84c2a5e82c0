"""verify names the simplest cause, under every rule, and says when it may be chance."""

import numpy
import pytest

THIN = "The evidence is thin"


def causes(bench, data, answer, *options):
    said = bench.run("verify", data, "--keep", "-", *options, input=answer, status=1).stdout
    lines = said.partition("Reproduced exactly by:\n")[2].splitlines()
    return [line.split(":")[0].strip() for line in lines if line.startswith("  ")], said


def answer_of(bench, data, *options):
    return bench.run("apply", data, *options).stdout


@pytest.mark.parametrize("rule", ["greedy", "fast"])
@pytest.mark.parametrize("order", [sorted, list])
def test_an_answer_of_every_row_is_blamed_on_nothing_else(bench, rule, order):
    (bench.folder / "four.csv").write_text(
        "x1,y1,x2,y2,score\n60,48,80,72,0.8\n20,28,40,52,0.9\n60,48,80,73,0.7\n45,5,55,15,0.6\n"
    )
    names, said = causes(bench, "four.csv", str(order([1, 0, 2, 3])), "--rule", rule)
    assert "nothing was suppressed" in names
    assert "xywh" not in said


def test_own_area_is_told_from_the_smaller_area(bench):
    (bench.folder / "nested.csv").write_text(
        "x1,y1,x2,y2,score\n2,2,6,6,0.9\n0,0,20,20,0.8\n30,0,50,20,0.7\n32,2,36,6,0.6\n"
    )
    names, said = causes(bench, "nested.csv", "0 1 2")
    assert "own area" in names
    assert "smaller area" not in names
    assert THIN in said


def test_many_wrong_rows_are_not_called_thin_evidence(bench):
    names, said = causes(bench, "crowd", answer_of(bench, "crowd", "--measure", "ios"))
    assert names == ["smaller area"]
    assert THIN not in said


@pytest.mark.parametrize(
    ("data", "rule", "followed", "names"),
    [
        ("deploy", "soft-gaussian", "soft-gaussian --plus-one", ["+1"]),
        ("deploy", "soft-gaussian", "soft-gaussian --sigma 0.25", ["halved sigma"]),
        ("deploy", "soft-gaussian", "soft-gaussian --sigma 1", ["doubled sigma"]),
        ("deploy", "soft-gaussian", "soft-gaussian --score-floor 0", ["no score floor"]),
        ("deploy", "soft-gaussian", "soft-linear", ["other policy"]),
        ("deploy", "matrix", "matrix --sigma 0.5", ["inverted sigma"]),
        ("deploy", "matrix", "matrix --kernel linear", ["other kernel"]),
        ("deploy", "diou", "greedy", ["other measure"]),
        ("deploy", "fast", "fast --agnostic", ["classes ignored"]),
        (
            "deploy",
            "matrix",
            "matrix --plus-one --sigma 1",
            ["halved sigma and +1 together", "halved sigma", "+1"],
        ),
        ("deploy", "matrix", "matrix --sigma 1.7", []),
        ("aerial.csv", "rotated", "rotated --radians", ["angle unit"]),
        ("aerial.csv", "rotated", "rotated --counter-clockwise", ["angle direction"]),
    ],
)
def test_a_cause_is_named_under_the_other_rules(bench, data, rule, followed, names):
    bench.run("export", "aerial:1500", "aerial.csv", "--rotated")
    answer = answer_of(bench, data, "--rule", *followed.split())
    assert causes(bench, data, answer, "--rule", rule)[0] == names


def test_undecayed_scores_are_named(bench):
    bench.run("export", "deploy", "set.npz")
    scores = numpy.load(bench.folder / "set.npz")["scores"]
    rows = rows_of(answer_of(bench, "deploy", "--rule", "soft-linear"))
    answer = "".join(f"{row} {scores[row]}\n" for row in rows)
    assert causes(bench, "deploy", answer, "--rule", "soft-linear")[0] == ["undecayed scores"]


def rows_of(text):
    return [int(line.split()[0]) for line in text.splitlines()]


@pytest.mark.parametrize(("sigma", "names"), [(1, ["halved sigma"]), (1.3, [])])
def test_a_wrong_decay_in_a_list_of_rows_is_not_called_an_order(bench, sigma, names):
    answer = rows_of(answer_of(bench, "deploy", "--rule", "matrix", "--sigma", sigma))
    assert causes(bench, "deploy", str(answer), "--rule", "matrix")[0] == names


def test_old_scores_in_decayed_order_show_that_something_was_suppressed(bench):
    bench.run("export", "deploy", "set.npz")
    scores = numpy.load(bench.folder / "set.npz")["scores"]
    rows = rows_of(answer_of(bench, "deploy", "--rule", "matrix"))
    assert len(rows) == len(scores)
    for listed, names in [(scores, ["undecayed scores"]), (scores * numpy.nan, [])]:
        answer = "".join(f"{row} {listed[row]}\n" for row in rows)
        assert causes(bench, "deploy", answer, "--rule", "matrix")[0] == names


def test_axis_aligned_nms_on_rotated_boxes_is_named(bench):
    answer = answer_of(bench, "aerial:1500")
    names, said = causes(bench, "aerial:1500", answer, "--rule", "rotated")
    assert names == ["axis-aligned NMS"]
    assert "boxes around" in said


@pytest.mark.parametrize(
    ("options", "name"),
    [("--plus-one", "+1"), ("--rule fast", "Fast NMS"), ("--iou 0.45", "threshold ignored")],
)
def test_a_cause_is_found_on_a_large_padded_set(bench, options, name):
    bench.run("export", "clustered:20000", "set.npz")
    arrays = numpy.load(bench.folder / "set.npz")
    boxes, scores = numpy.pad(arrays["boxes"], [(0, 9000), (0, 0)]), arrays["scores"]
    numpy.savez(bench.folder / "padded.npz", boxes=boxes, scores=numpy.pad(scores, (0, 9000)))
    answer = answer_of(bench, "padded.npz", *options.split())
    assert causes(bench, "padded.npz", answer)[0] == [name]


@pytest.mark.parametrize(
    ("followed", "names"),
    [
        ("--max-out 20", "output cap"),
        ("--score-floor 0.05", "other floor"),
        ("--top-k 100", "top-k cap"),
    ],
)
def test_a_limit_is_fitted_under_a_soft_rule(bench, followed, names):
    answer = answer_of(bench, "deploy", "--rule", "soft-gaussian", *followed.split())
    assert names in causes(bench, "deploy", answer, "--rule", "soft-gaussian")[0]


@pytest.mark.parametrize("rule", ["greedy", "diou"])
@pytest.mark.parametrize("flag", [int, bool])
def test_a_keep_mask_is_judged_in_any_order(bench, rule, flag):
    def mask(*options):
        kept = set(bench.kept("clustered:500", "--rule", rule, *options))
        return str([flag(row in kept) for row in range(500)])

    bench.run("verify", "clustered:500", "--rule", rule, "--keep", "-", input=mask())
    assert causes(bench, "clustered:500", mask("--plus-one"), "--rule", rule)[0] == ["+1"]

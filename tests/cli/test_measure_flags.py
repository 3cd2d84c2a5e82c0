"""--measure, --rotated and the names that combine them with a policy."""

import json

import pytest

# Row 1 lies inside row 0: their IoU is 0.25, and their IoS is 1. Row 2 is far away.
NESTED = "x1,y1,x2,y2,score\n0,0,8,8,0.9\n2,2,6,6,0.8\n90,0,98,8,0.7\n"
# Row 1 lies inside row 0. Row 2 crosses it, and has the same bounding box.
CROSSED = "cx,cy,w,h,angle,score\n50,50,90,8,45,0.9\n50,50,30,4,45,0.8\n50,50,90,8,-45,0.7\n"


@pytest.fixture(autouse=True)
def files(bench):
    (bench.folder / "nested.csv").write_text(NESTED)
    (bench.folder / "crossed.csv").write_text(CROSSED)


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        ("nested.csv", [0, 1, 2]),
        ("nested.csv --measure ios", [0, 2]),
        ("nested.csv --measure IoS --rule fast", [0, 2]),
        ("nested.csv --rule Greedy+IOS", [0, 2]),
        ("nested.csv --measure ios --iou 1", [0, 1, 2]),
        ("nested.csv --measure ios --iou 1 --iou-compare ge", [0, 2]),
        # The Bhattacharyya distance is ln 1.25, so the ProbIoU is 1 - sqrt(0.2), or 0.553.
        ("nested.csv --measure probiou --iou 0.55", [0, 2]),
        ("nested.csv --measure probiou --iou 0.56", [0, 1, 2]),
        ("crossed.csv --rotated", [0, 1, 2]),
        ("crossed.csv --rotated --measure ios", [0, 2]),
        ("crossed.csv --rule rotated --measure ios", [0, 2]),
        ("crossed.csv --rule fast+ios+rotated", [0, 2]),
    ],
)
def test_apply_follows_the_measure_and_the_shape(bench, arguments, kept):
    assert bench.kept(*arguments.split()) == kept


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nested.csv --measure giou", "probiou"),
        ("nested.csv --rule fast+giou", "giou"),
        ("nested.csv --rule greedy+ios --measure probiou", "own measure"),
        ("nested.csv --rule ios", "--measure"),
        ("crossed.csv --rule fast+rotated+ios", "in that order"),
        ("nested.csv --radians", "--rotated"),
        ("nested.csv --rule diou+ios", "own measure"),
        ("crossed.csv --rule greedy+probiou+rotated --like ultralytics", "fast+probiou+rotated"),
        ("nested.csv --measure ios --beta 2", "beta"),
        ("nested.csv --measure probiou --plus-one", "adding 1"),
        ("nested.csv --rotated", "angle"),
        ("crossed.csv --measure ios", "--rotated"),
        ("nested.csv --measure ios --algo cpu-cluster", "IoU"),
    ],
)
def test_a_combination_without_a_meaning_is_refused(bench, arguments, cause):
    assert cause in bench.refusal("apply", *arguments.split())


def test_verify_judges_by_the_measure(bench):
    (bench.folder / "kept.txt").write_text("0\n2\n")
    bench.run("verify", "nested.csv", "--keep", "kept.txt", "--measure", "ios")
    bench.run("verify", "nested.csv", "--keep", "kept.txt", status=1)


@pytest.mark.parametrize("rule", ["greedy+ios", "fast+ios", "soft-linear+ios"])
def test_lenient_passes_another_tie_order_and_nothing_else(bench, rule):
    (bench.folder / "tied.csv").write_text(NESTED.replace("0.8", "0.9"))
    verify = ["verify", "tied.csv", "--rule", rule, "--keep"]
    assert "only in tie order" in bench.run(*verify, "1,2", status=1).stdout
    bench.run(*verify, "1,2", "--lenient")
    for wrong in ["1,0,2", "2,1", "1", "1,1,2", "1,2,3"]:
        assert "Wrong" in bench.run(*verify, wrong, "--lenient", status=1).stdout


def test_degrees_that_are_read_as_radians_get_a_warning(bench):
    like = ["apply", "crossed.csv", "--rotated", "--like", "ultralytics"]
    assert "give --degrees" in bench.run(*like).stderr
    assert "radians" not in bench.run(*like, "--degrees").stderr


def test_ultralytics_oriented_results_get_their_columns_suggested(bench):
    (bench.folder / "obb.txt").write_text("50 60 30 10 0.9 2 -0.4\n150 70 30 12 0.6 0 1.2\n")
    said = bench.refusal("apply", "obb.txt", "--rotated")
    assert "values: --columns cx,cy,w,h,score,class,angle for Ultralytics" in said


def test_a_report_stores_the_full_name_and_pairs_only_equal_rules(bench):
    def record(file, *arguments):
        _, report = bench.report("--data", "crossed.csv", *arguments)
        (bench.folder / file).write_text(json.dumps(report))
        return {it["rule"] for it in report["results"]}

    flags = ["--rule", "fast,matrix", "--measure", "ios", "--rotated"]
    names = ["fast+ios+rotated", "matrix+ios+rotated"]
    assert record("flags.json", *flags) == set(names)
    assert record("names.json", "--rule", ",".join(names)) == set(names)
    assert record("old.json", "--rule", "greedy", "--rotated") == {"rotated"}
    compare = ["compare", "--answers-only", "--allow-skipped", "flags.json"]
    bench.run(*compare, "names.json")
    bench.run(*compare, "old.json", status=2)
    bench.run("report", "flags.json", "old.json", "--html", "page.html")
    assert "matrix+ios+rotated" in (bench.folder / "page.html").read_text()

"""--like, the flags of its parts, and the class shift."""

import math

import numpy as np
import pytest

# Rows 0 and 1 tie, with an IoU of 1/2; row 3 is row 2 flipped; row 4 scores 0.
ROWS = """x1,y1,x2,y2,score
0,0,10,2,0.9
0,0,5,2,0.9
50,0,59,9,0.5
59,9,50,0,0.25
90,0,99,9,0
"""
PROFILES = {
    "torchvision": [0, 1, 2, 3, 4],
    "torchvision-cpu": [0, 1, 2, 3, 4],
    "onnx": [0, 1, 2, 4],
    "tensorflow": [0, 1, 2, 4],
    "opencv": [0, 1, 2, 3],
    "mmcv": [0, 1, 2, 3, 4],
    "mxnet": [0, 1, 2, 3],
    "chainercv": [1, 2, 3, 4],
    "faster-rcnn": [1, 2, 3, 4],
    "tensorrt": [0, 2, 4],
    "ultralytics": [0, 1, 2],
}
EMPTY = "x1,y1,x2,y2,score\n0,0,0,9,0.9\n50,0,59,0,0.8\n"


@pytest.fixture
def kept(bench):
    (bench.folder / "rows.csv").write_text(ROWS)
    return lambda flags: bench.kept("rows.csv", *flags.split())


@pytest.mark.parametrize("like", PROFILES)
def test_each_profile(kept, bench, like):
    assert (
        kept(f"--like {like}") == kept(f"--like {like.upper()} --precision f64") == PROFILES[like]
    )
    _, report = bench.report("--like", like, "--data", "ties:900:3", "--check-by", "certificate")
    assert [result["status"] for result in report["results"][:2]] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--iou-compare ge", [0, 2, 3, 4]),
        ("--iou-compare >=", [0, 2, 3, 4]),
        ("--plus-one", [0, 2, 3, 4]),
        ("--ties Higher", [1, 0, 2, 3, 4]),
        ("--repair", [0, 1, 2, 4]),
        ("--score-min 0.5 --score-compare ge", [0, 1, 2]),
        ("--iou 0 --iou-compare ge", [0]),
        ("--iou 0 --iou-compare ge --overlap multiply", [0, 2, 3, 4]),
        ("--iou 0.49999999999", [0, 1, 2, 3, 4]),
        ("--iou 0.49999999999 --double-threshold", [0, 2, 3, 4]),
        ("--no-plus-one --like faster-rcnn", [1, 0, 2, 3, 4]),
        ("--like faster-rcnn --ties lower", [0, 2, 3, 4]),
        ("--like tensorrt --iou-compare gt --no-repair", [0, 1, 2, 3, 4]),
        ("--like tensorrt --score-min 0.5", [0, 2]),
        ("--like tensorrt --score-min 0.5 --score-compare gt", [0]),
        ("--like ultralytics --score-min=-inf --max-out 4", [0, 1, 2, 3]),
        ("--repair --no-repair", [0, 1, 2, 3, 4]),
    ],
)
def test_a_flag_sets_its_part_and_overrides_the_profile(kept, flags, expected):
    assert kept(flags) == expected


def test_built_in_caps(bench):
    assert len(bench.kept("disjoint:6000", "--like", "tensorrt")) == 5000
    assert len(bench.kept("disjoint:6000", "--like", "ultralytics")) == 300
    uncapped = ["--like", "ultralytics", "--max-out", 99_999, "--score-min", -1]
    assert len(bench.kept("disjoint:31000", *uncapped)) == 30_000


def test_a_report_holds_the_rule_and_the_gate_matches_by_it(bench):
    run = ["--algo", "cpu-tuned", "--data", "ties:200:2"]
    _, report = bench.report(*run, "--like", "tensorrt", "--class-offset", 7680)
    assert report["results"][0]["options"] == {
        "suppress_at_threshold": True,
        "repair_corners": True,
        "keep_score_min": True,
        "top_k": 5000,
        "class_shift": 7680,
    }
    for name, like in (("onnx", "onnx"), ("same", "tensorflow"), ("other", "mmcv")):
        bench.run(*run, "--samples", 1, "--like", like, "--json", f"{name}.json")
    bench.run("compare", "onnx.json", "same.json", "--answers-only")
    bench.run("compare", "onnx.json", "other.json", status=2)


def test_opencv_s_empty_boxes_are_followed_or_refused(bench):
    (bench.folder / "empty.csv").write_text(EMPTY)
    for check in ("reference", "certificate"):
        _, report = bench.report("--data", "empty.csv", "--like", "opencv", "--check-by", check)
        results = {one["algorithm"]: one for one in report["results"]}
        for name in ("cpu-reference", "cpu-tuned"):
            assert (results[name]["kept"], results[name]["status"]) == (1, "ok")
        assert results["cpu-cluster"]["status"] == "skipped"
        assert "rows 0 and 1 have no area" in results["cpu-cluster"]["reason"]
    assert bench.kept("empty.csv", "--like", "opencv") == [0]
    assert "rows 0 and 1" in bench.refusal(
        "apply", "empty.csv", "--like=opencv", "--algo=cpu-cluster"
    )


def test_a_class_shift_fails_on_negative_coordinates_as_libraries_do(bench):
    boxes = np.float32([[0, 0, 9, 9], [-10, -10, -1, -1], [-10, -10, -1, -1], [0, 0, 99, 99]])
    columns = {"scores": [4, 3, 2, 1], "classes": [0, 1, 2, 0], "images": [0, 0, 0, 1]}
    np.savez(bench.folder / "rows.npz", boxes=boxes, **columns)
    assert bench.kept("rows.npz") == bench.kept("rows.npz", "--class-offset", 7680) == [0, 1, 2, 3]
    assert bench.kept("--class-shift", "rows.npz") == [0, 2, 3]
    assert bench.kept("rows.npz", "--class-shift", "--agnostic") == [0, 1, 3]


@pytest.mark.parametrize("like", PROFILES)
def test_a_profile_has_its_library_s_class_shift(bench, like):
    """The largest coordinate + 1 moves row 1 onto row 0, and 7680 rounds row 3 to half of row 2."""
    boxes = [[10, 10, 49, 49], [-40, -40, -1, -1], [0, 0, 10, 1], [0, 0, 5.02, 1]]
    columns = {"scores": [0.9, 0.8, 0.7, 0.6], "classes": [0, 1, 79, 79]}
    np.savez(bench.folder / "rows.npz", boxes=np.float32(boxes), **columns)
    shifted = {"torchvision": [0, 2], "torchvision-cpu": [0, 2], "mmcv": [0, 2]}
    expected = (shifted | {"ultralytics": [0, 1, 2, 3]}).get(like, [0, 1, 2])
    assert bench.kept("rows.npz", "--like", like) == expected
    for lifting in ("--no-class-shift", "--max-per-class=9"):
        assert bench.kept("rows.npz", "--like", like, lifting) == [0, 1, 2]
    _, report = bench.report("--data", "rows.npz", "--like", like, "--algo", "cpu-tuned")
    assert report["results"][0]["kept"] == len(expected)
    said = bench.run("verify", "rows.npz", "--keep", "0,2", status=1).stdout
    assert "It is the answer of --like torchvision, torchvision-cpu, mmcv." in said


OTHER_RULES = {
    "tensorflow": ["soft-gaussian"],
    "opencv": ["soft-linear", "soft-gaussian", "rotated"],
    "mmcv": ["soft-linear", "soft-gaussian", "rotated"],
    "ultralytics": ["rotated"],
}


@pytest.mark.parametrize("like", PROFILES)
def test_a_library_has_only_its_own_rules(bench, like):
    for rule in ["soft-linear", "soft-gaussian", "fast", "matrix", "diou", "rotated"]:
        flags = ["--like", like, "--rule", rule, *["--degrees"] * (rule == "rotated")]
        if rule in OTHER_RULES.get(like, []):
            _, report = bench.report("--data", "aerial:200:3", "--algo", "cpu-reference", *flags)
            assert report["results"][0]["kept"] == len(scored(bench, "aerial:200:3", *flags))
        else:
            assert "leave out --like" in bench.refusal("apply", "aerial:9", *flags)
    assert "one --rule" in bench.refusal("run", "--like", like, "--rule", "greedy,soft-gaussian")


def scored(bench, *arguments):
    lines = bench.run("apply", *arguments).stdout.splitlines()
    return [tuple(map(float, line.split())) for line in lines]


# Row 1 overlaps row 0 by a half. Row 2 is under the usual floor, and row 3 scores 0.
FAINT = """x1,y1,x2,y2,score
0,0,10,2,0.9
0,0,5,2,0.8
50,0,59,9,0.0005
90,0,99,9,0
"""


@pytest.mark.parametrize(
    ("flags", "scores"),
    [
        ("tensorflow soft-gaussian --sigma 0.5", [0.9, 0.8 * math.exp(-0.25), 0.0005, 0]),
        ("tensorflow soft-gaussian --score-min 0", [0.9, 0.8 * math.exp(-0.25), 0.0005]),
        ("tensorflow soft-gaussian --score-min 0.7", [0.9]),
        ("opencv soft-gaussian", [0.9, 0.8 * math.exp(-0.5), 0.0005, 0]),
        ("opencv soft-linear", [0.9, 0.8, 0.0005, 0]),
        ("opencv soft-linear --iou 0.4 --score-min 0.4", [0.9, 0.4]),
        ("mmcv soft-gaussian", [0.9, 0.8 * math.exp(-0.5)]),
        ("mmcv soft-linear", [0.9, 0.4]),
        ("mmcv soft-linear --iou 0 --score-floor 0.4", [0.9, 0.4]),
    ],
)
def test_a_soft_rule_has_its_library_s_sigma_threshold_and_floor(bench, flags, scores):
    (bench.folder / "faint.csv").write_text(FAINT)
    like, rule, *more = flags.split()
    answer = scored(bench, "faint.csv", "--like", like, "--rule", rule, *more)
    assert answer == [pytest.approx(one) for one in enumerate(scores)]


def test_a_soft_rule_refuses_rows_on_which_its_library_departs(bench):
    (bench.folder / "faint.csv").write_text(FAINT)
    (bench.folder / "empty.csv").write_text(EMPTY)
    mmcv = ["faint.csv", "--like", "mmcv", "--rule", "soft-linear", "--score-floor", 0.95]
    assert "--score-min 0.95" in bench.refusal("apply", *mmcv)
    assert scored(bench, *mmcv, "--score-min", 0.95) == []
    opencv = ["empty.csv", "--like", "opencv", "--rule", "soft-gaussian"]
    assert "--overlap divide" in bench.refusal("apply", *opencv)
    assert scored(bench, *opencv, "--overlap", "divide") == [(0, 0.9), (1, 0.8)]


def test_a_rotated_rule_has_its_library_s_unit_and_nesting(bench):
    header = "cx,cy,w,h,angle,score\n"
    (bench.folder / "crossed.csv").write_text(header + "0,0,80,9,0.8,0.9\n0,0,80,9,-0.8,0.8\n")
    (bench.folder / "nested.csv").write_text(header + "0,0,99,60,20,0.9\n0,0,20,9,50,0.8\n")
    for like, crossed, nested in [("mmcv", [0, 1], [0, 1]), ("opencv", [0], [0])]:
        assert bench.kept("crossed.csv", "--rule", "rotated", "--like", like) == crossed
        assert bench.kept("nested.csv", "--rule", "rotated", "--like", like) == nested
    assert bench.kept("crossed.csv", "--rule", "rotated", "--like", "mmcv", "--degrees") == [0]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--like yolo", "choose from torchvision, "),
        ("--ties first", "lower,higher"),
        ("--class-shift --max-per-class 3", "--max-per-class"),
        ("--class-offset inf", "finite"),
        ("--class-offset 9 --no-class-shift", "excludes"),
        ("--like ultralytics --rule soft-linear", "leave out --like"),
        ("--like tensorflow --rule soft-linear", "--rule greedy or soft-gaussian"),
    ],
)
def test_refusals(bench, flags, cause):
    assert cause in bench.refusal("apply", "uniform:50:3", *flags.split())

"""What conform says of each real library. Every finding here was held against its source.

Where a wheel has no source, as for Rust and C++, that of another version or a probe stands in.
NMS_BENCH_PYTHON names the interpreter that has the libraries. A new version may differ.
"""

import os
import re
import sys

import pytest

PYTHON = os.environ.get("NMS_BENCH_PYTHON", sys.executable)
UNSTABLE = "unspecified tie order"
IMUTILS = "python:imutils.object_detection:non_max_suppression"
OPENCV_SOFT = ["empty boxes", "flipped boxes", "huge boxes"]
SUPERVISION = ["output order", UNSTABLE]
ENSEMBLE = ["corner repair", "empty boxes dropped", "error", "output order", UNSTABLE]

FINDINGS = {
    ("torchvision-cpu", "greedy"): ["class offsets", "double threshold"],
    ("onnxruntime-cpu", "greedy"): ["corner repair"],
    ("opencv-cpu", "greedy"): ["class offsets", "overlap formula", "score filter"],
    ("opencv-cpu", "rotated"): ["overlap formula", "score filter"],
    ("opencv-cpu", "soft-linear"): OPENCV_SOFT,
    ("opencv-cpu", "soft-gaussian"): OPENCV_SOFT,
    ("openvino-cpu", "greedy"): [">=", "corner repair", "tie order"],
    ("openvino-cpu", "soft-gaussian"): ["corner repair", "empty boxes", "tie order"],
    ("openvino-cpu", "rotated"): ["rotated copies", "tie order", "tiny boxes"],
    ("openvino-cpu", "matrix"): ["flipped boxes", UNSTABLE],
    ("lsnms-cpu", "greedy"): [
        ">=",
        "error",
        "error",
        "float64 arithmetic",
        "score filter",
        UNSTABLE,
    ],
    ("powerboxes-cpu", "greedy"): ["error", "float64 arithmetic", UNSTABLE],
    ("powerboxes-cpu", "rotated"): ["error", "rotated copies", UNSTABLE],
    ("ultralytics-cpu", "greedy"): [UNSTABLE],
    ("ultralytics-cpu", "fast"): ["epsilon", UNSTABLE],
    ("ultralytics-cpu", "fast+probiou+rotated"): [UNSTABLE],
    ("supervision-cpu", "greedy"): [*SUPERVISION, "double threshold", "float64 arithmetic"],
    ("supervision-cpu", "greedy+ios"): SUPERVISION,
    ("supervision-cpu", "soft-gaussian"): SUPERVISION,
    ("supervision-cpu", "soft-gaussian+ios"): SUPERVISION,
    ("supervision-cpu", "rotated"): SUPERVISION,
    ("supervision-cpu", "greedy+ios+rotated"): SUPERVISION,
    ("supervision-cpu", "soft-gaussian+rotated"): SUPERVISION,
    ("supervision-cpu", "soft-gaussian+ios+rotated"): SUPERVISION,
    ("sahi-cpu", "greedy"): [">=", "float64 arithmetic", "tie order"],
    ("sahi-cpu", "greedy+ios"): [">=", "tie order"],
    ("ensemble-boxes-cpu", "greedy"): [*ENSEMBLE, "rounding at the threshold"],
    ("ensemble-boxes-cpu", "soft-linear"): [*ENSEMBLE, "undecayed scores"],
    ("ensemble-boxes-cpu", "soft-gaussian"): [*ENSEMBLE, "undecayed scores"],
    ("kornia-cpu", "greedy"): [UNSTABLE],
    (IMUTILS, "greedy"): ["+1", "own area", UNSTABLE],
}

# Where a name covers several causes, the words of the right one.
DETAILS = {
    ("opencv-cpu", "greedy"): "only scores above 0 stay",
    ("openvino-cpu", "greedy"): "rank by class, and then by row",
    ("lsnms-cpu", "greedy"): "only scores of at least 0 stay",
    ("ultralytics-cpu", "fast"): "about 1e-07 is added",
    ("supervision-cpu", "greedy"): "in float64, and then rounded to float32",
    ("sahi-cpu", "greedy"): "by x1, y1, x2 and y2",
}


def conform(bench, name, *options, status):
    options = ("--python", PYTHON, "--shrink-seconds", 1, *options)
    try:
        return bench.run("conform", "--algo", name, *options, status=status)
    except AssertionError as error:
        if absence := re.search(".*is not installed.*", str(error)):
            pytest.skip(absence[0])
        raise


@pytest.mark.parametrize(("name", "rule"), FINDINGS)
def test_a_library_has_the_findings_that_its_source_shows(bench, name, rule):
    # supervision clips each pair of rotated boxes in Python.
    most_boxes = 40 if name == "supervision-cpu" and "rotated" in rule else 400
    text = conform(bench, name, "--rule", rule, "--max-boxes", most_boxes, status=1).stdout
    names = re.findall(r"^Finding \d+, (.*?): ", text, re.MULTILINE)
    assert sorted(names) == sorted(FINDINGS[name, rule])
    assert DETAILS.get((name, rule), "") in text


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("torchvision-cpu", "--like torchvision-cpu"),
        ("onnxruntime-cpu", "--like onnx"),
        ("opencv-cpu", "--like opencv --without classes"),
        ("opencv-cpu", "--like opencv --rotated"),
    ],
)
def test_a_library_passes_under_its_own_profile(bench, name, options):
    conform(bench, name, *options.split(), "--max-boxes", 400, status=0)

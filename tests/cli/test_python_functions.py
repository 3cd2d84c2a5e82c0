"""--algo python:MODULE:FUNCTION, with the functions in stand_ins/ports.py."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from box_files import save_mixed_set
from conftest import ROOT, read_report


@pytest.fixture(autouse=True)
def ports(bench):
    shutil.copy(ROOT / "tests/cli/stand_ins/ports.py", bench.folder)
    save_mixed_set(bench.folder / "mixed.npz")


def beside_ours(bench, function, *arguments, status=0):
    algorithms = f"python:ports:{function},cpu-tuned"
    return bench.report("--algo", algorithms, "--iou", 0.4321, *arguments, status=status)[1][
        "results"
    ]


@pytest.mark.parametrize(
    "function",
    [
        "indices",
        "mask",
        "flags",
        "kept_boxes",
        "boxes_and_scores",
        "dets",
        "dets_and_indices",
        "padded",
        "with_settings",
    ],
)
def test_each_form_of_answer_is_understood(bench, function):
    results = beside_ours(bench, function, "--data", "mixed.npz,clustered:200,chain:1")
    for theirs, ours in zip(results[::2], results[1::2], strict=True):
        assert theirs["answer_sha256"] == ours["answer_sha256"]
        assert "differs" not in theirs


def test_another_order_passes_only_on_request(bench):
    theirs, _ = beside_ours(bench, "by_row", "--data", "clustered:50", status=1)
    assert "must come before" in theirs["differs"]["detail"]
    theirs, _ = beside_ours(bench, "by_row", "--data", "clustered:50", "--any-order")
    assert "differs" not in theirs


def test_a_box_that_was_not_given_is_a_failure(bench):
    theirs, _ = beside_ours(bench, "moved_boxes", "--data", "clustered:50", status=4)
    assert "is not in the input" in theirs["reason"]


def test_a_function_gets_the_parameters_that_it_names(bench):
    arguments = ["--data", "mixed.npz", "--rule", "soft-gaussian", "--sigma", "0.1,0.7"]
    results = beside_ours(bench, "soft", *arguments)
    assert [it["answer_sha256"] for it in results[::2]] == [
        it["answer_sha256"] for it in results[1::2]
    ]
    assert results[0]["kept"] < results[2]["kept"]
    assert beside_ours(bench, "indices", "--data", "clustered:50", "--max-out", 3)[0]["kept"] == 3


def test_a_function_is_held_to_a_cap_that_it_does_not_name(bench):
    theirs, ours = beside_ours(bench, "mask", "--data", "clustered:50", "--max-out", 3, status=1)
    assert theirs["differs"] == {"added": theirs["kept"] - ours["kept"], "lost": 0}


@pytest.mark.parametrize(
    ("function", "cause"),
    [("raises", "RuntimeError: no"), ("aborts", "status 9"), ("hangs", "no answer within 0.3 s")],
)
def test_a_function_fails_alone(bench, function, cause):
    arguments = ["--data", "chain:5", "--max-call-seconds", 0.3]
    theirs, ours = beside_ours(bench, function, *arguments, status=4)
    assert (theirs["status"], ours["status"]) == ("failed", "ok")
    assert cause in theirs["reason"]


def test_a_file_is_imported_with_its_package(bench):
    package = bench.folder / "some where/detector"
    package.mkdir(parents=True)
    shutil.move(bench.folder / "ports.py", package)
    (package / "__init__.py").touch()
    (package / "post.py").write_text("from . import ports\n")
    algorithm = "python:some where/detector/post.py:ports.indices"
    assert "1 right" in bench.report("--algo", algorithm, "--data", "chain:5")[0]


@pytest.mark.parametrize(
    ("algorithm", "cause"),
    [
        ("python:ports", "is not python:MODULE:FUNCTION"),
        ("python:absent:nms", "the Python module absent is not installed"),
        ("python:absent.py:nms", "there is no file absent.py"),
        ("python:ports:absent", "has no attribute 'absent'"),
        ("python:ports:os", "expected a function, not module"),
        ("python:broken:nms", "SyntaxError"),
        ("python:json.py:nms", "another module called json"),
        ("tensorflow-cpu", "openvino-cpu"),
    ],
)
def test_a_wrong_name_is_refused_before_any_timing(bench, algorithm, cause):
    (bench.folder / "broken.py").write_text("def nms(:")
    (bench.folder / "json.py").write_text("nms = print")
    assert cause in bench.refusal("--algo", f"cpu-tuned,{algorithm}", "--data", "chain:5")


def test_a_stopped_run_keeps_what_it_finished(bench):
    command = [bench.path, "--algo", "python:ports:hangs_on_nine", "--data", "chain:5,chain:9"]
    environment = os.environ | {"NMS_BENCH_PYTHON": sys.executable}
    with subprocess.Popen(
        [*command, "--json", "run.json"], cwd=bench.folder, env=environment
    ) as run:
        while not (bench.folder / "hanging").exists() and run.poll() is None:
            time.sleep(0.01)
        run.terminate()
    report = read_report(bench.folder / "run.json")
    assert report["partial"]
    assert [(it["dataset"], it["status"]) for it in report["results"]] == [("chain:5", "ok")]


def test_the_threshold_is_not_passed_for_sigma(bench):
    theirs, ours = beside_ours(
        bench, "soft_on_dets", "--data", "clustered:60", "--rule", "soft-gaussian"
    )
    assert theirs["answer_sha256"] == ours["answer_sha256"]


def test_a_mask_alone_cannot_show_a_decay(bench):
    theirs, ours = beside_ours(
        bench, "keeps_all", "--data", "chain:9", "--rule", "matrix", status=1
    )
    assert theirs["kept"] == ours["kept"]
    assert "nothing shows" in theirs["differs"]["detail"]


def test_a_function_takes_its_fastest_right_way(bench):
    theirs, _ = beside_ours(bench, "exact_on_one_image", "--data", "mixed.npz")
    assert theirs["way"].endswith("a call per image")
    assert ["differs" in trial for trial in theirs["ways_tried"]] == [False, True]


def test_a_printed_zero_does_not_excuse_a_wrong_box(bench):
    program = """
import sys, numpy as np, ports
rows = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, ndmin=2, dtype="f4")
kept = ports.indices(rows[:, :4], rows[:, 4], 0.5)
kept[0] += len(rows) == 5
for box in rows[kept, :4]: print(*("%g" % it for it in box))
"""
    (bench.folder / "print_boxes.py").write_text(program)
    rows = [
        "0,0,.31234567,.3,.9",
        "0.01,0,.32,.3,.8",
        ".5,.5,.7,.7,.7",
        ".51,.5,.71,.7,.6",
        ".8,0,1,.1,.5",
    ]
    (bench.folder / "unit.csv").write_text("\n".join(["x1,y1,x2,y2,score", *rows]))
    command = [
        "--command",
        f"{sys.executable} print_boxes.py {{input}}",
        "--iou",
        0.5,
        "--max-boxes",
        1,
    ]
    done = bench.run(
        "conform",
        *command,
        "--data",
        "unit.csv",
        "--without",
        "classes,batches",
        "--repeats",
        0,
        status=1,
    )
    assert "such as unit.csv" in done.stdout

"""Edge NMS in `run`, `list`, `compare` and `report`."""

import csv
import shutil

import pytest
from conftest import ROOT
from made_reports import H100, report, result, save, sha
from markup import from_html, from_markdown, rows, text

CAMERA = ROOT / "tests/data/edges/camera.png"
CPU_METHODS = ["edge-reference", "edge-cpu-tuned"]


def timed(run):
    return [one for one in run["results"] if one["status"] == "ok"]


def pairs(run):
    return [(one["dataset"], one["algorithm"]) for one in timed(run)]


def edge_result(algorithm, side, outcome, **fields):
    made = result(algorithm, f"noise:{side}", outcome, problem="edges", rule="parabola", **fields)
    del made["iou"], made["boxes"]
    return made | {"width": side, "height": side, "workspace_bytes": 0}


def test_each_method_gets_its_own_kind_of_set_and_its_own_table(bench):
    shutil.copy(CAMERA, bench.folder / "photo")
    arguments = ["--data", "photo,deploy", "--iou", "0.3,0.5", "--precision", "f64"]
    table, run = bench.report(*arguments, "--csv", "run.csv")
    box_methods = ["cpu-reference", "cpu-cluster", "cpu-tuned"]
    box_pairs = [("deploy", name) for name in box_methods]
    assert pairs(run) == [("photo", name) for name in CPU_METHODS] + 2 * box_pairs
    first = run["results"][0]
    assert (first["problem"], first["kept"], "iou" in first) == ("edges", 8100, False)
    assert "copy_gb_per_s" not in run["machine"]

    edges, boxes = map(rows, from_markdown(table).iter("table"))
    assert edges[0] == ["data set", "samples", "edges", *CPU_METHODS, "fastest, lead"]
    assert edges[1][:3] == ["photo", f"{first['width']}x{first['height']}", "8,100"]
    assert boxes[0][:6] == ["data set", "boxes", "kept", *box_methods]
    with open(bench.folder / "run.csv", newline="") as file:
        assert next(csv.DictReader(file))["width"] == str(first["width"])


def test_edge_methods_alone_get_every_edge_set(bench):
    _, run = bench.report("--algo", "edge-cpu-tuned")
    assert [one["dataset"] for one in run["results"]] == ["discs", "lines", "noise"]


def test_sizes_are_sides_only_without_a_box_generator(bench):
    _, run = bench.report("--algo", "edge-reference", "--data", "lines", "--sizes", "1,33")
    assert [(one["dataset"], one["width"]) for one in timed(run)] == [
        ("lines:1", 1),
        ("lines:33", 33),
    ]
    _, run = bench.report("--data", "lines,pile", "--sizes", "33")
    assert {one["dataset"] for one in timed(run)} == {"lines", "pile:33"}


def test_the_rule_and_the_form_are_part_of_the_task(bench):
    rule = ["--threshold", 4, "--border", 3, "--step", 2]
    _, run = bench.report("--data", "noise:99", *rule, "--compact", "--processes", 2)
    listed = bench.run("edges", "noise:99", *rule, "--precision", "f32").stdout.count("\n") - 1
    assert pairs(run) == [("noise:99", name) for name in CPU_METHODS]
    for one in timed(run):
        assert one["options"] == {"threshold": 4, "border": 3, "step": 2, "compact": True}
        assert (one["kept"], len(one["wall_us"]["samples"])) == (listed, 2)


def test_an_image_runs_in_one_shard(bench):
    arguments = ["--data", "discs:64,lines:64", "--iou", "0.3,0.5", "--algo", "edge-reference"]
    parts = [pairs(bench.report(*arguments, "--shard", f"{i}/2")[1]) for i in (1, 2)]
    assert parts == [[("discs:64", "edge-reference")], [("lines:64", "edge-reference")]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--algo", "cpu-tuned", "--data", "discs"], "nothing to run: discs is an image"),
        (["--algo", "edge-reference", "--data", "crowd"], "nothing to run: crowd is not an image"),
        (["--algo", "edge-reference", "--data", "disks"], "the edge sets are discs"),
        (["--algo", "edge-cuda-tuned"], "cannot run here"),
        (["--data", "discs", "--step", 11], "from 1 to the border"),
        (["apply", CAMERA], "this is an image"),
    ],
)
def test_a_selection_that_cannot_run_is_refused(bench, arguments, cause):
    assert cause in bench.refusal(*arguments)


def test_what_was_named_but_has_no_partner_gets_a_warning(bench):
    done = bench.run("--algo", "cpu-tuned", "--data", "deploy,discs", "--samples", 1)
    assert "warning: discs is an image" in done.stderr
    done = bench.run("--algo", "cpu-tuned,edge-reference", "--data", "deploy", "--samples", 1)
    assert "warning: --data has no image for edge-reference" in done.stderr


def test_only_a_program_with_edge_methods_offers_them(bench, faulty):
    for word in ["edge-cuda-tuned", "discs"]:
        assert word in bench.run("list").stdout
        assert word not in faulty.run("list").stdout
    assert "unknown algorithm" in faulty.refusal("--algo", "edge-reference")


def test_the_gate_judges_edge_results(bench):
    def run(time, **fields):
        return [result("cpu-tuned", "crowd", 9), edge_result("edge-tiled", 64, time, **fields)]

    base, slower, changed = save(bench.folder, run(50), run(80), run(50, answer_sha256=sha("")))
    assert "IoU 0.5 for boxes" in bench.run("compare", base, base).stdout
    assert "noise:64" in bench.run("compare", base, slower, status=3).stdout
    bench.run("compare", base, changed, status=1)


def test_the_page_has_a_table_for_each_problem_with_the_share_of_bandwidth(bench):
    results = [result("cpu-tuned", "crowd", 9)]
    for side in [1000, 2000]:
        results.append(edge_result("edge-reference", side, 9000))
        results.append(edge_result("edge-cuda-tuned", side, 50))
    results.append(edge_result("edge-cuda-tuned", 500, 50, precision="f64"))
    results.append(edge_result("edge-cuda-tuned", 400, 50, options={"compact": True}))
    names = save(bench.folder, report(results, {"gpu": H100, "copy_gb_per_s": 2000}))
    bench.run("report", *names, "--json", "joined.json")
    bench.run("report", "joined.json", "--html", "page.html", "--markdown", "page.md")

    html = from_html((bench.folder / "page.html").read_text())
    assert "Time by size: noise" in text(html)
    for page in [html, from_markdown((bench.folder / "page.md").read_text())]:
        boxes, edges, *_ = map(rows, page.iter("table"))
        assert [row[0] for row in boxes] == ["Data set", "Boxes", "Kept", "cpu-tuned"]
        assert [row[:2] for row in edges[:3]] == [
            ["Data set", "noise:1000"],
            ["Samples", "1000x1000"],
            ["Edges", "100"],
        ]
        by_name = {row[0]: row[1:] for row in edges}
        assert by_name["edge-reference"][0] == "✓ 9.00 ms"
        shares = [cell.removeprefix("✓ 50.0 us") for cell in by_name["edge-cuda-tuned"]]
        assert shares == [" (20%)", " (80%)", " (10%)", ""]
        assert "2000 GB/s" in text(page)


def test_all_data_has_one_small_edge_set(bench):
    _, run = bench.report("--algo", "cpu-tuned,edge-cpu-tuned", "--sizes", 10)
    edges = [one for one in timed(run) if one["problem"] == "edges"]
    assert [(one["dataset"], one["width"]) for one in edges] == [("discs", 512)]


def test_an_edge_option_without_an_image_is_refused(bench):
    quick = ["--algo", "cpu-tuned,edge-cpu-tuned", "--samples", 1, "--threshold", 0.7, "--data"]
    assert "boxes take --iou" in bench.refusal(*quick, "chain:5")
    assert "warning" not in bench.run(*quick, "chain:5,discs:32").stderr

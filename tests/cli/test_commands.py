import hashlib
import json

import numpy as np
import pytest
from conftest import ROOT, read_report

GPU_METHODS = ["cuda-bitmask", "cuda-sync", "cuda-chunked", "cuda-cluster", "cuda-tuned"]


def test_apply_prints_the_rows_and_nothing_else(bench, expected):
    for name, answers in expected.items():
        output = bench.run("apply", name, "--iou", 0.7).stdout
        assert hashlib.sha256(output.encode()).hexdigest() == answers["0.7"]["sha256"]


def test_the_rule_options_reach_the_method(bench):
    assert bench.kept("chain:9") == [0, 3, 6]
    assert bench.kept("chain:9", "--iou", 0.6) == [0, 2, 4, 6, 8]
    assert bench.kept("chain:9", "--score-min", 0.5) == [0, 3]
    assert bench.kept("chain:9", "--top-k", 3) == [0]
    assert bench.kept("chain:99", "--max-out", "010") == list(range(0, 30, 3))
    assert len(bench.kept("disjoint:100:3", "--max-per-class", 2)) == 6
    assert bench.kept("chain:9:5", "--agnostic") == [0, 3, 6]
    assert bench.kept("uniform:50", "--seed", 1) != bench.kept("uniform:50")


def test_list_names_every_method_and_set(bench, expected):
    lines = {line.split()[0]: line for line in bench.run("list").stdout.splitlines() if line}
    assert lines["cpu-tuned"].endswith("runs here")
    assert all("skipped: " in lines[name] for name in GPU_METHODS)
    assert {*expected, "uniform", "scales"} <= lines.keys()
    assert "67,328 boxes, 80 classes, 32 images" in lines["batch"]


def test_a_run_reports_answers_times_and_skips(bench, expected):
    table, report = bench.report("--algo", "all", "--data", "deploy,pile:500")
    assert "| deploy   |   309 |  137 |" in table
    assert "6 right, 0 wrong, 0 failed, 10 skipped." in table

    arrays = np.load(ROOT / "datasets/recorded/deploy.npz")
    columns = b"".join(n.encode() + arrays[n].tobytes() for n in ["boxes", "scores", "classes"])
    for result in report["results"][:8]:
        assert result["input_sha256"] == hashlib.sha256(columns).hexdigest()
        if result["algorithm"] in GPU_METHODS:
            assert result["status"] == "skipped"
            assert f"{result['algorithm']} skipped: {result['reason']}" in table
        else:
            assert result["answer_sha256"] == expected["deploy"]["0.5"]["sha256"]
            assert result["workspace_bytes"] > 0
            (samples,) = result["wall_us"]["samples"]
            assert result["wall_us"]["median"] == pytest.approx(np.median(samples), abs=1e-3)


def test_a_report_records_the_options(bench):
    options = ["--score-min=-inf", "--top-k", 9, "--max-out", 5, "--agnostic", "--cold"]
    _, report = bench.report("run", "--algo", "cpu-tuned", "--data", "deploy", *options)
    assert report["results"][0]["options"] == {
        "score_min": "-inf",
        "top_k": 9,
        "max_out": 5,
        "agnostic": True,
        "cold": True,
    }


def test_a_large_set_is_checked_by_certificate_and_says_so(bench):
    table, report = bench.report("--algo", "cpu-tuned", "--data", "disjoint:150000")
    assert report["results"][0]["checked_by"] == "certificate"
    assert "by certificate instead of the reference: disjoint:150000" in table


def test_a_large_set_that_keeps_few_is_checked_by_the_reference(bench):
    _, report = bench.report("--algo", "cpu-tuned", "--data", "pile:150000")
    assert report["results"][0]["checked_by"] == "reference"


def test_limits_skip_a_method_with_the_reason(bench):
    for data, option, value in [
        ("crowd", "--max-workspace", "1KiB"),
        ("clustered:150000", "--max-call-seconds", 1e-9),
    ]:
        _, report = bench.report("--algo", "cpu-tuned", "--data", data, option, value)
        assert report["results"][0]["status"] == "skipped"
        assert option in report["results"][0]["reason"]


def test_google_benchmark_writes_its_own_json(bench):
    bench.report("--data", "deploy,ties:99", "--benchmark-json", "google.json")
    runs = json.loads((bench.folder / "google.json").read_text())["benchmarks"]
    medians = [run["name"] for run in runs if run.get("aggregate_name") == "median"]
    assert sorted(name.split("/iterations")[0] for name in medians) == [
        f"{data}/cpu-{method}"
        for data in ["deploy", "ties:99"]
        for method in ["cluster", "reference", "tuned"]
    ]


def test_a_wrong_method_exits_1_and_gets_no_time(faulty):
    table, report = faulty.report("--data", "deploy", status=1)
    assert [result["status"] for result in report["results"]] == ["ok", "wrong", "failed"]
    assert "ignores-classes WRONG on deploy: at position " in table


def test_a_failure_alone_exits_4(faulty):
    table, _ = faulty.report("--algo", "breaks-down", "--data", "deploy", status=4)
    assert "breaks-down FAILED on deploy: the device is on fire" in table


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--algo fastest", "unknown algorithm 'fastest'"),
        ("--algo all,cuda-tuned", "cuda-tuned cannot run here"),
        ("--algo ,", "--algo needs a name"),
        ("--data deploy,nothing.csv", "nothing.csv: no such file or data set"),
        ("--data .", "folder"),
        ("--data pile:many", "'many'"),
        ("--data pile:-1", "'-1'"),
        ("--data pile:99999999999", "100000000"),
        ("--data pile:10:0", "class count"),
        ("--data pile:1:2:3", "NAME[:N[:CLASSES]]"),
        ("--data crowd:10", "fixed size"),
        ("--iou 1.01", "[0, 1]"),
        ("--iou -0.1", "[0, 1]"),
        ("--iou nan", "[0, 1]"),
        ("--iou half", "--iou"),
        ("--top-k -1", "--top-k"),
        ("--max-workspace -1", "--max-workspace"),
        ("--samples 0", "--samples"),
        ("--seconds nan", "--seconds"),
        ("--data deploy --json missing/report.json", "cannot write missing/report.json"),
        ("--data deploy --json .", "cannot write"),
        ("--fast", "--fast"),
        ("suppress", "suppress"),
        ("apply", "FILE"),
        ("apply deploy --algo cuda-sync", "cuda-sync cannot run here"),
        ("apply deploy --max-workspace 10", "above --max-workspace"),
    ],
)
def test_bad_usage_gets_one_line_and_exit_2(bench, arguments, cause):
    assert cause in bench.refusal(*arguments.split())


def test_a_report_never_replaces_an_input(bench):
    text = "x1,y1,x2,y2,score\n0,0,1,1,1\n"
    (bench.folder / "a.csv").write_text(text)
    assert "overwritten" in bench.refusal("--data", "a.csv", "--json", "./a.csv")
    assert [path.read_text() for path in bench.folder.iterdir()] == [text]


def test_a_report_is_replaced_whole(bench):
    (bench.folder / "report.json").write_text("old")
    with (bench.folder / "report.json").open() as reader:
        bench.report("--data", "deploy", "--force")
        assert reader.read() == "old"
    assert [path.name for path in bench.folder.iterdir()] == ["report.json"]


def test_a_file_name_stays_text(bench):
    name = "a|b,\x1b[2J.csv"
    (bench.folder / name).write_text("x1,y1,x2,y2,score\n0,0,1,1,1\n")
    table, report = bench.report("--data", name)
    assert report["results"][0]["dataset"] == name
    assert "\x1b" not in table
    assert r"a\|b," in table


def test_the_baseline_holds_the_published_answers(expected):
    results = read_report(ROOT / "reports/baselines/h100.json")["results"]
    recorded = [result for result in results if result["dataset"] in expected]
    assert len(recorded) == 8 * len(expected)
    for result in recorded:
        assert result["answer_sha256"] == expected[result["dataset"]]["0.5"]["sha256"]


def test_the_stored_peers_ran_on_the_inputs_of_the_baseline():
    ours = read_report(ROOT / "reports/baselines/h100.json")["results"]
    on_boxes = [result for result in ours if result["problem"] == "boxes"]
    answers = {result["input_sha256"]: result["answer_sha256"] for result in on_boxes}
    peers = read_report(ROOT / "reports/baselines/h100-peers.json")["results"]
    assert {result["input_sha256"] for result in peers} == answers.keys()
    for result in peers:
        agrees = result["answer_sha256"] == answers[result["input_sha256"]]
        assert agrees == ("differs" not in result)

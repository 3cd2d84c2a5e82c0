"""Sweeps over the threshold and a rule's parameters, and their table of AP."""

import pytest
from conftest import read_report
from markup import from_markdown, rows
from yolo_scenes import scene, write_folder

RUN = ("run", "--algo", "cpu-reference", "--data", "rpn:100")
SWEEP = ("--rule", "greedy,soft-linear,soft-gaussian", "--iou", "0.7,0.3")
SWEEP += ("--sigma", "0.1,0.5,0.50", "--score-floor", "0.01", "--score-floor", "0.2")
SCORED = (*RUN[:-1], "found", "--columns", "yolo", "--truth", "labels")


def setting(result):
    options = result["options"]
    return result["rule"], result["iou"], options.get("sigma"), options.get("score_floor")


def settings(report):
    return sorted(map(setting, report["results"]))


@pytest.fixture
def scored(bench):
    for name, images in zip(["labels", "found"], scene(1), strict=True):
        write_folder(bench.folder / name, images)
    return lambda *arguments: bench.report(*SCORED, *arguments)


def test_a_rule_runs_once_for_each_combination_that_it_takes(bench):
    floors = [0.01, 0.2]
    assert settings(bench.report(*RUN, *SWEEP)[1]) == [
        *(("greedy", iou, None, None) for iou in [0.3, 0.7]),
        *(("soft-gaussian", 0.7, sigma, floor) for sigma in [0.1, 0.5] for floor in floors),
        *(("soft-linear", iou, None, floor) for iou in [0.3, 0.7] for floor in floors),
    ]


@pytest.mark.parametrize(
    ("flag", "rule"),
    [
        ("--beta", ["--rule", "diou"]),
        ("--sigma", ["--rule", "soft-gaussian", "--like", "tensorflow"]),
        ("--score-floor", ["--rule", "soft-linear", "--like", "opencv"]),
    ],
)
def test_a_list_gives_the_results_of_separate_runs(bench, flag, rule):
    def answers(values):
        results = bench.report(*RUN, *rule, flag, values)[1]["results"]
        return [(one["options"], one["answer_sha256"]) for one in results]

    assert answers("0.1,0.6") == answers("0.1") + answers("0.6")


@pytest.mark.parametrize("sweep", [SWEEP, ("--rule", "matrix", "--sigma", "1,2,3")])
def test_shards_share_out_the_settings(bench, sweep):
    for number in "123":
        bench.run(*RUN, *sweep, "--samples", 1, "--shard", f"{number}/3", "--json", number)
    parts = [settings(read_report(bench.folder / number)) for number in "123"]
    assert all(parts)
    assert sorted(one for part in parts for one in part) == settings(bench.report(*RUN, *sweep)[1])


def test_shards_of_other_lists_are_of_another_sweep(bench):
    def sweep_of(values):
        report = bench.report(*RUN, "--rule", "matrix", "--sigma", values, "--shard", "1/2")[1]
        return report["shard"]["sweep_sha256"]

    assert sweep_of("1,2") != sweep_of("1,3")


def test_compare_pairs_a_rule_without_a_threshold_whatever_the_first_was(bench):
    sweep = (*RUN, "--rule", "greedy,matrix", "--samples", 1)
    bench.run(*sweep, "--iou", "0.3,0.7", "--sigma", "1,2", "--json", "a.json")
    bench.run(*sweep, "--iou", "0.7,0.3", "--sigma", "2,1", "--json", "b.json")
    bench.run(*sweep, "--iou", "0.7,0.3", "--sigma", "2", "--json", "c.json")
    bench.run("compare", "a.json", "b.json", "--answers-only")
    assert "sigma 1" in bench.run("compare", "a.json", "c.json", "--answers-only", status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --rule matrix --sigma 1,x", "--sigma: 'x' is not a number"),
        ("run --rule matrix --score-floor ,", "--score-floor needs a number"),
        ("run --rule matrix --sigma 1,0", "above 0"),
        ("run --rule matrix --beta 1,2", "beta has no meaning"),
        ("apply deploy --rule matrix --sigma 1,2", "--sigma"),
    ],
)
def test_bad_lists_are_refused(bench, arguments, cause):
    assert cause in bench.refusal(*arguments.split())


def test_thresholds_that_no_rule_takes_get_a_warning(bench):
    done = bench.run(*RUN, "--rule", "matrix", "--iou", "0.3,0.5", "--samples", 1)
    assert "--iou sweeps nothing" in done.stderr
    assert "1 right" in done.stdout


def test_a_scored_sweep_ends_in_one_table_with_the_best_marked(scored):
    output, report = scored(*SWEEP)
    assert "Rules on" not in output
    _, table = output.split("AP by setting on found:")
    header, *lines = rows(from_markdown(table))
    assert header[:4] == ["rule", "IoU", "score_floor", "sigma"]
    expected = []
    ap = {setting(one): one["quality"]["ap"] for one in report["results"]}
    for (rule, iou, sigma, floor), own in ap.items():
        best_of_rule = max(figure for other, figure in ap.items() if other[0] == rule)
        mark = "best" if own == max(ap.values()) else "best of its rule" * (own == best_of_rule)
        values = [str(value or "") for value in [iou * (sigma is None), floor, sigma]]
        expected.append([rule, *values, f"{own:.4f}", mark])
    assert sorted([*line[:4], line[6], line[-1]] for line in lines) == sorted(expected)
    assert [line[1] for line in lines[:2]] == ["0.3", "0.7"]
    assert f"with AP {max(ap.values()):.4f}" in output.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        ("--iou 0.05,0.5,0.95", "Best: greedy (IoU 0.5), with AP"),
        ("--iou 0.5,0.95", "That is the lowest IoU tried"),
        ("--iou 0.999,1", "; 1 other setting ties."),
        ("--iou 0.3,0.5 --score-min 1", "AP is 0 at every setting."),
        ("--iou 0.3,0.5,0.7 --shard 1/2", "the best of this shard only"),
    ],
)
def test_the_last_line_says_how_sure_the_best_is(scored, arguments, verdict):
    assert verdict in scored(*arguments.split())[0].splitlines()[-1]

from xml.etree import ElementTree

import pytest
from conftest import ROOT
from made_reports import H100, HOSTILE, around, report, result, save, sha
from markup import from_markdown, rows


@pytest.fixture
def compare(bench):
    def run(base, new, *options, status=0):
        return bench.run("compare", *save(bench.folder, base, new), *options, status=status)

    return run


def verdicts(done):
    """By algorithm and data set."""
    table = rows(from_markdown(done.stdout))[1:]
    return {(row[0], row[1]): row[-1].split(":")[0] for row in table}


def one(outcome, **fields):
    return [result("a", "x", outcome, **fields)]


@pytest.mark.parametrize(
    ("new", "options", "verdict", "status"),
    [
        (100, [], "same", 0),
        (104, [], "same", 0),
        (106, [], "slower", 3),
        (96, [], "same", 0),
        (90, [], "faster", 0),
        (115, ["--tolerance", "20%"], "same", 0),
        (104, ["--tolerance", "0.02"], "slower", 3),
        (around(100, step=0.08), [], "inconclusive", 0),
        (around(110, step=0.08), [], "inconclusive", 0),
        (around(110, step=0.08), ["--strict"], "inconclusive", 3),
        ([*around(100, 9), 900], [], "same", 0),
        (200, ["--answers-only"], "same answer", 0),
    ],
)
def test_a_time_gets_its_verdict(compare, new, options, verdict, status):
    done = compare(one(100), one(new), *options, status=status)
    assert verdicts(done) == {("a", "x"): verdict}


def test_the_ratio_comes_with_its_interval(compare):
    done = compare(one([100] * 5), one([110, 120, 130, 140, 150]), status=3)
    row = rows(from_markdown(done.stdout))[1]
    assert row == ["a", "x", "100 us", "130 us", "1.300", "1.100 to 1.500", "slower"]
    assert done.stdout.startswith("The same hardware (Xeon with 4 threads): compared answers and")


def test_many_samples_of_one_process_prove_nothing(compare):
    base, new = (one(1, wall_us={"median": t, "samples": [around(t, 200)]}) for t in (100, 200))
    done = compare(base, new, status=2)
    assert verdicts(done) == {("a", "x"): "inconclusive"}
    assert "--processes 5" in done.stderr
    compare(base, new, "--strict", status=3)


@pytest.mark.parametrize(
    ("new", "options", "status", "processes"),
    [
        ([149], [], 0, 5),
        ([150], [], 2, 5),
        ([10_000], [], 2, 5),
        ([10_000], ["--allow-missing"], 2, 5),
        ([50] * 4 + [200] * 6, [], 2, 20),
        ([180], ["--tolerance", "100%"], 0, 5),
        ([210], ["--tolerance", "100%"], 2, 5),
    ],
)
def test_a_gross_slowdown_never_passes_for_want_of_proof(compare, new, options, status, processes):
    done = compare(one([100] * len(new)), one(new), *options, status=status)
    assert verdicts(done) == {("a", "x"): "inconclusive"}
    assert done.stderr.count("\n") == 1
    assert f"--processes {processes}" in done.stderr
    assert done.stdout.splitlines()[-1].startswith("Undecided" if status else "Passed")


def test_a_proved_fault_outranks_an_undecided_time(compare):
    base = [result("a", "x", [1]), result("b", "y", 1)]
    compare(base, [result("a", "x", [100]), result("b", "y", 2)], status=3)
    compare(base, [result("a", "x", [100]), result("b", "y", "wrong")], status=1)


def test_an_undecided_comparison_says_so_in_its_summaries(compare, bench):
    compare(one([1]), one([100]), "--markdown", "gate.md", "--junit", "gate.xml", status=2)
    summary = (bench.folder / "gate.md").read_text()
    assert summary.startswith("### nms-bench: Undecided")
    assert "--processes 5" in summary
    assert ElementTree.parse(bench.folder / "gate.xml").getroot().get("failures") == "1"


def test_a_smaller_risk_needs_more_processes(compare):
    base, new = one(around(100, 5)), one(around(120, 5))
    compare(base, new, status=3)
    assert "at least 6" in compare(base, new, "--risk", "0.4%").stderr


def test_more_pairs_need_more_processes(compare):
    def side(time, processes):
        return [result("a", f"set{n}", around(time, processes)) for n in range(8)]

    assert "8 of 8 pairs: each side needs at least 7" in compare(side(9, 6), side(12, 6)).stderr
    assert compare(side(9, 7), side(20, 7), status=3).stderr == ""


@pytest.mark.parametrize(
    ("base", "new", "options", "verdict", "status"),
    [
        (one(100), one(50, answer_sha256=sha("other")), [], "answer changed", 1),
        (one(100), one("wrong"), ["--allow-missing"], "wrong", 1),
        (one("wrong"), one("wrong"), [], "wrong", 1),
        ([], one("wrong"), [], "wrong", 1),
        (one(100), one("failed"), ["--allow-missing"], "failed", 1),
        (one(100), one("skipped"), [], "skipped", 1),
        (one(100), one("skipped"), ["--allow-skipped"], "skipped", 0),
        (one(100), one("skipped"), ["--allow-missing"], "skipped", 0),
        (one(100), [], [], "vanished", 1),
        (one(100), [], ["--allow-skipped"], "vanished", 1),
        (one(100), [], ["--allow-missing"], "vanished", 0),
        ([], one(100), ["--strict"], "new", 0),
        (one("wrong"), one(100), [], "new", 0),
        (one("skipped"), one("skipped"), ["--strict"], None, 0),
        (one("skipped"), [], [], None, 0),
        (one("failed"), one("failed"), [], "failed", 1),
        (one("failed"), one("failed", versions={"peer": "1"}), [], None, 0),
    ],
)
def test_an_answer_gets_its_verdict(compare, base, new, options, verdict, status):
    steady = [result("b", "y", 10)]
    done = compare(base + steady, new + steady, *options, status=status)
    assert verdicts(done).get(("a", "x")) == verdict


def test_a_method_that_has_become_too_slow_to_run_is_not_excused(compare):
    steady = [result("b", "y", 10)]
    slow = one("skipped", reason="one call would take about 90 s, above --max-call-seconds (10)")
    done = compare(one(1) + steady, slow + steady, "--allow-skipped", status=2)
    assert "a larger --max-call-seconds" in done.stderr
    compare(one(1) + steady, slow + steady, "--allow-skipped", "--answers-only")


def test_a_peer_whose_scores_have_gone_wrong_has_changed(compare):
    spoilt = one(1, differs={"added": 0, "lost": 0, "detail": "row 3 has the score 0.5, not 1"})
    assert "answer changed: row 3 has" in compare(one(1), spoilt, status=1).stdout
    compare(spoilt, spoilt)


def test_a_wrong_answer_outranks_a_slow_one(compare):
    done = compare([result("b", "y", 1), *one(1)], [result("b", "y", 9), *one("wrong")], status=1)
    assert list(verdicts(done).values()) == ["wrong", "slower"]


def test_results_match_by_input_and_options_not_by_name(compare):
    renamed = [result("a", "moved.csv", 200, input_sha256=sha("x"), options={"score_min": 0})]
    compare(one(100, options={"score_min": 0.0}), renamed, status=3)
    for other in [{"iou": 0.7}, {"options": {"max_out": 5}}, {"input_sha256": sha("y")}]:
        done = compare(one(100), one(100, **other), "--allow-missing", status=2)
        assert "nothing in common" in done.stderr


def test_a_gate_that_compared_nothing_does_not_pass(compare):
    compare([], [], status=2)
    compare(one(100), one("skipped"), "--allow-skipped", status=2)


def test_a_changed_input_is_named_as_the_cause(compare):
    steady = [result("b", "y", 10)]
    done = compare(one(1) + steady, one(1, input_sha256=sha("z")) + steady, status=1)
    assert "now holds other boxes" in done.stdout


@pytest.mark.parametrize("other", [{"cpu": "EPYC"}, {"gpu": {"name": "T4"}}])
def test_times_on_other_hardware_go_uncompared_only_on_request(compare, other):
    base = report(one(100), {"gpu": H100})
    for time in [100, 900]:
        done = compare(base, report(one(time), other), status=2)
        assert done.stdout.startswith("Different hardware")
        assert "--answers-only" in done.stderr
        assert "--relative-to" in done.stderr
    compare(base, report(one(900), other), "--answers-only")
    compare(base, report(one(100), other), "--strict", status=3)
    compare(base, report(one(100), other), "--strict", "--answers-only")
    compare(base, report(one(900, answer_sha256=sha("other")), other), status=1)


def test_another_thread_count_matters_only_to_a_threaded_run(compare):
    wider = {"cpu_threads": 8}
    assert "thread count changed from 4 to 8" in compare(one(100), report(one(100), wider)).stderr
    compare(one(100), report(one(10_000), wider), status=3)
    threaded = one(100, options={"threads": 8})
    assert "different hardware" in compare(threaded, report(threaded, wider), status=2).stderr


def test_a_run_without_the_gpu_is_still_the_same_machine(compare):
    compare(report(one(100), {"gpu": H100}), one(200), status=3)


def test_ratios_to_a_yardstick_cancel_the_machine(compare):
    def side(times, drift, machine=()):
        made = [result(name, "x", [time * d for d in drift]) for name, time in times.items()]
        return report(made, machine)

    base = side({"unit": 1000, "a": 100, "b": 100}, [1, 2, 3, 4, 5, 6, 7])
    new = side({"unit": 3000, "a": 300, "b": 360}, [7, 1, 5, 2, 2, 3, 1], {"cpu": "EPYC"})
    done = compare(base, new, "--relative-to", "unit", status=3)
    assert "times as ratios to unit" in done.stdout
    expected = {("b", "x"): "slower", ("a", "x"): "same", ("unit", "x"): "same answer"}
    assert verdicts(done) == expected
    assert "nobody is not timed" in compare(base, new, "--relative-to", "nobody", status=2).stderr


def test_a_yardstick_must_be_timed_on_every_set(compare):
    both = [result("unit", "x", 10), result("a", "x", 10)]
    base, new = ([*both, result("a", "y", time)] for time in (10, 1000))
    assert "not timed on every" in compare(base, new, "--relative-to", "unit", status=2).stderr


def test_partial_reports_and_other_builds_are_pointed_out(compare):
    warnings = compare(one(1), report(one(1), {"compiler": "Clang 18"}, partial=True)).stderr
    assert "The new report is partial" in warnings
    assert "compiler changed from GNU 12 to Clang 18" in warnings


def test_a_partial_report_is_no_baseline(compare):
    for options in [[], ["--answers-only"]]:
        done = compare(report(one(1), partial=True), one(1), *options, status=2)
        assert "no baseline" in done.stderr


def test_a_shard_is_a_baseline_only_for_its_own_part(compare):
    shard = {"number": 1, "count": 2, "sweep_sha256": sha("sweep")}
    more = [*one(1), result("a", "y", 1)]
    assert "only shard 1 of 2" in compare(report(one(1), shard=shard), more, status=2).stderr
    compare(report(one(1), shard=shard), report(more, shard=shard))


def test_what_a_stopped_run_never_reached_is_not_excused(compare):
    base, stopped = [*one(1), result("a", "y", 1)], report(one(1), partial=True)
    compare(base, stopped, status=1)
    assert "partial" in compare(base, stopped, "--allow-missing", status=2).stderr


def test_junit_has_a_case_for_each_pair(compare, bench):
    base = [result("a", name, 100) for name in "wxyz"]
    new = [result("a", "w", 100), result("a", "x", 150), result("a", "y", [100])]
    compare(base, new, "--junit", "gate.xml", status=1)
    suite = ElementTree.parse(bench.folder / "gate.xml").find("testsuite")
    assert [suite.get(count) for count in ["tests", "failures", "skipped"]] == ["4", "2", "1"]
    cases = {case.get("name"): case for case in suite.iter("testcase")}
    assert "ratio 1.500" in cases["x"].find("failure").get("message")
    assert cases["z"].find("failure").get("type") == "vanished"
    assert cases["y"].find("skipped") is not None
    assert [child.tag for child in cases["w"]] == ["system-out"]


def test_names_stay_text_in_the_summaries(compare, bench):
    names = [*HOSTILE, "bell\x07\n\x9b\uffff"]
    shown = [*HOSTILE, r"bell\x07\x0a\xc2\x9b\xef\xbf\xbf"]
    base = [result(name, name, 1) for name in names]
    new = [result(name, name, "wrong", reason=name) for name in names]
    done = compare(base, new, "--markdown", "gate.md", "--junit", "gate.xml", status=1)
    assert "\x07" not in done.stdout
    page = from_markdown((bench.folder / "gate.md").read_text())
    assert [(row[0], row[1], row[-1]) for row in rows(page)[1:]] == [
        (name, name, f"wrong: {name}") for name in shown
    ]
    cases = ElementTree.parse(bench.folder / "gate.xml").iter("testcase")
    assert [case.get("name") for case in cases] == shown


def test_a_long_summary_fits_a_comment_and_leads_with_the_failure(compare, bench):
    base = [result("a", f"set{n}", 100) for n in range(900)]
    compare(base, [*base[:-1], result("a", "set899", "wrong")], "--markdown", "gate.md", status=1)
    summary = (bench.folder / "gate.md").read_text()
    assert len(summary) < 65536
    assert rows(from_markdown(summary))[1][1] == "set899"
    assert "Left out for length: 700 more" in summary


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--tolerance 5", "such as 5%"),
        ("--tolerance -1%", "--tolerance"),
        ("--tolerance nan", "--tolerance"),
        ("--risk 0", "--risk"),
        ("--markdown 0.json", "overwritten"),
        ("--junit missing/gate.xml", "cannot write"),
        ("--answers-only --relative-to a", "excludes"),
    ],
)
def test_bad_usage(bench, options, cause):
    assert cause in bench.refusal("compare", *save(bench.folder, one(1), one(1)), *options.split())


def test_a_real_run_is_judged_against_a_stored_one(bench, faulty):
    stored = ROOT / "tests/data/schema-1.json"
    bench.report("--data", "deploy,anchors")
    done = bench.run("compare", stored, "report.json", "--answers-only", "--allow-skipped")
    assert done.stdout.endswith("2 skipped (allowed), 4 same answer, 2 new, 8 not compared.\n")
    faulty.report("--data", "deploy", status=1)
    done = bench.run("compare", stored, "report.json", "--allow-missing", status=1)
    assert verdicts(done)["ignores-classes", "deploy"] == "wrong"

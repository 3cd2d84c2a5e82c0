import platform
import re
import subprocess

import pytest
from conftest import BUILD, ROOT

EXAMPLE = BUILD / "cpu_plugin.so"
QUICK = ["--max-boxes", 70, "--random-cases", 2, "--repeats", 1]

# It keeps every row, in the order given.
SOURCE = """
#include <stdio.h>
#include <stdlib.h>
#include "nms_plugin.h"
{prelude}

static const char* run(const nms_plugin_call* call) {{
  {body}
  for (int row = 0; row < call->count; ++row) call->kept[row] = row;
  *call->kept_count = call->count;
  return NULL;
}}

const nms_plugin* {symbol}(void) {{
  static const nms_plugin plugin = {{{version}, {features}, "{name}", NULL, run}};
  return &plugin;
}}
"""


@pytest.fixture
def plugin(tmp_path):
    def build(**parts):
        usual = {"body": "", "symbol": "nms_bench_plugin", "version": 1, "features": 0}
        flags = ["-std=c99", "-pedantic-errors", "-shared", "-fPIC", f"-I{ROOT}/harness/plugins"]
        source = SOURCE.format(**{**usual, "name": "mine", "prelude": "", **parts})
        command = ["cc", *flags, "-x", "c", "-", "-o", tmp_path / "mine.so"]
        subprocess.run(command, input=source, text=True, check=True)
        return "mine.so"

    return build


def results_by_name(report):
    return {(result["algorithm"], result["dataset"]): result for result in report["results"]}


def test_a_plugin_that_flushes_denormals_when_loaded_changes_no_other_answer(bench, plugin):
    if platform.machine() != "x86_64":
        pytest.skip("the plug-in sets an x86 register")
    flush = (
        "__attribute__((constructor)) static void flush(void) { __builtin_ia32_ldmxcsr(0x9FC0); }"
    )
    name = plugin(prelude=flush)
    (bench.folder / "tiny.csv").write_text("x1,y1,x2,y2,score\n0,0,9,9,1e-40\n0,0,9,9,2e-40\n")
    arguments = ["tiny.csv", "--algo", "cpu-tuned", "--plugin", name]
    assert bench.kept(*arguments) == [1]
    flags = ["--data", "tiny.csv", "--algo", "cpu-tuned", "--check-by", "certificate"]
    _, report = bench.report(*flags, "--plugin", name, status=1)
    assert results_by_name(report)["cpu-tuned", "tiny.csv"]["status"] == "ok"


def test_the_example_conforms(bench):
    text = bench.run("conform", "--plugin", EXAMPLE).stdout
    assert re.search(r"^Passed: (\d+) of \1 cases right, in \d+ calls\.$", text, re.MULTILINE)
    assert re.search(r"classes +compared\n +batches +supported", text)


def test_a_plugin_joins_list_apply_run_reports_and_the_gate(bench):
    assert "example-cpu" in bench.run("list", "--plugin", EXAMPLE).stdout
    assert bench.kept("deploy", "--plugin", EXAMPLE) == bench.kept("deploy")
    _, report = bench.report(
        "--plugin", EXAMPLE, "--algo", "cpu-tuned", "--data", "deploy", "--processes", 2
    )
    results = results_by_name(report)
    ours, theirs = results["cpu-tuned", "deploy"], results["example-cpu", "deploy"]
    assert theirs["answer_sha256"] == ours["answer_sha256"]
    assert theirs["wall_us"]["median"] > 0
    bench.run("report", "report.json", "--html", "page.html")
    assert "example-cpu" in (bench.folder / "page.html").read_text()
    bench.run("--algo", "cpu-tuned", "--data", "deploy", "--samples", 1, "--json", "without.json")
    assert "example-cpu" in bench.run("compare", "report.json", "without.json", status=1).stdout


def test_conform_drops_no_classes_of_the_users_data_unasked(bench, plugin):
    arguments = ["conform", "--plugin", plugin(), *QUICK, "--data", "deploy"]
    assert "deploy has classes" in bench.refusal(*arguments)
    assert "Not tested: classes" in bench.run(*arguments, "--without", "classes", status=1).stdout


def test_a_plugin_gets_only_what_it_declares(bench, plugin):
    selection = ["--plugin", plugin(), "--algo", "mine", "--data"]
    for arguments, reason in [
        (["deploy"], "no classes"),
        (["batch", "--agnostic"], "no batches"),
        (["crowd", "--agnostic", "--max-out", 5], "no filters or caps"),
        (["chain:9", "--precision", "f64"], "only float32"),
    ]:
        (result,) = bench.report(*selection, *arguments)[1]["results"]
        assert result["status"] == "skipped"
        assert reason in result["reason"]


def test_a_wrong_plugin_gets_no_time(bench, plugin):
    _, report = bench.report("--plugin", plugin(), "--algo", "mine", "--data", "pile:9", status=1)
    (result,) = report["results"]
    assert result["status"] == "wrong"
    assert "wall_us" not in result


def test_limits_reach_a_plugin_that_declares_them(bench, plugin):
    body = """fprintf(stderr, "%g %d %g %d %d %d", call->iou_threshold, call->has_score_min,
        call->score_min, call->top_k, call->max_per_class, call->max_out);"""
    library = plugin(body=body, features="NMS_PLUGIN_LIMITS")
    limits = ["--iou", 0.25, "--score-min", 0.125, "--top-k", 7, "--max-out", 3]
    done = bench.run("apply", "pile:9", "--plugin", library, *limits)
    assert done.stderr == "0.25 1 0.125 7 2147483647 3"


@pytest.mark.parametrize(
    ("mishap", "finding"),
    [
        ("abort();", "crash"),
        ("for (;;) {}", "hang"),
        ("exit(0);", "error"),
        ('return "no room";', "failed: no room"),
        ("*(float*)call->scores = -1;", "changes its input"),
        ("{ *call->kept_count = 99; return NULL; }", "impossible: 99 of 65"),
    ],
)
def test_conform_survives_a_plugin(bench, plugin, mishap, finding):
    library = plugin(body=f"if (call->count == 65) {mishap}")
    text = bench.run("conform", "--plugin", library, *QUICK, "--timeout", 2, status=1).stdout
    assert finding in text
    assert "65 boxes at --iou 0.5, saved as" in text
    assert "Not run" not in text


@pytest.mark.parametrize("command", ["conform", "run"])
@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"symbol": "other"}, "does not export nms_bench_plugin"),
        ({"features": 64}, "unknown feature"),
        ({"name": "<b>"}, "its name must be"),
    ],
)
def test_a_bad_plugin_is_refused(bench, plugin, command, parts, cause):
    assert cause in bench.refusal(command, "--plugin", plugin(**parts))


def test_a_file_that_is_no_plugin_is_refused(bench, plugin):
    (bench.folder / "notes.so").write_text("text")
    assert "cannot load it" in bench.refusal("run", "--plugin", "notes.so")
    assert "no such file" in bench.refusal("conform", "--plugin", "absent.so")
    assert "is taken" in bench.refusal("run", "--plugin", plugin(name="cpu-tuned"))
    assert "overwritten" in bench.refusal("run", "--plugin", plugin(), "--json", "mine.so")


@pytest.mark.parametrize("flag", ["--json", "--csv", "--benchmark-json"])
def test_no_output_replaces_a_plugin(bench, plugin, flag):
    library = bench.folder / plugin()
    built = library.read_bytes()
    assert "overwritten" in bench.refusal("run", "--plugin", library, flag, "mine.so")
    assert library.read_bytes() == built

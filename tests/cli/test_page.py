"""What the HTML and Markdown reports say."""

import shlex
import subprocess
from itertools import pairwise
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from conftest import ROOT
from made_reports import H100, HOSTILE, report, result, save, sha
from many_methods import FUNCTIONS, LIBRARIES, many_methods
from markup import from_html, from_markdown, rows, text

GPU_MACHINE = {"gpu": H100, "empty_launch_us": 10}


def leads(page):
    return [text(lead) for lead in page.findall(".//p[@class='lead']")]


def section(page, name):
    return page.find(f".//section[@id='{name}']")


def labels(chart):
    return [label.text for label in chart.iter("text")]


def markers(chart):
    """Where each is, by its tooltip."""
    return {
        text(path): tuple(map(float, path.get("transform")[len("translate(") : -1].split()))
        for path in chart.iter("path")
        if path.get("transform") and text(path)
    }


def test_only_an_exact_answer_is_ranked_and_every_gap_has_its_reason(page_of):
    ours = [result("slow", "x", 30), result("quick", "x", "wrong"), result("slow", "y", 30)]
    ours += [
        result("quick", "y", 3),
        result("slow", "z", "skipped"),
        result("quick", "z", "failed"),
    ]
    peer = result("peer", "x.npz", 1, input_sha256=sha("x"), differs={"added": 1, "lost": 2})
    page = page_of(ours, [peer])
    assert leads(page) == ["The fastest correct method is quick on y; slow on x."]
    assert "No method has a correct answer on z." in text(page.find(".//header"))
    assert rows(page) == [
        ["Data set", "x", "y", "z"],
        ["Boxes", "1,000", "1,000", "1,000"],
        ["Kept", "100", "100", ""],
        ["slow", "✓ 30.0 us", "✓ 30.0 us", "skipped 1"],
        ["quick", "✗ wrong 2", "✓ 3.00 us", "✗ failed 3"],
        ["peer", "≠ 1.00 us 4", "–", "–"],  # noqa: RUF001
    ]
    differs = "the answer differs from the contract's: 1 row added, 2 lost"
    notes = ["it was skipped", "it was wrong", "it was failed", differs]
    assert [text(note) for note in page.iter("li")] == notes
    assert "quick gave a wrong answer in 1 case." in text(page.find(".//header"))


def test_machines_and_settings_are_never_mixed(page_of):
    here = [result("a", "x", 5), result("b", "x", 9), result("b", "x", 1, options={"max_out": 9})]
    page = page_of(report(here, GPU_MACHINE), report([result("b", "x", 2)], {"cpu": "EPYC"}))
    assert leads(page) == [
        "The fastest correct method is a on x; b on x (max_out 9).",
        "The fastest correct method is b on x.",
    ]
    assert section(page, "trend") is None


def test_inputs_of_one_name_and_names_of_one_input_get_their_own_columns(page_of):
    copies = [result("a", "x", 1), result("a", "copy", 1, input_sha256=sha("x"))]
    page = page_of(copies, [result("a", "x", 2, input_sha256="f" * 64)])
    names = [f"x (input {sha('x')[:8]})", "copy", "x (input ffffffff)"]
    assert rows(page)[0][1:] == names


def test_bars_give_the_speed_up_and_the_memory(page_of):
    tuned = result("cpu-tuned", "x", 4, workspace_bytes=3 * 2**20)
    page = page_of([result("cpu-reference", "x", 100), tuned, result("slug", "x", 400)])
    assert speed_ups(page)[1:] == ["cpu-tuned", "25.0x", "cpu-reference", "1.00x", "slug", "0.25x"]
    assert labels(section(page, "memory"))[-3:-1] == ["cpu-tuned", "3.00 MiB"]
    assert "n = 30" in labels(section(page, "spread"))


def speed_ups(page):
    """The first chart's headings, names and figures."""
    chart = section(page, "speed-up").find(".//svg")
    return [one.text for one in chart.iter("text") if "faint" not in one.get("class", "")][1:]


def test_speed_ups_are_over_the_best_known_library_on_each_device(page_of):
    times = {"cpu-reference": 800, "cpu-tuned": 10, "sahi-cpu": 400, "torchvision-cpu": 100}
    times |= {"cuda-tuned": 5, "torchvision-cuda": 20}
    page = page_of([result(name, "x", time) for name, time in times.items()])
    assert speed_ups(page) == [
        "GPU methods over torchvision-cuda, 20.0 us",
        *["cuda-tuned", "4.00x", "torchvision-cuda", "1.00x"],
        "CPU methods over torchvision-cpu, 100 us",
        *["cpu-tuned", "10.0x", "torchvision-cpu", "1.00x"],
        *["sahi-cpu", "0.25x", "cpu-reference", "0.12x"],
    ]
    sentence = "Speed-ups are over torchvision-cpu (1 case) and torchvision-cuda (1 case)."
    assert sentence in text(section(page, "speed-up"))


DIFFERS = {"differs": {"added": 1, "lost": 0}}


@pytest.mark.parametrize(
    ("others", "baseline"),
    [
        ([result("python:mine:nms", "x", 900)], "cpu-reference, 100 us"),
        ([result("torchvision-cpu", "x", "skipped")], "cpu-reference, 100 us"),
        ([result("opencv-cpu", "x", 50)], "opencv-cpu, 50.0 us"),
        ([result("opencv-cpu", "x", 50, **DIFFERS)], "≠ opencv-cpu, 50.0 us"),
        (
            [result("torchvision-cpu", "x", 9, **DIFFERS), result("opencv-cpu", "x", 50)],
            "opencv-cpu, 50.0 us",
        ),
    ],
)
def test_the_baseline_falls_back_in_order(page_of, others, baseline):
    page = page_of([result("cpu-reference", "x", 100), result("cuda-tuned", "x", 5), *others])
    assert speed_ups(page)[0] == f"All methods over {baseline}"


def test_a_section_with_nothing_to_show_is_left_out(page_of):
    page = page_of([result("a", "x", 1, workspace_bytes=0)])
    names = ["correctness", "spread", "machines"]
    assert [one.get("id") for one in page.iter("section")] == names
    assert [link.get("href")[1:] for link in page.find(".//nav")] == names


def test_a_table_has_only_the_methods_that_took_its_rule(page_of):
    page = page_of(*many_methods())
    tables = [rows(table) for table in section(page, "correctness").iter("table")]
    assert max(len(table[0]) for table in tables) == 1 + 8
    names = [[row[0] for row in table[3:]] for table in tables]
    assert len(set(names[0]) - {"GPU", "CPU"}) == 25
    fast = ["GPU", "cuda-tuned", "ultralytics-cuda", "CPU", "cpu-reference", "cpu-tuned"]
    assert names.count([*fast, "ultralytics-cpu"]) == 2
    assert "fast+probiou+rotated, IoU 0.5" in map(text, page.iter("summary"))


def test_later_tables_are_folded_unless_they_hold_a_fault(page_of):
    page = page_of([result("a", "x", "wrong" if n == 5 else 1, rule=f"r{n}") for n in range(7)])
    tables = section(page, "correctness").iter("details")
    assert [n for n, table in enumerate(tables) if "open" in table.attrib] == [0, 1, 2, 3, 5]


def test_the_stored_reports_open_with_speed_ups_over_torchvision(page_of):
    headings = [one for one in speed_ups(page_of(*many_methods()[:3])) if " over " in one]
    assert [one.split(",")[0] for one in headings] == [
        "GPU methods over torchvision-cuda",
        "CPU methods over torchvision-cpu",
    ]


def legend(chart):
    """Each name with the marker before it."""
    return {
        name.text: key.get("d")
        for key, name in pairwise(chart)
        if name.tag == "text" and key.get("transform") and not text(key)
    }


def test_each_of_25_lines_has_its_whole_name_and_a_marker_unlike_its_neighbours(page_of):
    panels = list(section(page_of(*many_methods()), "growth").iter("svg"))
    names = [name for panel in panels for name in legend(panel)]
    assert len(names) == len(set(names)) == 25
    assert {*LIBRARIES, *FUNCTIONS} < set(names)
    for panel in panels:
        assert len(set(legend(panel).values())) == len(legend(panel))
    axes = [[one.attrib for one in panel if one.get("class") == "grid"] for panel in panels]
    assert axes == [axes[0]] * len(panels)


def test_rules_of_any_name_get_markers_of_their_own(page_of):
    rules = [f"rule+{number}" for number in range(12)]
    results = [
        result("a", "x", 1 + lost, rule=rule, against_greedy={"added": 0, "lost": lost})
        for lost, rule in enumerate(rules)
    ]
    legends = list(map(legend, section(page_of(results), "rules").iter("svg")))
    assert [name for one in legends for name in one] == rules
    assert [len(set(one.values())) for one in legends] == [6, 6]


def test_growth_is_log_log_with_the_floor_and_the_crossover(page_of):
    sweep = [
        result(name, f"pile:{size}", time, boxes=size)
        for size in [1000, 10, 100, 10000]
        for name, time in [("cpu-a", size / 10), ("cuda-b", 25)]
    ]
    growth = section(page_of(report(sweep, GPU_MACHINE)), "growth")
    assert text(growth.find(".//figcaption")) == "The GPU overtakes the CPU at about 250 boxes."
    assert "empty launch, 10.0 us" in labels(growth)
    line = [place for tip, place in markers(growth).items() if tip.startswith("cpu-a")]
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(line)]
    assert steps == [pytest.approx(steps[0], abs=0.2)] * 3
    assert steps[0][0] > 0 > steps[0][1]


def test_overlap_follows_the_share_kept_and_leaves_out_capped_runs(page_of):
    sweep = [result("a", "x", 9, iou=iou, kept=kept) for iou, kept in [(0.3, 10), (0.7, 500)]]
    capped = [made | {"options": {"max_out": 600}} for made in sweep]
    (chart,) = section(page_of(sweep + capped), "overlap").iter("figure")
    assert text(chart.find("figcaption")) == "From the left: IoU 0.7 and 0.3."


def run_of(day, commit, outcome):
    started = f"2026-01-0{day}T00:00:00Z"
    return report([result("a", "x", outcome)], {"commit": commit * 40}, started=started)


def test_the_trend_runs_by_date_and_the_table_shows_the_latest(page_of):
    page = page_of(
        run_of(3, "c", 12), run_of(1, "a", 10), run_of(4, "c", "skipped"), run_of(2, "b", 11)
    )
    assert rows(page)[-1][-1] == "✓ 12.0 us"
    trend = markers(section(page, "trend"))
    assert [tip.split(": ")[1] for tip in trend] == ["10.0 us", "11.0 us", "12.0 us"]
    assert {"aaaaaaa", "ccccccc", "+20%"} <= set(labels(section(page, "trend")))


def test_a_wrong_answer_stands_until_the_commit_changes(page_of):
    assert "wrong" in rows(page_of(run_of(1, "a", "wrong"), run_of(2, "a", 1)))[-1][-1]
    assert "✓" in rows(page_of(run_of(1, "a", "wrong"), run_of(2, "b", 1)))[-1][-1]


def test_a_skip_at_a_later_commit_is_shown(page_of):
    page = page_of(run_of(1, "a", 1), run_of(2, "b", "skipped"))
    assert text(page.find(".//p[@class='skipped']")) == "Skipped: a 1"


def test_the_first_sentence_of_a_sweep_gives_ranges_of_sizes(page_of):
    sweep = [
        result(name, f"pile:{size}", time, boxes=size, iou=iou)
        for size in [10, 10000, 100, 1000, 1, 100000]
        for iou in [0.3, 0.7]
        for name, time in [("cpu", size * iou), ("gpu", 50)]
    ]
    assert leads(page_of(sweep)) == [
        "The fastest correct method is cpu on pile from 1 to 10 boxes and pile:100 (IoU 0.3);"
        " gpu on pile:100 (IoU 0.7) and pile from 1,000 to 100,000 boxes."
    ]


def test_runs_that_do_not_belong_together_get_a_caution(page_of):
    other = [result("b", "x", 1, answer_sha256=sha("other"))]
    page = page_of(
        report([result("a", "x", 2)], {"build_type": "Release"}),
        report(other, {"commit": "b" * 40, "build_type": "Debug"}),
    )
    assert [text(caution) for caution in page.findall(".//p[@class='caution']")] == [
        "The runs disagree on the correct answer on x.",
        "The times shown are of several commits: aaaaaaaaaaaa and bbbbbbbbbbbb.",
        "The times shown are of several build types: Debug and Release.",
    ]


def test_the_command_can_be_pasted_into_a_shell(page_of):
    words = ["nms-bench", "--data", "my boxes.csv", "it's $(here)", "", "a\nb'\\"]
    command = text(page_of(report([], command=words)).find(".//code"))
    echoed = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {command}"], text=True)
    assert echoed.split("\0")[:-1] == words


def test_extreme_values_draw_finite_shapes(page_of, bench):
    sweep = [
        result(name, f"pile:{size}", [time], boxes=size, kept=min(size, 1), workspace_bytes=size)
        for size in [0, 1, 2**62]
        for name, time in [("cpu-a", 0), ("cuda-b", 1e12)]
    ]
    runs = [report(sweep, GPU_MACHINE | {"empty_launch_us": 0}, started=day) for day in "12"]
    shapes = [path.get("d") + path.get("transform", "") for path in page_of(*runs).iter("path")]
    assert len(shapes) > 100
    assert not [shape for shape in shapes if "nan" in shape or "inf" in shape]


def test_names_stay_text_in_every_format(bench):
    results = [result(name, dataset, 5) for dataset in HOSTILE for name in HOSTILE[:2]]
    results.append(result(HOSTILE[2], HOSTILE[0], "failed", reason=HOSTILE[1]))
    (name,) = save(bench.folder, report(results, {"cpu": HOSTILE[0]}, command=HOSTILE))
    bench.run("report", name, "--html", "page.html", "--markdown", "my (1st) page.md")
    html = from_html((bench.folder / "page.html").read_text())
    markdown = from_markdown((bench.folder / "my (1st) page.md").read_text())
    for page in [html, markdown]:
        table = rows(page.find(".//table"))
        assert table[0][1:] == HOSTILE
        assert [row[0] for row in table[3:]] == HOSTILE[:3]
        assert text(page.find(".//li")).endswith(HOSTILE[1])
        assert shlex.split(text(page.find(".//pre"))) == HOSTILE
        assert page.find(".//script") is None
        assert all(link.get("href").startswith("#") for link in page.iter("a"))
    assert html.find(".//img") is None

    images = [bench.folder / unquote(image.get("src")) for image in markdown.iter("img")]
    assert sorted(images) == sorted((bench.folder / "my (1st) page-charts").iterdir())
    titles = [ElementTree.parse(image).getroot().get("aria-label") for image in images]
    assert titles == [chart.get("aria-label") for chart in html.iter("svg")]
    assert f"Spread: {HOSTILE[0]}" in titles


def test_the_readmes_chart_is_that_of_the_stored_sweep(bench):
    bench.run("report", ROOT / "reports/baselines/h100-growth.json", "--markdown", "page.md")
    chart = (bench.folder / "page-charts/growth-1-1.svg").read_text()
    assert chart == (ROOT / "docs/growth.svg").read_text()

"""The page's chart of AP against the setting."""

from made_reports import HOSTILE, result, sha
from markup import text


def scored(ap, rule="greedy", iou=0.5, truth="truth", dataset="x", **options):
    quality = {"ap": ap, "ap50": 0.6, "ap75": 0.4, "recall": 0.5, "truth_sha256": sha(truth)}
    return result("cpu-tuned", dataset, 10, rule=rule, iou=iou, options=options, quality=quality)


def charts(page):
    return page.findall(".//section[@id='setting']//figure")


def tips(chart):
    return sorted(text(tip) for tip in chart.iter("title") if ": AP " in text(tip))


def test_one_chart_has_every_setting_and_a_ring_on_the_best(page_of):
    greedy = [scored(0.3, iou=0.3), scored(0.35)]
    matrix = [scored(ap, "matrix", sigma=sigma) for sigma, ap in [(1, 0.2), (2, 0.4), (4, 0.1)]]
    repeat = scored(0.4, "matrix", iou=0.3, sigma=2)
    (chart,) = charts(page_of(greedy, [*matrix, repeat, scored(0.25, "fast")]))
    assert tips(chart) == [
        "Best: matrix (sigma 2): AP 0.4000",
        "fast: AP 0.2500",
        "greedy (IoU 0.3): AP 0.3000",
        "greedy (IoU 0.5): AP 0.3500",
        "matrix (sigma 1): AP 0.2000",
        "matrix (sigma 2): AP 0.4000",
        "matrix (sigma 4): AP 0.1000",
    ]
    assert {"IoU", "sigma", "fixed"} <= {text(label) for label in chart.iter("text")}
    assert text(chart.find("figcaption")) == "Best: matrix (sigma 2), with AP 0.4000."


def test_other_data_annotations_or_caps_get_their_own_chart(page_of):
    others = [{}, {"dataset": "y"}, {"max_out": 5}]
    results = [scored(iou, iou=iou, **other) for other in others for iou in [0.3, 0.5]]
    results += [scored(iou, iou=iou, truth="other") for iou in [0.6, 0.7]]
    assert [len(tips(chart)) for chart in charts(page_of(results))] == [3] * 4


def test_one_setting_for_each_rule_needs_no_chart(page_of):
    assert charts(page_of([scored(0.3), scored(0.4, "fast")])) == []


def test_many_lines_and_unknown_rules_are_drawn(page_of):
    rules = [*HOSTILE, *"abcdef"]
    (chart,) = charts(page_of([scored(iou, rule, iou) for rule in rules for iou in [0.3, 0.5]]))
    assert f"{HOSTILE[0]} (IoU 0.3): AP 0.3000" in tips(chart)
    assert "2 more, in pale grey" in text(chart)

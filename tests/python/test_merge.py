"""merge() and return_owners, against plain NumPy versions."""

import inspect

import numpy as np
import pytest
from support import intersections, owners_by, ratios, scene

from nms_bench import Merged, batched_nms, detect, merge, nms, padded_nms, soft_nms

RULES = ["greedy-nmm", "nmm", "wbf", "nmw"]


@pytest.mark.parametrize("rule", ["greedy", "fast"])
@pytest.mark.parametrize("measure", ["iou", "ios"])
@pytest.mark.parametrize("count", [0, 1, 60, 900])
def test_each_row_has_its_owner(arrays, rule, measure, count):
    boxes, scores, classes = scene(count)
    overlaps = ratios(intersections(boxes), measure)
    options = {"rule": rule, "measure": measure, "return_owners": True}
    given = arrays(boxes), arrays(scores)
    for ids, (kept, owners) in [
        (None, nms(*given, 0.4, **options)),
        (classes, batched_nms(*given, arrays(classes), 0.4, **options)),
    ]:
        expected = owners_by(overlaps, scores, 0.4, ids, chains=rule == "fast")
        assert (kept.tolist(), owners.tolist()) == expected
        assert (type(owners), owners.dtype) == (type(kept), kept.dtype)


def test_a_row_outside_the_answer_has_no_owner(arrays):
    boxes = arrays([[0, 0, 4, 4], [0, 0, 4, 3], [9, 9, 12, 12], [9, 9, 12, 12]] * 2, "float32")
    scores = arrays([9, 8, 7, 6, np.nan, 0, 0, 0], "float32")
    limits = {"score_min": 1, "max_out": 1}
    expected = [0, 0, *[-1] * 6]
    assert nms(boxes, scores, 0.5, return_owners=True, **limits)[1].tolist() == expected
    for rule in RULES:
        assert merge(boxes, scores, rule=rule, **limits).owners.tolist() == expected


@pytest.mark.parametrize("rule", ["greedy-nmm", "nmm"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("count", [0, 1, 900])
def test_a_cluster_has_the_box_around_it_and_its_best_score(arrays, rule, dtype, count):
    boxes, scores, classes = scene(count)
    given = arrays(boxes, dtype)
    merged = merge(given, arrays(scores), 0.4, idxs=arrays(classes), rule=rule)
    rows, owners = owners_by(ratios(intersections(boxes)), scores, 0.4, classes, rule == "nmm")
    assert (merged.rows.tolist(), merged.owners.tolist()) == (rows, owners)
    members = [boxes[np.equal(owners, row)] for row in rows]
    assert merged.boxes.tolist() == [[*it[:, :2].min(0), *it[:, 2:].max(0)] for it in members]
    assert merged.scores.tolist() == scores[rows].tolist()
    assert isinstance(merged, Merged)
    assert {type(it) for it in merged} == {type(given)}
    assert merged.boxes.dtype == merged.scores.dtype == given.dtype
    assert tuple(merged.boxes.shape) == (len(rows), 4)


@pytest.mark.parametrize("weights", [[3, 1], (0.3, 0.1), np.float32([3, 1]), "3,1"])
def test_fusion_weighs_each_model(arrays, weights):
    table = arrays(
        [[0, 0, 10, 10, 0.5, 0], [2, 0, 12, 10, 0.5, 1], [50, 0, 60, 9, 1, 1]], "float16"
    )
    merged = merge(table[:, :4], table[:, 4], models=table[:, 5], weights=weights, rule="wbf")
    np.testing.assert_allclose(arrays.host(merged.boxes), [[0.5, 0, 10.5, 10], [50, 0, 60, 9]])
    np.testing.assert_allclose(arrays.host(merged.scores), [0.5, 0.25], rtol=1e-6)
    assert (merged.rows.tolist(), merged.owners.tolist()) == ([0, 2], [0, 0, 2])


@pytest.mark.parametrize("rule", RULES)
def test_the_tuned_method_gives_the_references_bits(arrays, rule):
    boxes, scores, classes = scene(3000)
    ids = {"idxs": classes, "models": np.arange(3000) % 3, "images": np.arange(3000) % 2}
    expected = merge(boxes, scores, rule=rule, algorithm="cpu-reference", **ids)
    ids = {name: arrays(it) for name, it in ids.items()}
    merged = merge(arrays(boxes), arrays(scores), rule=rule, **ids)
    assert [it.tolist() for it in merged] == [it.tolist() for it in expected]


@pytest.mark.parametrize("function", [nms, padded_nms, soft_nms])
@pytest.mark.parametrize("rule", RULES)
def test_only_merge_takes_a_rule_that_merges(function, rule):
    with pytest.raises(ValueError, match=rf"the rule {rule} .* nms_bench\.merge\(\)"):
        function(*scene(3)[:2], 0.5, rule=rule)


def test_sahis_profile_alone_is_its_nms():
    boxes, scores = np.float32([[0, 0, 4, 4], [0, 0, 4, 2]]), np.float32([2, 1])
    assert nms(boxes, scores, 0.5, like="sahi").tolist() == [0]
    assert nms(boxes, scores, 0.6, like="sahi").tolist() == [0, 1]
    assert merge(boxes, scores, 0.6, like="sahi").rows.tolist() == [0]  # By the smaller box.


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"rule": "greedy"}, ValueError, "rule must be 'greedy-nmm', 'nmm', 'wbf' or 'nmw'"),
        ({"rule": None, "weights": [1, 1]}, ValueError, "weight has no meaning"),
        ({"iou_threshold": 55}, ValueError, r"must lie in \[0, 1\]"),
        ({"boxes": np.zeros((3, 8))}, ValueError, "only axis-aligned boxes can be merged"),
        ({"models": np.int32([0, 1])}, ValueError, "models must have the shape"),
        ({"models": np.float32([0, 0.5, 1])}, ValueError, "models must hold whole numbers"),
        ({"models": np.int32([0, 1, 64])}, ValueError, "numbered from 0 to 63"),
        ({"weights": [1, 1]}, ValueError, "row 2 has the model 2"),
        ({"weights": [1, 1], "models": None}, ValueError, "do not say which model"),
        ({"weights": [1, -1, 1]}, ValueError, "weights must lie in"),
        ({"weights": [1, np.nan, 1]}, ValueError, "weights must lie in"),
        ({"weights": []}, ValueError, "a number for each model"),
        ({"weights": 2}, TypeError, "weights must be a sequence of numbers, not int"),
        ({"weights": {0: 2, 1: 1, 2: 1}}, TypeError, "sequence of numbers, not dict"),
        ({"weights": [1, "2", 1]}, TypeError, "each weight must be a number"),
        ({"scores": np.float32([1, -1, 1])}, ValueError, "negative score"),
        ({"score_mode": "mean"}, ValueError, "score_mode must be 'avg'"),
    ],
)
def test_a_bad_merge_is_refused(arrays, change, error, message):
    boxes, scores, _ = scene(3)
    call = {"boxes": boxes, "scores": scores, "models": np.arange(3), "rule": "wbf"} | change
    with pytest.raises(error, match=message):
        merge(**{key: arrays(it) if isinstance(it, np.ndarray) else it for key, it in call.items()})


def test_other_calls_refuse_what_they_cannot_give():
    boxes, scores, _ = scene(3)
    with pytest.raises(ValueError, match="owner has no meaning"):
        nms(boxes, scores, 0.5, rule="matrix", return_owners=True)
    with pytest.raises(TypeError, match="unexpected keyword 'return_owners'"):
        padded_nms(boxes, scores, 0.5, return_owners=True)
    with pytest.raises(ValueError, match="merg"):
        detect(np.zeros((1, 6, 20), "f4"), rule="wbf")


def test_help_shows_the_default_rule():
    assert inspect.signature(merge).parameters["rule"].default == "greedy-nmm"


@pytest.mark.filterwarnings("ignore:Dynamo does not know")
def test_a_compiler_runs_these_calls_and_an_exporter_refuses_them(tensors):
    torch = tensors.module
    given = tuple(map(tensors, scene(50)[:2]))
    for name, function in [
        ("merge", lambda b, s: merge(b * 2, s).boxes + 1),
        ("return_owners", lambda b, s: nms(b * 2, s, 0.5, return_owners=True)[1] + 1),
    ]:
        assert torch.compile(function, backend="aot_eager")(*given).equal(function(*given))
        model = type("Model", (torch.nn.Module,), {"forward": staticmethod(function)})()
        with pytest.raises(RuntimeError, match=f"PyTorch can trace only .* not {name}"):
            torch.export.export(model, given, strict=False)

"""The rules beside greedy, against outside implementations."""

import json

import numpy as np
import pytest
from support import ROOT, greedy, scene

import nms_bench
from nms_bench import batched_nms, nms, padded_nms, soft_nms


def ranked_overlaps(boxes, scores, classes):
    """The order, and each rank's IoU with every higher one, in float64."""
    order = np.argsort(-scores, kind="stable")
    boxes, classes = boxes[order].astype("f8"), classes[order]
    sides = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(
        boxes[:, None, :2], boxes[:, :2]
    )
    shared, areas = sides.clip(0).prod(axis=2), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    return order, np.triu(
        shared / (areas[:, None] + areas - shared) * (classes[:, None] == classes), 1
    )


def test_fast_nms_is_its_matrix_form(arrays):
    columns = scene(600)
    order, overlaps = ranked_overlaps(*columns)
    expected = order[overlaps.max(axis=0) <= 0.4].tolist()
    assert batched_nms(*map(arrays, columns), 0.4, rule="fast").tolist() == expected
    kept, _ = padded_nms(
        *map(arrays, columns[:2]), 0.4, idxs=arrays(columns[2]), rule="fast", max_out=9
    )
    assert kept.tolist() == expected[:9]


@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
def test_matrix_nms_is_its_matrix_form(arrays, kernel):
    boxes, scores, classes = columns = scene(600)
    order, overlaps = ranked_overlaps(*columns)
    weight = (lambda it: 1 - it) if kernel == "linear" else lambda it: np.exp(-2 * it**2)
    expected = np.empty(600)
    expected[order] = scores[order] * (
        weight(overlaps) / weight(overlaps.max(axis=0))[:, None]
    ).min(axis=0)
    given = {"idxs": arrays(classes), "rule": "matrix", "kernel": kernel, "score_floor": 0.0777}
    kept, new_scores = map(arrays.host, soft_nms(arrays(boxes), arrays(scores), **given))
    assert sorted(kept) == np.flatnonzero(expected > 0.0777).tolist()
    np.testing.assert_allclose(new_scores, expected[kept], rtol=1e-5)
    assert (np.diff(new_scores) <= 0).all()


def test_diou_is_greedy_on_its_formula(arrays):
    boxes, scores, classes = columns = scene(600)
    order, overlaps = ranked_overlaps(*columns)
    ranked = boxes[order].astype("f8")
    centres = (ranked[:, :2] + ranked[:, 2:]) / 2
    around = np.maximum(ranked[:, None, 2:], ranked[:, 2:]) - np.minimum(
        ranked[:, None, :2], ranked[:, :2]
    )
    share = ((centres[:, None] - centres) ** 2).sum(axis=2) / (around**2).sum(axis=2)
    kept = []
    for rank in range(600):
        if not (overlaps[kept, rank] - share[kept, rank] ** 0.6 > 0.3).any():
            kept.append(rank)
    answer = batched_nms(*map(arrays, columns), 0.3, rule="diou", beta=0.6).tolist()
    assert answer == order[kept].tolist() != greedy(boxes, scores, 0.3, classes)


@pytest.mark.parametrize("rule", ["soft-linear", "soft-gaussian"])
def test_soft_nms_is_opencvs(arrays, rule):
    cv2 = pytest.importorskip("cv2")
    boxes = scene(800)[0].round()  # OpenCV takes only whole numbers.
    scores = np.random.default_rng(1).random(800, "f4")
    rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).astype(int).tolist()
    method = {"soft-linear": 1, "soft-gaussian": 2}[rule]
    their_scores, theirs = cv2.dnn.softNMSBoxes(rectangles, scores, 0.001, 0.3333, 0, 0.5, method)
    kept, new_scores = soft_nms(arrays(boxes), arrays(scores), 0.3333, rule=rule)
    assert kept.tolist() == np.ravel(theirs).tolist()
    np.testing.assert_allclose(arrays.host(new_scores), np.ravel(their_scores), rtol=2e-5)


@pytest.mark.parametrize(
    "case", json.loads((ROOT / "tests/data/rotated.json").read_text()), ids=lambda it: it["name"]
)
def test_the_rotated_cases(arrays, case):
    boxes, scores = np.float32(case["boxes"]), arrays(case["scores"], "float32")
    assert nms(arrays(boxes), scores, case["iou"], rule="rotated").tolist() == case["keep"]
    for factor, options in [
        (1, {}),
        (1, {"degrees": True}),
        (np.pi / 180, {"radians": True}),
        (-1, {"counter_clockwise": True}),
    ]:
        given = arrays(boxes * [1, 1, 1, 1, factor], "float32")
        for step, count in [(-6e-4, 1), (6e-4, 2)]:
            if 0 <= (iou := case["pair_iou"] + step) <= 1:
                assert len(nms(given, scores, iou, rule="rotated", **options)) == count


def awkward_pairs(count):
    """Near-parallel, touching, thin and contained pairs, far from the origin."""
    random = np.random.default_rng(0)
    first = random.uniform([0, 0, 20, 10, -180], [4000, 4000, 600, 100, 180], (4, count, 5))
    first[2, :, 3] = 10 ** random.uniform(-3, 0, count)
    first[:, ::4, 4] = random.integers(-4, 5, first[:, ::4, 4].shape) * 45
    second = first.copy()
    tiny = 10 ** random.uniform(-9, -1, (4, count)) * random.integers(-1, 2, (4, count))
    second[..., 4] += tiny
    along, across = np.zeros((2, 4, count))
    along[0] = first[0, :, 2] * random.choice([0, 1e-6, 0.3], count)
    across[1] = first[1, :, 3] * (1 - np.abs(tiny[0]))
    along[2], across[2] = (first[2, :, 2:4] * random.uniform(0, 0.6, (count, 2))).T
    second[3, :, 2:4] *= random.choice([1, 0.999, 0.5, 0.1], (count, 2))
    across[3] = (first[3, :, 3] - second[3, :, 3]) / 2 * random.integers(0, 2, count)
    turn = np.radians(first[..., 4])
    second[..., 0] += along * np.cos(turn) - across * np.sin(turn)
    second[..., 1] += along * np.sin(turn) + across * np.cos(turn)
    second[:, ::3] = second[:, ::3][..., [0, 1, 3, 2, 4]] + [0, 0, 0, 0, 90]
    return np.stack([first, second], axis=2).reshape(-1, 2, 5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rotated_iou_is_that_of_a_polygon_library(arrays, dtype):
    shapely = pytest.importorskip("shapely")
    pairs = awkward_pairs(500).astype(dtype)

    def polygon(box, origin):
        x, y, width, height, angle = box.astype("f8")
        turn = np.exp(1j * np.radians(angle))
        corners = (
            turn * (np.array([1, 1, -1, -1]) * width + np.array([1j, -1j, -1j, 1j]) * height) / 2
        )
        corners += complex(x - float(origin[0]), y - float(origin[1]))
        return shapely.Polygon(np.column_stack([corners.real, corners.imag]))

    def iou_of(pair):
        one, other = (polygon(box, pair[0]) for box in pair)
        # A fixed grid makes the library itself robust where sides coincide.
        shared = shapely.intersection(one, other, grid_size=2.0**-40).area
        return shared / (one.area + other.area - shared)

    expected = np.array([iou_of(pair) for pair in pairs])
    slack = 1e-7 if dtype == "float32" else 1e-8
    given, scores = arrays(pairs, dtype), arrays([2, 1], dtype)
    for number in range(0, len(pairs), 1 if arrays.name == "numpy" else 13):
        for iou, count in [(expected[number] - slack, 1), (expected[number] + slack, 2)]:
            if 0 <= iou <= 1:
                assert len(nms(given[number], scores, iou, rule="rotated")) == count, pairs[number]


def test_rotated_sets_are_saved_loaded_and_timed(tmp_path):
    aerial = nms_bench.load("aerial:300", rotated=True)
    nms_bench.save(tmp_path / "set.csv", *aerial)
    assert np.array_equal(nms_bench.load(tmp_path / "set.csv", rotated=True).boxes, aerial.boxes)
    functions = {"ours": lambda boxes, scores, iou: nms(boxes, scores, iou, rule="rotated")}
    ours, built_in = nms_bench.benchmark(
        functions, tmp_path / "set.csv", rule="rotated", algorithms="cpu-reference", samples=1
    ).results
    assert (ours["rule"], ours["answer_sha256"]) == ("rotated", built_in["answer_sha256"])
    assert "differs" not in ours
    assert ours["against_greedy"] == built_in["against_greedy"] != {"added": 0, "lost": 0}


def test_a_function_that_returns_scores_is_timed():
    functions = {"ours": lambda boxes, scores, iou: soft_nms(boxes, scores)}
    (ours,) = nms_bench.benchmark(functions, "rpn:200", rule="soft-gaussian", samples=1).results
    boxes, scores = nms_bench.load("rpn:200")[:2]
    soft, greedy = set(soft_nms(boxes, scores)[0]), set(nms(boxes, scores, 0.5))
    assert ours["against_greedy"] == {"added": len(soft - greedy), "lost": len(greedy - soft)}
    assert "differs" not in ours


def test_negative_scores_are_refused_where_scores_decay(arrays):
    given = arrays([[0, 0, 9, 9], [50, 0, 59, 9]], "float32"), arrays([2, -1.5], "float32")
    with pytest.raises(ValueError, match="row 1 has the negative score"):
        soft_nms(*given)
    assert soft_nms(*given, score_min=0)[0].tolist() == [0]
    if arrays.is_on_gpu:  # It cannot look without waiting.
        assert padded_nms(*given, 0.5, rule="matrix")[0].tolist() == [0, -1]
    else:
        with pytest.raises(ValueError, match="negative"):
            padded_nms(*given, 0.5, rule="matrix")


def test_sigma_has_the_meaning_of_the_library(arrays):
    given = arrays([[0, 0, 10, 10], [1, 0, 11, 10]], "float32"), arrays([0.9, 0.8], "float32")
    _, scores = soft_nms(*given, like="tensorflow", sigma=0.5)
    assert scores.tolist() == pytest.approx([0.9, 0.40960374])  # From TensorFlow 2.22.


def test_soft_nms_compiles(tensors):
    given = [tensors(it) for it in scene(90)[:2]]
    compiled = tensors.module.compile(soft_nms, fullgraph=True, backend="aot_eager")
    for traced, eager in zip(compiled(*given, sigma=0.3), soft_nms(*given, sigma=0.3), strict=True):
        assert traced.tolist() == eager.tolist()


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (nms, {"rule": "soft"}, "choose from greedy, soft-linear"),
        (nms, {"sigma": 1}, "sigma has no meaning under the greedy rule"),
        (nms, {"rule": "rotated"}, r"boxes must have the shape \[N, 5\]"),
        (nms, {"rule": "fast", "algorithm": "cpu-cluster"}, "follows only the greedy rule"),
        (nms, {"measure": "ios", "like": "ultralytics"}, r"or fast\+probiou\+rotated"),
        (nms, {"rule": "rotated", "radians": True, "degrees": True}, "both radians and degrees"),
        (soft_nms, {"like": "onnx"}, "onnx has no soft-gaussian rule"),
        (soft_nms, {"rule": "fast"}, "rule must be 'soft-linear'"),
        (soft_nms, {"rule": "matrix", "kernel": "cubic"}, "kernel must be"),
    ],
)
def test_a_call_without_meaning_is_refused(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(*scene(3)[:2], 0.5, **options)

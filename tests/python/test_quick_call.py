"""The quick call on NumPy arrays, against the general call, which a subclass of ndarray takes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import greedy, scene

from nms_bench import _core, batched_nms, merge, nms, soft_nms


class Subclass(np.ndarray):
    pass


def outcome(function, *arguments, **options):
    try:
        result = function(*arguments, **options)
    except (TypeError, ValueError) as error:
        return type(error), str(error)
    parts = result if isinstance(result, tuple) else (result,)
    return [(type(it), it.dtype.char, it.shape, it.flags.writeable, it.tobytes()) for it in parts]


def expect_same_on_both_routes(boxes, scores, classes, iou, **options):
    general = boxes.view(Subclass)
    for call in [
        lambda given: nms(given, scores, iou, **options),
        lambda given: batched_nms(given, scores, classes, iou, **options),
        lambda given: soft_nms(given, scores, iou, **options),
        lambda given: soft_nms(given, scores, iou, idxs=classes, **options),
    ]:
        # The second call finds the keywords remembered.
        assert outcome(call, boxes) == outcome(call, boxes) == outcome(call, general)


QUICK = [
    {},
    {"max_out": 3},
    {"max_out": 0},
    {"max_out": None, "images": None, "algorithm": None},
    {"score_min": 0.4, "top_k": 20, "max_per_class": 2},
    {"agnostic": True, "threads": 2},
    {"ties": "higher", "plus_one": True},
    {"like": "opencv"},
    {"measure": "ios"},
    {"rule": "fast"},
    {"rule": "soft-linear", "score_floor": 0.1},
    {"rule": "matrix", "max_out": 4},
    {"rotated": True, "radians": True},
    {"rule": "soft-gaussian+rotated", "sigma": 0.3},
]
GENERAL = [
    {"like": "torchvision"},
    {"like": "opencv", "rule": "soft-linear"},
    {"like": "mmcv", "rule": "soft-linear"},
    {"algorithm": "cpu-reference"},
    {"algorithm": "none"},
    {"rule": "wbf"},
    {"shape": "segment"},
    {"max_out": np.int64(3)},
    {"max_out": -1},
    {"threads": 0},
    {"sigma": "wide"},
    {"maxout": 3},
]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("count", [0, 5, 50, 400])
def test_both_routes_give_one_answer_or_one_message(dtype, count):
    boxes, scores, classes = scene(count)
    table = np.column_stack([boxes, scores, scores]).astype(dtype)
    for options in QUICK + GENERAL:
        for given in (table[:, :4], table[:, :4].copy(), table[:, :5], table[:, :5].copy()):
            expect_same_on_both_routes(given, table[:, 5], classes, 0.3, **options)


@pytest.mark.parametrize("options", QUICK)
def test_the_usual_keywords_take_the_quick_call(options):
    boxes, scores, classes = scene(20)
    if "rotated" in str(options):
        boxes = np.column_stack([boxes, scores])
    assert _core.quick_kept_rows(boxes, scores, classes, 0.5, options) is not None


@pytest.mark.parametrize("options", [{}, {"score_min": 0.0}, {"agnostic": True}])
def test_both_routes_judge_the_arrays_alike(options):
    boxes, scores, classes = scene(30)
    for given in [
        (boxes, scores - 0.5, classes),
        (boxes, scores[1:], classes),
        (boxes, scores.astype("f8"), classes),
        (boxes.astype("i4"), scores.astype("i4"), classes),
        (boxes, scores, classes + 2**32),
        (boxes, scores, classes / 2),
        (boxes, scores, classes[:, None]),
        (boxes[::-1], scores[::-1], classes.astype("i4")[::-1]),
    ]:
        for iou in (0.5, 1.5, -0.5, np.nan, 1, np.float64(0.2)):
            expect_same_on_both_routes(*given, iou, **options)


def test_equal_values_of_different_types_are_told_apart():
    given = scene(30)
    for name in ("max_out", "threads", "score_min", "agnostic"):
        for value in (1, 1.0, True, "1", 0, 0.0, False, None):
            expect_same_on_both_routes(*given, 0.5, **{name: value})
    with pytest.raises(TypeError, match="max_out must be an integer, not float"):
        nms(*given[:2], 0.5, max_out=1.0)


def test_a_value_that_changes_between_calls_is_read_again():
    boxes, scores, classes = scene(30)
    cap, flag, weights = np.array(2), [], [1.0, 1.0]

    def answers():
        return (
            nms(boxes, scores, 0.5, max_out=cap).tolist(),
            batched_nms(boxes, scores, classes, 0.1, agnostic=flag).tolist(),
            merge(boxes, scores, rule="wbf", models=classes % 2, weights=weights).scores.tolist(),
        )

    before = answers()
    cap += 1
    flag.append(1)
    weights[0] = 5.0
    assert all(old != new for old, new in zip(before, answers(), strict=True))


def test_threads_may_use_more_sets_of_keywords_than_are_remembered():
    boxes, scores, _ = scene(600)
    expected = greedy(boxes, scores, 0.4)
    caps = list(range(30)) * 20
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda cap: nms(boxes, scores, 0.4, max_out=cap).tolist(), caps)
    assert list(answers) == [expected[:cap] for cap in caps]

"""One table gives the command line, Python and PyTorch their parameters."""

import inspect
import pydoc

import numpy as np
import pytest

import nms_bench
from nms_bench import batched_nms, nms, padded_nms, soft_nms
from nms_bench._keywords import KEYWORDS, TYPES

# An IoU of exactly 1/2 between tied rows of two classes.
BOXES = np.float32([[0, 0, 4, 4], [0, 0, 4, 2]])
SCORES, CLASSES = np.float32([1, 1]), np.int64([0, 1])


@pytest.mark.parametrize("function", [nms, batched_nms, padded_nms, soft_nms])
def test_help_shows_each_keyword(function):
    parameters = inspect.signature(function).parameters
    assert set(nms_bench.Options.__annotations__) <= set(parameters)
    assert "options" not in parameters
    text = pydoc.render_doc(function, renderer=pydoc.plaintext)
    assert "class_offset: float | None = None" in text
    assert "plus_one: Add 1 to each side" in text
    defaults = {it.name: parameters[it.name].default for it in KEYWORDS}
    given = (BOXES, SCORES, CLASSES, 0.4) if function is batched_nms else (BOXES, SCORES, 0.4)
    assert repr(function(*given, **defaults)) == repr(function(*given))


def test_type_checkers_see_the_same_keywords():
    assert nms_bench.Options.__annotations__ == {
        it.name: TYPES[it.type].annotation for it in KEYWORDS
    }


CASES = [
    ({}, [0, 1]),
    ({"iou_compare": "ge"}, [0]),
    ({"plus_one": True}, [0]),
    ({"ties": "higher"}, [1, 0]),
    ({"measure": "IoS"}, [0]),
    ({"rule": "fast+ios"}, [0]),
    ({"score_min": 1.0}, []),
    ({"score_min": 1.0, "score_compare": "ge"}, [0, 1]),
    ({"like": "faster-rcnn"}, [1]),
    ({"plus_one": False, "like": "faster-rcnn"}, [1, 0]),
]


@pytest.mark.parametrize(("options", "kept"), CASES)
def test_each_part_of_a_convention_is_a_keyword(arrays, options, kept):
    assert nms(arrays(BOXES), arrays(SCORES), 0.5, **options).tolist() == kept


def test_the_class_shift_is_a_keyword(arrays):
    given = *map(arrays, (BOXES, SCORES, CLASSES)), 0.3
    assert batched_nms(*given, class_offset=0).tolist() == [0]
    assert batched_nms(*given, class_shift=True).tolist() == [0, 1]
    for options, message in [
        ({"class_shift": False, "class_offset": 9}, "excludes"),
        ({"class_shift": True, "max_per_class": 9}, "cannot apply"),
        ({"ties": "any"}, "ties must be 'lower' or 'higher'"),
    ]:
        with pytest.raises(ValueError, match=message):
            batched_nms(*given, **options)


def test_the_operators_take_the_same_keywords(tensors):
    def each(boxes, scores):
        return [nms(boxes, scores, 0.5, **options) for options, _ in CASES]

    compiled = tensors.module.compile(each, fullgraph=True, backend="aot_eager")
    answers = compiled(tensors(BOXES), tensors(SCORES))
    assert [it.tolist() for it in answers] == [kept for _, kept in CASES]


def test_check_holds_a_function_to_a_convention():
    def inclusive(boxes, scores, iou, *, overlap="divide"):
        return nms(boxes, scores, iou, plus_one=True, overlap=overlap)

    quick = {"random_cases": 2, "max_boxes": 100, "shrink_seconds": 1}
    nms_bench.check(inclusive, plus_one=True, **quick)
    with pytest.raises(nms_bench.ConformanceError):
        nms_bench.check(inclusive, **quick)

"""The conformance suite, on a Python function."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from nms_bench import _core
from nms_bench._box_set import BoxSet, Data, is_float64, require_range, valid_sets
from nms_bench._implementation import Function, Implementation, are_changed, describe, read_answer
from nms_bench._keywords import RULE_KEYWORDS, show_keywords
from nms_bench._kinds import NUMPY

GREEDY_KEYWORDS = [it for it in RULE_KEYWORDS if not it.is_variant]


@dataclass(frozen=True, repr=False)
class Finding:
    name: str
    detail: str
    iou_threshold: float
    example: BoxSet  # Shrunk to as few boxes as still show it.

    def __repr__(self) -> str:
        return f"<Finding {self.name}: {self.detail}>"


@dataclass(frozen=True)
class Conformance:
    summary: str
    findings: list[Finding]  # After a pass, only those that `lenient` allowed.

    def __str__(self) -> str:
        return self.summary


class ConformanceError(AssertionError):
    """Its message is the summary."""

    def __init__(self, result: Conformance) -> None:
        super().__init__(result)
        self.findings = result.findings


def _answer(implementation: Implementation, boxes: BoxSet, iou: float) -> list[int] | str:
    """The kept rows, or why there are none."""
    columns = implementation.columns(boxes)
    given = implementation.resident(columns)
    try:
        kept, scores = read_answer(implementation.function(*given, iou))
        if are_changed(columns, given):
            return "changes its input"
    except Exception as error:
        return f"failed: {describe(error)}"
    own = boxes.scores
    is_in_range = ((kept >= 0) & (kept < len(own))).all()  # Otherwise the rows show the fault.
    if scores is not None and is_in_range and (scores.astype(own.dtype) != own[kept]).any():
        return "returns other scores than those of its rows"
    rows: list[int] = kept.tolist()
    return rows


def _cases_of(sets: dict[str, BoxSet], with_classes: bool) -> dict[str, tuple[Any, ...]]:
    """A function takes one image at a time, so each image is a case."""
    cases = {}
    for name, boxes in sets.items():
        images = boxes.split(classes=False)
        for rows in images:
            part = boxes.take(rows)
            label = (
                name
                if part.images is None or len(images) == 1
                else f"{name}, image {part.images[0]}"
            )
            cases[label] = (part.boxes, part.scores, part.classes if with_classes else None, None)
    return cases


def _require_no_classes(sets: dict[str, BoxSet]) -> None:
    for name, boxes in sets.items():
        if len(boxes.split(images=False)) > 1:
            raise ValueError(
                f"{name} has classes, which the function does not take;"
                " give classes=False to test it on those boxes as one group"
            )


def _as_keyword(flag: re.Match[str]) -> str:
    """The summary's advice, in check()'s terms."""
    name, value = flag[1].replace("-", "_"), flag[2]
    if name == "like":
        return f"like={value!r}"
    return f"{'iou_threshold' if name == 'iou' else name}={value}"


def check(
    function: Function,
    *,
    arrays: str | None = None,
    classes: bool | None = None,
    lenient: bool = False,
    dtype: DTypeLike = np.float32,
    iou_threshold: float | None = None,
    data: Data = (),
    seed: int = 0,
    random_cases: int = 30,
    max_boxes: int = 6000,
    repeats: int = 4,
    shrink_seconds: float = 20,
    **rule: Any,
) -> Conformance:
    """Runs the conformance suite on a function like nms() or batched_nms().

    Raises ConformanceError, an AssertionError, which names each fault and shows it on a few boxes.

    `arrays` is "numpy", "torch", "torch-cuda", "cupy" or "jax"; by default, the first that the
    function takes. `classes` says that it is like batched_nms, if its signature does not. It is
    held to the contract, or to the rule that the keywords below give.
    `lenient` passes answers that differ only in tie order or rounding.
    """
    __tracebackhide__ = True
    if unknown := rule.keys() - {it.name for it in GREEDY_KEYWORDS}:
        raise TypeError(f"check() got an unexpected keyword argument '{min(unknown)}'")
    require_range("seed", seed, 0, 2**64 - 1)
    require_range("random_cases", random_cases, 0, 100_000)
    require_range("max_boxes", max_boxes, 1, 1_000_000)
    require_range("repeats", repeats, 0, 100_000)
    settings = {
        "is_wide": is_float64(dtype),
        "iou_threshold": iou_threshold,
        "lenient": bool(lenient),
        "seed": seed,
        "random_cases": random_cases,
        "max_boxes": max_boxes,
        "repeats": repeats,
        "shrink_seconds": shrink_seconds,
    }
    sets = valid_sets(data, seed)
    implementation = Implementation.of(function, arrays, classes)
    if classes is None and not implementation.has_classes:
        _require_no_classes(sets)
    passed, summary, found = _core.check(
        lambda columns, iou: _answer(implementation, BoxSet(*columns), iou),
        implementation.has_classes,
        rule,
        settings,
        NUMPY,
        _cases_of(sets, implementation.has_classes),
    )
    flags = r"--(iou|like|score-min|top-k|max-per-class|max-out) ([\w+-]+(?:\.\d[\de+-]*)?)"
    summary = re.sub(flags, _as_keyword, summary).replace("--lenient", "lenient=True")
    findings = [Finding(name, detail, iou, BoxSet(*rows)) for name, detail, iou, rows in found]
    if not passed:
        raise ConformanceError(Conformance(summary, findings))
    return Conformance(summary, findings)


show_keywords(check, GREEDY_KEYWORDS)

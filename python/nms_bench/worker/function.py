"""Makes a Library of a user's function, by finding out how it is called and what it returns."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from .answers import FORMS, on_host, read_answer
from .arrays import ARRAYS, Arrays
from .box_set import BoxSet
from .errors import describe
from .head_function import head_library_of
from .library import Call, Library, Rule

Function = Callable[..., Any]

# What comes before the threshold. `dets` is the boxes with the scores as a last column.
SIGNATURES = ("boxes, scores", "boxes, scores, idxs", "dets")
PROBE = BoxSet(
    np.array([[0, 0, 9, 9], [1, 0, 10, 9], [50, 0, 59, 9]], "f4"), np.array([0.8, 0.9, 0.7], "f4")
)


class Misfit(TypeError):
    """No way of calling the function gets an answer."""


@dataclass(frozen=True)
class Hints:
    """What the user has said of the function. The rest is found by trying."""

    arrays: str | None = None
    classes: bool | None = None
    answer: str | None = None

    def __post_init__(self) -> None:
        if self.arrays is not None:
            Arrays.named(self.arrays)
        if self.answer not in (None, *FORMS):
            raise ValueError(f"unknown answer '{self.answer}'; choose from {', '.join(FORMS)}")


def _parameters_of(function: Function) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(getattr(function, "forward", function)).parameters
    except ValueError:  # An extension's function may not say.
        return {}


def _names_threshold(name: str) -> bool:
    pattern = r"(iou|overlap)$|(iou|nms|overlap)_?th|thr(es(h(old)?)?)?$"
    return re.match(pattern, name, re.IGNORECASE) is not None


def _threshold_keywords(function: Function, given: int, rule: Rule) -> list[str] | None:
    """How the threshold follows `given` arrays: by one name, by position (None), or not at all."""
    rest = list(_parameters_of(function).values())[given:]
    for parameter in rest:
        if _names_threshold(parameter.name):
            is_next = parameter is rest[0] and parameter.kind is not parameter.KEYWORD_ONLY
            return None if is_next else [parameter.name]
    if rule.policy not in ("soft-gaussian", "matrix") or not _parameters_of(function):
        return None
    # These rules have no threshold, so a function gets one only if it cannot do without.
    is_needed = any(it.kind is it.VAR_POSITIONAL for it in _parameters_of(function).values()) or (
        rest and rest[0].default is rest[0].empty and rest[0].kind < rest[0].KEYWORD_ONLY
    )
    return None if is_needed and not (rest and rest[0].name == "sigma") else []


def _signatures_of(function: Function, classes: bool | None) -> list[str]:
    names = list(_parameters_of(function))
    if len(names) > 1 and (_names_threshold(names[1]) or names[1] == "sigma"):
        return [SIGNATURES[2]]
    names_classes = len(names) > 2 and re.match("idx|cl(as)?s|label|categor", names[2], re.I)
    if classes or names_classes:  # If classes are left out, all its rows get the same.
        return [SIGNATURES[1]]
    return [it for it in SIGNATURES if classes is None or it != SIGNATURES[1]]


@dataclass(frozen=True)
class Caller:
    function: Function
    keywords: dict[str, Any]
    arrays: Arrays
    signature: str
    rule: Rule
    answer: str | None

    def columns(self, part: BoxSet) -> list[Any]:
        if self.signature == "dets":
            return [np.column_stack(part[:2])]
        if self.signature == "boxes, scores":
            return [part.boxes, part.scores]
        return [part.boxes, part.scores, part.groups()]

    def __call__(self, part: BoxSet, iou: float) -> Call:
        columns = self.columns(part)
        given = [self.arrays.make(column) for column in columns]
        if given[0].dtype.itemsize < columns[0].dtype.itemsize:
            raise ValueError("these arrays cannot hold float64; for JAX, set jax_enable_x64")
        run = partial(self.function, *given, **self.keywords)
        names = _threshold_keywords(self.function, len(given), self.rule)
        run = partial(run, iou) if names is None else partial(run, **dict.fromkeys(names, iou))

        def kept_rows(returned: Any) -> Any:
            for before, after in zip(columns, map(on_host, given), strict=True):
                if not np.array_equal(before.astype(after.dtype), after, equal_nan=True):
                    raise ValueError("it changes its input, so that no two calls are alike")
            return read_answer(returned, part.boxes, self.answer)

        finish = self.arrays.finish
        return Call(run if finish is None else lambda: finish(run()), kept_rows)

    def tried_on(self, probe: BoxSet) -> "Caller":
        """Raises if it gets no answer. Three entries of 0 or 1 cannot be three different rows."""
        form, values, _ = read_answer(self(probe, 0.5).run(), probe.boxes, self.answer)
        is_mask = form == "mask" or (len(values) == 3 and np.isin(values, (0, 1)).all())
        return replace(self, answer="mask") if is_mask and self.answer is None else self


def library_of(function: Function, hints: Hints, rule: Rule, keywords: dict[str, Any]) -> Library:
    """The function gets those of the rule's `keywords` that its signature names."""
    parameters = _parameters_of(function)
    if library := head_library_of(function, parameters, hints.arrays, rule):
        return library
    named = {name: value for name, value in keywords.items() if name in parameters}
    imported = [name for name in ARRAYS if sys.modules.get(name.removesuffix("-cuda"))]
    probe = PROBE._replace(boxes=np.pad(PROBE.boxes, [(0, 0), (0, int(rule.rotated))]))
    causes = []
    for name, signature in product(
        [hints.arrays] if hints.arrays else imported, _signatures_of(function, hints.classes)
    ):
        try:
            arrays = Arrays.named(name)
            caller = Caller(function, named, arrays, signature, rule, hints.answer)
            forms = {getattr(function, "__name__", "the function"): caller.tried_on(probe)}
        except Exception as error:
            causes.append(f"{name}, as ({signature}, iou_threshold): {describe(error)}")
            continue
        plain, batched = ({}, forms) if signature.endswith("idxs") else (forms, {})
        return Library(dict(plain), dict(batched), arrays.device, arrays.synchronise)
    raise Misfit(
        "the function must take (boxes, scores, iou_threshold), (boxes, scores, idxs,"
        " iou_threshold) or (dets, iou_threshold); wrap it in a lambda if it does not."
        " On three boxes it fails with every imported library's arrays: " + "; ".join(causes)
    )

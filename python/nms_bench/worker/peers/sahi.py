"""SAHI's nms and batched_nms, with each installed backend that runs on the CPU."""

from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import sahi
from sahi.postprocess.backends import resolve_backend, set_postprocess_backend
from sahi.postprocess.combine import batched_nms, nms

from ..box_set import BoxSet
from ..library import Call, Library, Rule

METRICS = {"greedy": "IOU", "greedy+ios": "IOS"}


@cache
def _backends() -> list[str]:
    """In SAHI's order of preference without a GPU."""
    set_postprocess_backend("auto")
    has_gpu = resolve_backend() == "torchvision"  # That backend would then run on it.
    names = ["numba", "numpy"] if has_gpu else ["numba", "numpy", "torchvision"]
    return [name for name in names if find_spec(name)]


def _form(
    function: Callable[..., Any], backend: str, metric: str, part: BoxSet, iou: float
) -> Call:
    # The choice is global, which is safe because the worker holds one form's calls at a time.
    set_postprocess_backend(backend)
    for count in (1, 2):  # Numba compiles again for a single row, whose columns are contiguous.
        nms(np.ones((count, 6)), metric, 0.5)
    classes = part.numbered().astype(part.boxes.dtype)
    predictions = np.column_stack([part.boxes, part.scores, classes])
    return Call(partial(function, predictions, metric, float(iou)))


def load(device: str, rule: Rule) -> Library:
    rule.require(*METRICS)
    metric = METRICS[rule.name]
    return Library(
        {f"nms on {it}": partial(_form, nms, it, metric) for it in _backends()},
        {f"batched_nms on {it}": partial(_form, batched_nms, it, metric) for it in _backends()},
        versions={"sahi": sahi.__version__},
        limits=(),
        shifts=True,
    )

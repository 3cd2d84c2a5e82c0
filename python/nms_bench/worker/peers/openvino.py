"""OpenVINO's NonMaxSuppression, NMSRotated and MatrixNms, each as a model of one operator."""

# ruff: noqa: E402

import math
import sys
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

# Importing OpenVINO sends a usage event, unless this module cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino
from openvino import opset8, opset9, opset13

from ..library import THREADS, Call, Library, Rule
from ._batches import Batches, cap_of, operator_library
from ._inputs import boxes_in_unit, score_threshold

OPERATORS = {
    "greedy": "NonMaxSuppression",
    "soft-gaussian": "NonMaxSuppression",
    "rotated": "NMSRotated",
    "matrix": "MatrixNms",
}
SETTINGS = {
    "INFERENCE_NUM_THREADS": THREADS,
    "NUM_STREAMS": 1,
    "ENABLE_CPU_PINNING": False,
    "INFERENCE_PRECISION_HINT": "f32",  # The default is bfloat16 on a CPU that has it.
}

_core = cache(openvino.Core)


def _outputs(rule: Rule, iou: float, boxes: Any, scores: Any) -> list[Any]:
    """The kept boxes' places, and then a table with their scores if the rule changes those."""
    if rule.policy == "matrix":
        table, places, _ = opset8.matrix_nms(
            boxes,
            scores,
            sort_result_type="score",
            sort_result_across_batch=True,
            # A row under the floor can neither be listed nor lower a row that is.
            score_threshold=score_threshold(rule, float(rule.score_floor)),
            decay_function="linear" if rule.linear_kernel else "gaussian",
            gaussian_sigma=float(rule.sigma),
            post_threshold=float(rule.score_floor),
        ).outputs()
        return [places, table]
    inputs = boxes, scores, np.int64(cap_of(rule))
    if rule.policy == "soft-gaussian":
        # Its weight is exp(-o^2 / (2 sigma)), and its score threshold is the floor.
        parameters = map(np.float32, (1, rule.score_floor, rule.sigma / 2))
        return list(opset9.non_max_suppression(*inputs, *parameters).outputs()[:2])
    operator = opset13.nms_rotated if rule.rotated else opset9.non_max_suppression
    return [operator(*inputs, np.float32(iou), np.float32(score_threshold(rule))).output(0)]


@lru_cache(maxsize=64)
def _compiled(rule: Rule, iou: float) -> Any:
    boxes = opset9.parameter([-1, -1, 5 if rule.rotated else 4], np.float32)
    scores = opset9.parameter([-1, -1, -1], np.float32)
    model = openvino.Model(_outputs(rule, iou, boxes, scores), [boxes, scores])
    return _core().compile_model(model, "CPU", SETTINGS)


def _bind(rule: Rule, given: Batches, iou: float) -> Call:
    """The request shares the memory of `given`, which kept_rows keeps alive."""
    given = given._replace(boxes=boxes_in_unit(given.boxes, rule, math.pi))
    request = _compiled(rule, iou).create_infer_request()
    for place, column in enumerate([given.boxes, given.scores]):
        request.set_input_tensor(place, openvino.Tensor(column, shared_memory=True))

    def kept_rows(outputs: Any) -> Any:
        if rule.policy == "matrix":
            return given.rows.ravel()[outputs[0].ravel()], outputs[1][:, 1]
        batch, _, box = outputs[0].T
        rows = given.rows[batch, box]
        return rows if rule.policy == "greedy" else (rows, outputs[1][:, 2])

    return Call(partial(request.infer, share_outputs=True), kept_rows)


def load(device: str, rule: Rule) -> Library:
    rule.require(*OPERATORS)
    # MatrixNms has caps only for a whole batch, and they save it no work.
    limits = {"soft-gaussian": ["max_per_class"], "matrix": ["score_min"]}
    return replace(
        operator_library(OPERATORS[rule.name], partial(_bind, rule)),
        versions={"openvino": openvino.__version__.partition("-")[0]},
        limits=limits.get(rule.name, ["score_min", "max_per_class"]),
        # Shifted classes would share one cap, and their rounding would show in decayed scores.
        shifts=rule.policy == "greedy" and rule.cap is None,
    )

"""ONNX Runtime's NonMaxSuppression. The onnx package builds the model."""

import os
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

# Without this, it uploads usage events.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx.numpy_helper
import onnx.parser
import onnxruntime

from ..head import Head, HeadCall
from ..library import THREADS, Call, Library, Rule
from ._batches import Batches, cap_of, operator_library
from ._inputs import score_threshold
from ._onnx_head import best_of_each_image, graph_for

MODEL = """
<ir_version: 6, opset_import: ["" : 11]>
nms (float[B, N, 4] boxes, float[B, C, N] scores) => (int64[K, 3] kept) {{
  kept = NonMaxSuppression({inputs})
}}
"""


def _session_of(text: str, constants: dict[str, Any]) -> Any:
    model = onnx.parser.parse_model(text)
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = THREADS, 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


@lru_cache(maxsize=64)
def _session(cap: int, iou: float, score_min: float | None) -> Any:
    constants = {"cap": np.array([cap], np.int64), "iou": np.array([iou], np.float32)}
    if score_min is not None:
        constants["score_min"] = np.array([score_min], np.float32)
    return _session_of(MODEL.format(inputs=", ".join(["boxes", "scores", *constants])), constants)


def _bind(rule: Rule, given: Batches, iou: float) -> Call:
    """Bound inputs shorten a small call. They point into `given`, which kept_rows keeps alive."""
    score_min = score_threshold(rule) if given.is_padded else rule.score_min
    session = _session(cap_of(rule), iou, score_min)
    binding = session.io_binding()
    binding.bind_cpu_input("boxes", given.boxes)
    binding.bind_cpu_input("scores", given.scores)

    def run() -> None:
        binding.bind_output("kept")  # Anew, since a real caller cannot know its length.
        session.run_with_iobinding(binding)

    def kept_rows(_: None) -> Any:
        batch, label, box = binding.copy_outputs_to_cpu()[0].T
        rows = given.rows[batch, box]
        if given.scores.shape[:2] == (1, 1):
            return rows
        # The operator lists one batch and class after another. Several must be merged by score.
        return rows[np.lexsort((rows, -given.scores[batch, label, box]))]

    return Call(run, kept_rows)


def _bind_head(rule: Rule, head: Head) -> HeadCall:
    session = _session_of(*graph_for(head, rule))
    inputs = dict(zip(("head", "second"), head.arrays, strict=False))
    images = len(head.arrays[0])
    return HeadCall(
        lambda: best_of_each_image(session.run(None, inputs), images, rule.max_out), list
    )


def load(device: str, rule: Rule) -> Library:
    rule.require("greedy")
    return replace(
        operator_library("NonMaxSuppression", partial(_bind, rule)),
        versions={"onnxruntime": onnxruntime.__version__},
        limits=("score_min", "max_per_class"),
        shifts=rule.cap is None,  # Shifted classes would share one cap.
        head_form=("NonMaxSuppression in a graph", partial(_bind_head, rule)),
    )

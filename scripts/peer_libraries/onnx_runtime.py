"""ONNX Runtime's NonMaxSuppression, which takes boxes [B,N,4] and scores [B,C,N].

It expects y before x, but swapping the axes changes no answer.
"""

from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nms_bench import BoxSet, Call, Form, Library
from peer_libraries.shifting import with_shifting

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]

MODEL = """
<ir_version: 6, opset_import: ["" : 11]>
nms (float[B, N, 4] boxes, float[B, C, N] scores) => (int64[K, 3] kept) {{
  kept = NonMaxSuppression({inputs})
}}
"""
MOST_PADDED_SCORES = 2**26


@cache
def session(iou: float, padded: bool) -> Any:
    import onnx.numpy_helper
    import onnx.parser
    import onnxruntime

    constants = {"cap": np.array([2**31 - 1], np.int64), "iou": np.array([iou], np.float32)}
    if padded:
        constants["padding"] = np.array([-np.inf], np.float32)  # Only higher scores take part.
    model = onnx.parser.parse_model(MODEL.format(inputs=", ".join(["boxes", "scores", *constants])))
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def bind(model: Any, boxes: Floats, scores: Floats, rows: Integers) -> Call:
    """Bound inputs shorten a small call. `rows` [B,N] says which row each box is."""
    binding = model.io_binding()
    binding.bind_cpu_input("boxes", boxes)
    binding.bind_cpu_input("scores", scores)

    def run(_inputs: tuple[Floats, Floats]) -> None:
        binding.bind_output("kept")  # Anew, since a real caller cannot know its length.
        model.run_with_iobinding(binding)

    def kept_rows(_: None) -> Integers:
        batch, label, box = binding.copy_outputs_to_cpu()[0].T
        # The operator lists one batch and class after another. Several must be merged by score.
        is_one_list = scores.shape[:2] == (1, 1)
        order = slice(None) if is_one_list else np.argsort(-scores[batch, label, box])
        return np.asarray(rows[batch, box][order], np.int64)

    # The binding points into the arrays, so the call must keep them alive.
    return Call(partial(run, (boxes, scores)), kept_rows)


def plain(part: BoxSet, iou: float) -> Call:
    rows = np.arange(len(part.scores), dtype=np.int64)[None]
    return bind(session(iou, padded=False), part.boxes[None], part.scores[None, None], rows)


def padded(part: BoxSet, iou: float, contents: list[Integers], classes: Integers) -> Call:
    """Every batch as long as the longest; a row has its score only under its own class."""
    shape = len(contents), int(classes.max()) + 1, max(map(len, contents))
    if shape[0] * shape[1] * shape[2] > MOST_PADDED_SCORES:
        raise MemoryError(f"padding the scores to {list(shape)} is out of proportion")
    rows = np.zeros((shape[0], shape[2]), np.int64)
    scores = np.full(shape, -np.inf, np.float32)
    for batch, own in enumerate(contents):
        rows[batch, : len(own)] = own
        scores[batch, classes[own], np.arange(len(own))] = part.scores[own]
    return bind(session(iou, padded=True), part.boxes[rows], scores, rows)


def classes_as_batches(part: BoxSet, iou: float) -> Call:
    return padded(part, iou, part.split(), np.zeros(len(part.scores), np.int64))


def scores_by_class(part: BoxSet, iou: float) -> Call:
    return padded(part, iou, part.split(classes=False), part.numbered(images=False))


def load() -> Library:
    import onnxruntime

    session(0.5, padded=False)  # Finds out now whether onnx, which builds the model, is there.
    batched: dict[str, Form] = {
        "NonMaxSuppression with a batch for each class": classes_as_batches,
        "NonMaxSuppression with scores by class": scores_by_class,
    }
    return with_shifting(
        "NonMaxSuppression", plain, batched, {"onnxruntime": onnxruntime.__version__}
    )

"""Registers torch.ops.nms_bench, through which compilers, tracers and exporters reach the core.

Import it before loading a model that was saved with these operators.
"""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree

from nms_bench import _onnx_boxes, _onnx_exporters, _onnx_heads
from nms_bench._boxes import solve_now
from nms_bench._detect import Decoding, Detections, detect_now, result_widths, rounded_to
from nms_bench._keywords import KEYWORDS, TYPES
from nms_bench._kinds import kind_of
from nms_bench._onnx_graph import VariableError
from nms_bench._patch import runs_on_gpu

Keywords = dict[str, Any]

# The compiler has its own use for the name "kernel".
_KEYWORDS = ", ".join(
    f"{TYPES[it.type].in_torch} {it.name.replace('kernel', 'matrix_kernel')}"
    f"={TYPES[it.type].default}"
    for it in KEYWORDS
    if it.name != "images"
)
_NUMBERS = ("iou_threshold", *(it.name for it in KEYWORDS if it.type == "number"))
_ROWS = "Tensor boxes, Tensor scores, Tensor? idxs, Tensor? images"
_HEAD = "Tensor head, Tensor? scores, Tensor? scales, Tensor? offsets"
_DECODING = (
    "str layout, int? num_classes=None, bool centres=False, bool multi_label=False,"
    " bool logits=False, int[]? classes=None, bool rounds_corners=False, "
)

# The host must read a threshold that comes as a tensor, which no CUDA graph can do. Each operator
# has a twin for such calls, and from PyTorch 2.8 the compiler can keep that out of its graphs.
_WITH_TENSORS = "_with_tensors"
_UNCAPTURED: Keywords = {}
if "tags" in inspect.signature(torch.library.custom_op).parameters and hasattr(
    torch.Tag, "cudagraph_unsafe"
):
    _UNCAPTURED["tags"] = (torch.Tag.cudagraph_unsafe,)


def _register(
    name: str,
    inputs: str,
    keywords: str,
    returns: str,
    run: Callable[..., Any],
    fake: Callable[..., Any],
    lowering: Callable[..., Any],
) -> None:
    """Each of the three functions takes the four inputs, the threshold and the keywords.

    A number that a compiler knows only as a tensor comes in `tensors`, named by `tensor_names`.
    """
    names = [it.split()[1] for it in inputs.split(", ")]

    def apply(function: Callable[..., Any], arrays: list[Any], given: Keywords) -> Any:
        given["kernel"] = given.pop("matrix_kernel", None)
        return function(*arrays, given.pop("iou_threshold"), given)

    def run_with_numbers(*given: Any, tensor_names: str | None = None, **options: Any) -> Any:
        options["iou_threshold"] = given[4]
        if tensor_names:
            if given[0].is_cuda and torch.cuda.is_current_stream_capturing():
                raise RuntimeError(f"a CUDA graph needs {tensor_names} as a Python number")
            options |= zip(tensor_names.split(), [it.item() for it in given[5]], strict=True)
        return apply(run, list(given[:4]), options)

    def fake_with_numbers(*given: Any, tensor_names: str | None = None, **options: Any) -> Any:
        return apply(fake, list(given[:4]), options | {"iou_threshold": given[4]})

    def lower(given: Keywords) -> Any:
        given.pop("tensors", None)
        if tensor_names := given.pop("tensor_names", None):
            raise VariableError(tensor_names.split()[0])
        given.pop("algorithm", None)
        return apply(lowering, [given.pop(it) for it in names], given)

    schema = (
        f"({inputs}, float iou_threshold, Tensor[]? tensors=None,"
        f" *, {keywords}{_KEYWORDS}, str? tensor_names=None) -> {returns}"
    )
    for suffix, settings in [("", {}), (_WITH_TENSORS, _UNCAPTURED)]:
        torch.library.custom_op(
            f"nms_bench::{name}{suffix}",
            run_with_numbers,
            mutates_args=(),
            schema=schema,
            **settings,
        ).register_fake(fake_with_numbers)
        operator = getattr(torch.ops.nms_bench, name + suffix).default
        _onnx_exporters.register(operator, lower, name == "nms")


def _run_rows(
    name: str, boxes: Any, scores: Any, idxs: Any, images: Any, iou: float, options: Keywords
) -> Any:
    return solve_now(name, boxes, scores, idxs, iou, options | {"images": images})


def _fake_kept(boxes: Any, *_: Any) -> Any:
    return boxes.new_empty(torch.library.get_ctx().new_dynamic_size(), dtype=torch.int64)


def _fake_padded(boxes: Any, scores: Any, idxs: Any, images: Any, _: float, given: Keywords) -> Any:
    is_capped = images is None and given.get("max_out") is not None
    size = given["max_out"] if is_capped else boxes.shape[0]
    return boxes.new_empty(size, dtype=torch.int64), boxes.new_empty((), dtype=torch.int64)


def _fake_scored(boxes: Any, scores: Any, *_: Any) -> Any:
    kept = _fake_kept(boxes)
    is_wide = torch.float64 in (boxes.dtype, scores.dtype)
    return kept, torch.empty_like(kept, dtype=torch.float64 if is_wide else torch.float32)


def _for_head(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gathers the arguments of the operator detect as the core takes them."""

    def gather(
        head: Any, scores: Any, scales: Any, offsets: Any, iou: float, given: Keywords
    ) -> Any:
        own = {name: given.pop(name) for name in Decoding._fields if name in given}
        return function(
            head, Decoding(scores=scores, scales=scales, offsets=offsets, **own), iou, given
        )

    return gather


def _run_head(head: Any, decoding: Decoding, iou: float, options: Keywords) -> Any:
    if decoding.rounds_corners:
        options["score_min"] = rounded_to(head.dtype, options["score_min"])
    # The results of an operator must not share memory.
    return tuple(
        it.clone() for it in detect_now(kind_of(head, "head"), head, decoding, iou, options)
    )


def _fake_head(head: Any, decoding: Decoding, iou: float, options: Keywords) -> Any:
    scores = decoding.scores
    width, extras = result_widths(head.shape, None if scores is None else scores.shape, decoding)
    slots = (
        head.shape[0] if (head if scores is None else scores).ndim == 3 else 1,
        options["max_out"],
    )
    reals, whole = (partial(head.new_empty, dtype=it) for it in (torch.float32, torch.int32))
    return (
        reals((*slots, width)),
        reals(slots),
        whole(slots),
        whole(slots),
        reals((*slots, extras)),
        whole(slots[:1]),
    )


def _register_for_rows(
    name: str, returns: str, fake: Callable[..., Any], lowering: Callable[..., Any]
) -> None:
    _register(name, _ROWS, "", returns, partial(_run_rows, name), fake, lowering)


_register_for_rows("nms", "Tensor", _fake_kept, _onnx_boxes.nms)
_register_for_rows("padded_nms", "(Tensor, Tensor)", _fake_padded, _onnx_boxes.padded_nms)
_register_for_rows("soft_nms", "(Tensor, Tensor)", _fake_scored, _onnx_boxes.soft_nms)
_register(
    "detect",
    _HEAD,
    _DECODING,
    f"({', '.join(['Tensor'] * len(Detections._fields))})",
    *map(_for_head, (_run_head, _fake_head, _onnx_heads.detect)),
)

# torch.export.save() needs a name for the type that a model returns, and has no public way to one.
if hasattr(_pytree, "_register_namedtuple"):
    _pytree._register_namedtuple(Detections, serialized_type_name="nms_bench.Detections")


# The compiler runs each of these four once, and does not look inside.
@torch.compiler.assume_constant_result  # type: ignore[misc]
def is_imported(module: str) -> bool:
    return module in sys.modules


@torch.compiler.assume_constant_result  # type: ignore[misc]
def has_cuda(device: int) -> bool:
    return runs_on_gpu(device)


@torch.compiler.assume_constant_result  # type: ignore[misc]
def _is_exporting() -> bool | None:
    """None before PyTorch 2.7, which cannot tell torch.export from torch.compile."""
    return getattr(torch.compiler, "is_exporting", lambda: None)()


@torch.compiler.assume_constant_result  # type: ignore[misc]
def _present_value(scalar: Any) -> Any:
    return scalar.item()


def is_compiled_to_run() -> bool:
    """Whether the tracer is known to be torch.compile, whose graph stays in this process."""
    return bool(torch.compiler.is_dynamo_compiling()) and _is_exporting() is False


def _plain(name: str, scalar: Any) -> Any:
    """A NumPy scalar as an operator can take it."""
    if not torch.compiler.is_dynamo_compiling():
        return scalar.item()
    if _is_exporting():  # A strict export would save the scalar as a tensor without its value.
        return _present_value(torch.as_tensor(scalar))
    # torch.compile makes it an input of the graph, and no float argument can come from one.
    return torch.as_tensor(scalar) if name in _NUMBERS else scalar.item()


def _invoke(name: str, arrays: list[Any], iou: Any, options: Keywords) -> Any:
    given, tensors = {}, {}
    for key, value in {"iou_threshold": iou, **options}.items():
        if isinstance(value, (np.ndarray, np.generic)):
            value = _plain(key, value)
        # TorchScript's tracer has sizes as tensors too, and would record them as constants.
        if torch.is_tensor(value) and (key in _NUMBERS or torch.jit.is_tracing()):
            tensors[key] = value.detach()
        else:
            given[key] = value
    given["matrix_kernel"] = given.pop("kernel", None)
    detached = [it if it is None else it.detach() for it in arrays]
    return getattr(torch.ops.nms_bench, name + _WITH_TENSORS if tensors else name)(
        *detached,
        given.pop("iou_threshold", 0.0),
        list(tensors.values()) or None,
        tensor_names=" ".join(tensors) or None,
        **given,
    )


def call(
    name: str, boxes: Any, scores: Any, idxs: Any, iou: float, images: Any = None, **options: Any
) -> Any:
    return _invoke(name, [boxes, scores, idxs, images], iou, options)


def call_detect(head: Any, decoding: Decoding, iou: float, options: Keywords) -> Detections:
    if options["max_out"] is None:
        raise ValueError("max_out must be set, since it is the number of slots for each image")
    if isinstance(decoding.scales, (list, tuple)) and not all(it > 0 for it in decoding.scales):
        raise ValueError("each scale must be finite and above 0")
    given = dict(zip(Decoding._fields, decoding, strict=True))
    arrays = [head, given.pop("scores")]
    for name in ("scales", "offsets"):
        values = given.pop(name)
        if values is not None and not torch.is_tensor(values):
            values = torch.as_tensor(values, dtype=torch.float32, device=head.device)
        arrays.append(values)
    if decoding.num_classes is not None:
        given["num_classes"] = int(decoding.num_classes)
    if decoding.classes is not None:
        given["classes"] = [int(it) for it in decoding.classes]
    return Detections(*_invoke("detect", arrays, iou, {**given, **options}))

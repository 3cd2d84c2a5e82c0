"""torch.compile, torch.export and TorchScript's tracer, on each function that has an operator."""

import os
import sys
import types

import numpy as np
import pytest
from support import random_head, scene

import nms_bench
from nms_bench import batched_nms, detect, nms, non_max_suppression, padded_nms

torch = pytest.importorskip("torch")

os.environ["YOLO_OFFLINE"] = "true"
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def all_four(boxes, scores, classes, head, iou, least, most):
    return (
        nms(boxes, scores, iou),
        batched_nms(boxes, scores, classes, iou, score_min=least),
        *padded_nms(boxes, scores, iou, idxs=classes, max_out=most),
        *detect(
            head, num_classes=5, iou_threshold=iou, score_min=least, max_out=most, classes=[0, 3]
        ),
    )


def test_a_module_that_loads_lazily_does_not_break_the_compiler(monkeypatch):
    class Lazy(types.ModuleType):
        @property
        def __class__(self):
            monkeypatch.setitem(sys.modules, f"late{len(sys.modules)}", types.ModuleType("late"))
            return types.ModuleType

    def each(boxes, scores, head):
        return nms(boxes, scores, 0.5), non_max_suppression(head, classes=[0, 3])

    given = *map(torch.from_numpy, scene(50, 50)[:2]), torch.from_numpy(random_head(1, 50, 5, 0))
    expected = each(*given)
    monkeypatch.setitem(sys.modules, "lazy", Lazy("lazy"))
    assert_same(torch.compile(each, fullgraph=True, backend="eager")(*given), expected)


def inputs(tensors, count, images):
    return *map(tensors, scene(count, count)), tensors(random_head(images, count, 5, 2))


def assert_same(ours, expected):
    torch.testing.assert_close(ours, expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("real", "whole"), [(float, int), (np.float32, np.int32), (np.float64, np.int64)]
)
def test_each_compiles_whole_and_follows_new_numbers(tensors, real, whole):
    compiled = torch.compile(all_four, fullgraph=True, backend="aot_eager")
    for count, images, iou, least, most in [
        (90, 2, 0.5, 0.25, 20),
        (90, 2, 0.1, 0.75, 9),
        (150, 3, 0.7, 0.5, 9),
    ]:
        given = *inputs(tensors, count, images), real(iou), real(least), whole(most)
        assert_same(compiled(*given), all_four(*given))


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_the_default_backend_takes_detect(tensors, mode):
    if mode != "default" and not tensors.is_on_gpu:
        pytest.skip("this mode captures CUDA graphs")

    def function(head, scales):
        return detect(head, "yolov8-obb", num_classes=4, scales=scales, max_out=7)

    compiled = torch.compile(function, fullgraph=True, mode=mode)
    for seed in range(4):
        given = (
            tensors(random_head(2, 90, 4, 3, seed), "float16"),
            tensors([1 + seed, 2], "float32"),
        )
        assert_same(compiled(*given), function(*given))


def test_a_cuda_graph_never_freezes_a_numpy_threshold(on_gpu):
    compiled = torch.compile(padded_nms, fullgraph=True, mode="reduce-overhead")
    given = inputs(on_gpu, 90, 1)[:2]
    for iou in np.float32([0.1, 0.3, 0.5, 0.7]):
        assert_same(compiled(*given, iou), padded_nms(*given, iou))


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.iou, self.least = np.float32(0.4), np.float64(0.3)

    def forward(self, boxes, scores, classes, head):
        return all_four(boxes, scores, classes, head, self.iou, self.least, 30)


def test_a_program_that_returns_detections_is_saved_and_loaded(tmp_path):
    class Detector(torch.nn.Module):
        def forward(self, head):
            return detect(head, max_out=20)

    head = torch.from_numpy(random_head(2, 200, 5))
    torch.export.save(torch.export.export(Detector(), (head,)), tmp_path / "model.pt2")
    found = torch.export.load(tmp_path / "model.pt2").module()(head)
    assert torch.equal(found.anchors, Detector()(head).anchors)


def exports_numpy_attributes():
    class WithoutOurs(Model):
        def forward(self, scores):
            return scores > self.least

    try:
        torch.export.export(WithoutOurs(), (torch.ones(3),), strict=True)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize("strict", [False, True])
def test_a_program_saves_and_takes_other_sizes(tensors, tmp_path, strict):
    if strict and not exports_numpy_attributes():
        pytest.skip("this PyTorch's strict export takes no NumPy attribute in any model")
    count, images = torch.export.Dim("count"), torch.export.Dim("images")
    shapes = {0: count}, {0: count}, {0: count}, {0: images, 2: count}
    example = inputs(tensors, 90, 2)
    program = torch.export.export(Model(), example, dynamic_shapes=shapes, strict=strict)
    torch.export.save(program, tmp_path / "model.pt2")
    loaded = torch.export.load(tmp_path / "model.pt2").module()
    assert_same(loaded(*inputs(tensors, 300, 3)), Model()(*inputs(tensors, 300, 3)))


def test_a_trace_follows_a_limit_that_depends_on_the_input(tensors):
    if not hasattr(torch.jit, "trace"):
        pytest.skip("this PyTorch has no torch.jit.trace")

    def function(*given):
        return all_four(*given, 0.5, 0.1, given[0].shape[0] // 10)

    traced = torch.jit.trace(function, inputs(tensors, 50, 2))
    assert_same(traced(*inputs(tensors, 200, 3)), function(*inputs(tensors, 200, 3)))


def test_a_wrong_head_is_refused_before_the_program_runs():
    class Transposed(torch.nn.Module):
        def forward(self, head):
            return detect(head)

    with pytest.raises(ValueError, match="the other way round"):
        torch.export.export(Transposed(), (torch.zeros(1, 900, 9),))


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("float16", {"conf_thres": np.float64(0.24997), "classes": [0, 2]}),
        ("float32", {"rotated": True, "multi_label": True}),
        ("float32", {"end2end": True, "max_det": 4}),
    ],
)
def test_ultralytics_signature_compiles_whole(tensors, dtype, options):
    head = random_head(2, 200, 5, 3)
    head[:, 4, :40] = 0.25  # float16 rounds the threshold up to this.
    head = tensors(head.swapaxes(1, 2) if "end2end" in options else head, dtype)

    def function(head):
        return non_max_suppression(head, nc=5, return_idxs=True, **options)

    assert_same(torch.compile(function, fullgraph=True, backend="aot_eager")(head), function(head))


def operators_in(graph):
    return [str(it.target).split(".")[:2] for it in graph.nodes if "nms" in str(it.target)]


def test_a_patched_library_gets_our_operators_only_under_compile(tensors):
    ops = pytest.importorskip("torchvision").ops
    theirs = pytest.importorskip("ultralytics.utils.nms")
    seen = []

    class Plain(torch.nn.Module):
        def forward(self, boxes, scores):
            return ops.nms(boxes, scores, 0.5)

    def function(boxes, scores, classes, head):
        kept = Plain().forward(boxes, scores), ops.batched_nms(boxes, scores, classes, 0.5)
        return *kept, *theirs.non_max_suppression(head, nc=5)

    def backend(module, _):
        seen.extend(operators_in(module.graph))
        return module

    given = inputs(tensors, 90, 2)
    with nms_bench.patch():
        assert_same(
            torch.compile(function, fullgraph=True, backend=backend)(*given), function(*given)
        )
        assert seen == [["nms_bench", "nms"]] * 2 + [["nms_bench", "detect"]]
        for strict in (False, True):
            program = torch.export.export(Plain(), given[:2], strict=strict)
            assert operators_in(program.graph) == [["torchvision", "nms"]]

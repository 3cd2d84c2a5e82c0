"""non_max_suppression, patch and record, against the installed Ultralytics and torchvision."""

import inspect
import os

import numpy as np
import pytest
from support import random_head, scene

import nms_bench

os.environ["YOLO_OFFLINE"] = "true"


@pytest.fixture
def theirs():
    return pytest.importorskip("ultralytics.utils.nms")


def assert_same_tensors(ours, expected):
    for own, other in zip(ours, expected, strict=True):
        assert (own.shape, own.dtype, own.device) == (other.shape, other.dtype, other.device)
        assert own.equal(other)


def test_the_signature_is_ultralytics(theirs):
    def parameters(function):
        return [(it.name, it.default) for it in inspect.signature(function).parameters.values()]

    assert parameters(nms_bench.non_max_suppression) == parameters(theirs.non_max_suppression)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"conf_thres": 0.001, "iou_thres": 0.7, "multi_label": True},
        {"conf_thres": 0.001, "multi_label": True, "max_nms": 700, "max_det": 1000},
        {"agnostic": True, "max_det": 7},
        {"classes": [1, 4, 99]},
        {"classes": 2, "multi_label": True},
        {"max_wh": 50},
        {"conf_thres": 1.0},
    ],
)
@pytest.mark.parametrize(("extras", "rotated"), [(0, False), (32, False), (51, False), (1, True)])
def test_the_detections_are_ultralytics_bit_for_bit(theirs, tensors, options, extras, rotated):
    head = tensors(random_head(3, 500, 6, extras))
    head[1, 4:10] = 0
    options = options | {"nc": 6, "rotated": rotated, "return_idxs": True, "max_time_img": 1e3}
    untouched = head.clone()
    rows, anchors = nms_bench.non_max_suppression(head, **options)
    expected = theirs.non_max_suppression(head.clone(), **options)
    assert_same_tensors(rows, expected[0])
    assert_same_tensors(anchors, expected[1])
    assert head.equal(untouched)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_narrow_head_is_rounded_as_ultralytics_rounds_it(theirs, tensors, dtype):
    head = random_head(2, 120, 1)
    head[:, 4] = np.random.default_rng(0).permutation(120) / 512 + 0.25  # No two tie.
    for threshold in [0.3, 0.3007]:
        given = tensors(head, dtype)
        expected = theirs.non_max_suppression(given.clone(), threshold)
        assert_same_tensors(nms_bench.non_max_suppression([given, None], threshold), expected)


def test_an_nms_free_head_is_only_filtered(theirs, tensors):
    rows = random_head(2, 900, 2, 3).transpose(0, 2, 1).copy()
    rows[..., 5] = np.arange(900) % 7
    for head, options in [
        (rows[..., :6], {"max_det": 20}),
        (rows, {"end2end": True, "classes": [3]}),
    ]:
        ours = nms_bench.non_max_suppression(tensors(head), 0.001, **options)
        assert_same_tensors(ours, theirs.non_max_suppression(tensors(head), 0.001, **options))


@pytest.fixture
def calls(monkeypatch):
    """The names of the core's functions that have run."""
    seen = []

    def spy(name, function):
        return lambda *given: seen.append(name) or function(*given)

    monkeypatch.setattr(
        nms_bench._core, "detection_rows", spy("head", nms_bench._core.detection_rows)
    )
    monkeypatch.setitem(nms_bench._boxes.SOLVERS, "nms", spy("boxes", nms_bench._core.kept_rows))
    return seen


@pytest.mark.parametrize("config", ["yolo11n.yaml", "yolo11n-pose.yaml", "yolo11n-obb.yaml"])
def test_a_patched_model_calls_ours(theirs, calls, config):
    model = pytest.importorskip("ultralytics").YOLO(config)
    image = np.zeros((64, 64, 3), np.uint8)

    def predict():
        return model.predict(image, imgsz=64, conf=1e-9, max_det=5, verbose=False, device="cpu")[0]

    predict()
    with nms_bench.patch("ultralytics"):
        assert len(predict()) > 0  # An untrained model's scores tie, so the rows may differ.
    predict()
    assert calls == ["head"]


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_torchvision_is_patched_however_it_was_imported(calls):
    torch, ops = pytest.importorskip("torch"), pytest.importorskip("torchvision").ops
    boxes, scores, classes = map(torch.tensor, scene(40))
    original = globals()["imported_by_name"] = ops.nms
    swap = nms_bench.patch("torchvision")
    try:
        nms_bench.patch("torchvision").undo()  # It undoes only what it did, which is nothing.
        globals()["imported_by_name"](boxes, scores, iou_threshold=0.5)
        ops.boxes.batched_nms(boxes, scores, classes, 0.5)
        assert calls == ["boxes"] * 2
        if hasattr(torch.jit, "script"):  # Newer versions of PyTorch have no TorchScript.
            assert torch.jit.script(ops.nms)(boxes, scores, 0.5).equal(original(boxes, scores, 0.5))
    finally:
        swap.undo()
    assert ops.nms is ops.boxes.nms is globals().pop("imported_by_name") is original


def test_only_known_libraries_are_patched():
    with pytest.raises(ValueError, match="choose from ultralytics, torchvision"):
        nms_bench.patch("mmcv")


@pytest.mark.parametrize("is_patched", [False, True])
def test_a_recording_has_true_classes_and_the_threshold(theirs, tmp_path, is_patched):
    head = pytest.importorskip("torch").tensor(random_head(2, 200, 6))
    with (
        nms_bench.patch() if is_patched else nms_bench.Patch([]),
        nms_bench.record(tmp_path / "mine.npz"),
    ):
        expected = theirs.non_max_suppression(head.clone(), 0.25, 0.6)
    boxes, scores, classes, images = nms_bench.load(tmp_path / "mine.npz")
    assert (set(classes), set(images), np.load(tmp_path / "mine.npz")["iou_threshold"]) == (
        set(range(6)),
        {0, 1},
        0.6,
    )
    kept = nms_bench.batched_nms(boxes, scores, classes, 0.6, images=images)
    np.testing.assert_array_equal(boxes[kept], np.concatenate(expected)[:, :4])


def test_a_recording_may_be_the_head_itself(theirs, tmp_path):
    head = pytest.importorskip("torch").tensor(random_head(2, 200, 6))
    with nms_bench.record(tmp_path / "head.npy"):
        for image in head:
            theirs.non_max_suppression(image[None].clone())
    np.testing.assert_array_equal(np.load(tmp_path / "head.npy"), head)


def test_a_recording_leaves_out_the_warm_up(theirs, tmp_path):
    head = pytest.importorskip("torch").tensor(random_head(1, 200, 6))
    backend = {"__name__": "ultralytics.nn.autobackend", "theirs": theirs, "head": head}
    with nms_bench.record(tmp_path / "head.npy"):
        exec("def warmup(): theirs.non_max_suppression(head[..., :16].clone())\nwarmup()", backend)
        theirs.non_max_suppression(head.clone())
    np.testing.assert_array_equal(np.load(tmp_path / "head.npy"), head)


def test_patching_inside_a_recording_is_refused(theirs, tmp_path):
    with (
        pytest.raises(RuntimeError, match=r"call patch\(\) before"),
        nms_bench.record(tmp_path / "a.npz"),
    ):
        nms_bench.patch()

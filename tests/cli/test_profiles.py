"""--like against the real libraries that this interpreter has; see scripts/test-libraries."""

import numpy as np
import pytest

RECORDED = ["deploy", "crowd", "anchors", "validation", "batch", "mosaic"]


def torchvision_on(device):
    def load():
        torch = pytest.importorskip("torch")
        ops = pytest.importorskip("torchvision.ops")
        if device == "cuda" and not torch.cuda.is_available():
            pytest.skip("PyTorch finds no GPU")

        def nms(boxes, scores, iou):
            return ops.nms(
                torch.tensor(boxes).to(device), torch.tensor(scores).to(device), iou
            ).cpu()

        return nms

    return load


def onnx_runtime():
    runtime = pytest.importorskip("onnxruntime")
    model = pytest.importorskip("onnx.parser").parse_model("""
        <ir_version: 6, opset_import: ["" : 11]>
        nms (float[1, N, 4] boxes, float[1, 1, N] scores,
             int64[1] cap, float[1] iou, float[1] least)
            => (int64[K, 3] kept) { kept = NonMaxSuppression(boxes, scores, cap, iou, least) }
    """)
    session = runtime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )

    def nms(boxes, scores, iou, score_min=-np.inf, max_per_class=2**31 - 1):
        inputs = {"boxes": boxes[None][..., [1, 0, 3, 2]], "scores": scores[None, None]}
        inputs |= {"iou": np.float32([iou]), "least": np.float32([score_min])}
        return session.run(None, inputs | {"cap": np.int64([max_per_class])})[0][:, 2]

    return nms


def opencv():
    cv2 = pytest.importorskip("cv2")

    def nms(boxes, scores, iou, score_min=0, top_k=0):
        corners = boxes.astype(np.float64)
        rectangles = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).tolist()
        return cv2.dnn.NMSBoxes(rectangles, scores.tolist(), score_min, iou, top_k=top_k)

    return nms


def tensorflow():
    image = pytest.importorskip("tensorflow").image
    return lambda boxes, scores, iou: image.non_max_suppression(
        boxes, scores, len(scores), float(iou)
    )


def mxnet():
    nd = pytest.importorskip("mxnet").nd

    def nms(boxes, scores, iou):
        data = np.column_stack([np.arange(len(scores)), scores, boxes])
        rows = nd.contrib.box_nms(nd.array(data), overlap_thresh=iou).asnumpy()[:, 0]
        return rows[rows >= 0]

    return nms


LIBRARIES = {
    "tensorflow": tensorflow,
    "mxnet": mxnet,
    "torchvision": torchvision_on("cuda"),
    "torchvision-cpu": torchvision_on("cpu"),
    "onnx": onnx_runtime,
    "opencv": opencv,
}


class Rival:
    def __init__(self, bench, like):
        self.bench, self.like, self.nms = bench, like, LIBRARIES[like]()

    def kept(self, rows, iou, **options):
        """One call for each image and class, put in the contract's order."""
        scores = rows["scores"]
        images = rows.get("images", np.zeros(len(scores), int))
        groups = images.astype(np.int64) * 2**32 + rows.get("classes", 0)
        kept = []
        for group in np.unique(groups):
            own = np.flatnonzero(groups == group)
            answer = self.nms(rows["boxes"][own], scores[own], iou, **options)
            kept += own[np.asarray(answer, int).ravel()].tolist()
        return sorted(kept, key=lambda row: (images[row], -scores[row]))

    def check(self, rows, iou, **options):
        """Returns whether the contract's answer is another."""
        np.savez(self.bench.folder / "rows.npz", **rows)
        common = ["rows.npz", "--iou", iou]
        common += [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        ours = self.bench.kept(*common, "--like", self.like, "--no-class-shift")
        theirs = self.kept(rows, iou, **options)
        assert ours == theirs if "classes" not in rows else sorted(ours) == sorted(theirs)
        return ours != self.bench.kept(*common)


@pytest.fixture(params=LIBRARIES)
def rival(request, bench):
    return Rival(bench, request.param)


def recorded(bench, name):
    bench.run("export", name, "recorded.npz")
    return dict(np.load(bench.folder / "recorded.npz"))


def on_a_lattice(seed, flipped=0.0, least_side=1):
    """Exact simple ratios, and tied, zero and negative scores."""
    random = np.random.default_rng(seed)
    corners = random.integers(-20, 20, (900, 2))
    boxes = np.hstack([corners, corners + random.integers(least_side, 11, (900, 2))])
    for axis in (0, 1):
        turned = random.random(900) < flipped
        boxes[turned, axis::2] = boxes[turned, axis::2][:, ::-1]
    return {"boxes": np.float32(boxes), "scores": np.float32(random.integers(-2, 9, 900) / 8)}


def pairs_near(iou):
    """Each has a row of the plane to itself, and an IoU within a few float32 steps of `iou`."""
    random = np.random.default_rng(1)
    width = np.float32(random.uniform(1, 900, 1500))
    shared = np.float32(width * (iou + random.integers(-3, 4, 1500) * 2.0**-25).clip(1e-9, 1))
    boxes = np.zeros((3000, 4), np.float32)
    boxes[:, 1] = np.arange(1500).repeat(2) * 2
    boxes[:, 2] = np.stack([width, shared], 1).ravel()
    boxes[:, 3] = boxes[:, 1] + 1  # So that every product is exact, fused or not.
    return {"boxes": boxes, "scores": np.float32(np.arange(3000, 0, -1))}


@pytest.mark.parametrize("name", RECORDED)
def test_recorded_sets(rival, bench, name):
    rival.check(recorded(bench, name), 0.6)


def test_pairs_at_the_threshold(rival):
    differs = [rival.check(pairs_near(iou), iou) for iou in (0, 0.1, 0.3, 0.5, 0.6, 0.65, 0.7, 1)]
    assert any(differs) == (rival.like in ("torchvision-cpu", "opencv"))


def test_ties_and_exact_ratios(rival):
    differs = [rival.check(on_a_lattice(2), iou) for iou in (0, 0.1, 0.2, 0.25, 0.4, 0.5, 0.6, 1)]
    assert any(differs) == (rival.like in ("torchvision-cpu", "opencv", "mxnet"))


def test_flipped_and_empty_boxes(rival):
    for iou in (0, 0.5, 1):
        rival.check(on_a_lattice(3, least_side=0), iou)
        differs = rival.check(on_a_lattice(4, flipped=0.1, least_side=0), iou)
        if iou == 0.5:
            assert differs == (rival.like in ("onnx", "tensorflow", "opencv", "mxnet"))


@pytest.mark.parametrize(("like", "cap"), [("onnx", "max_per_class"), ("opencv", "top_k")])
def test_filters_and_caps(bench, like, cap):
    rival = Rival(bench, like)
    rival.check(on_a_lattice(5), 0.3, score_min=0.25)
    rival.check(on_a_lattice(5), 0.3, score_min=0.25, **{cap: 40})


def with_classes(count):
    """The classes are large enough for a shift to round the boxes, and some boxes are negative."""
    random = np.random.default_rng(count)
    corners = random.uniform(-1, 1, (count, 2)) * np.sqrt(count) / 2
    return {
        "boxes": np.float32(np.hstack([corners, corners + random.uniform(3, 11, (count, 2))])),
        "scores": np.float32((1 + random.permutation(count)) / count),
        "classes": random.choice([0, 1, 20_000], count),
    }


def ours(bench, rows, *flags):
    """The kept rows, and their new scores if the rule has any."""
    np.savez(bench.folder / "rows.npz", **rows)
    lines = [line.split() for line in bench.run("apply", "rows.npz", *flags).stdout.splitlines()]
    return [int(line[0]) for line in lines], [float(score) for line in lines for score in line[1:]]


def assert_same(answer, their_rows, their_scores):
    assert answer[0] == np.ravel(their_rows).tolist()
    np.testing.assert_allclose(answer[1], np.ravel(their_scores), rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize(
    ("like", "device", "most"), [("torchvision-cpu", "cpu", 1000), ("torchvision", "cuda", 25_000)]
)
def test_classes_are_torchvision_s_on_either_side_of_its_limit(bench, like, device, most):
    torch = pytest.importorskip("torch")
    ops = pytest.importorskip("torchvision.ops")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    for count in (most, most + 1):
        rows = with_classes(count)
        tensors = [torch.tensor(column).to(device) for column in rows.values()]
        theirs = ops.batched_nms(*tensors, 0.5).tolist()
        assert ours(bench, rows, "--like", like)[0] == theirs
        compared = ours(bench, rows, "--like", like, "--no-class-shift")[0]
        assert (compared == theirs) == (count > most)


def test_classes_are_ultralytics_s(bench, monkeypatch):
    monkeypatch.setenv("YOLO_OFFLINE", "true")
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(bench.folder))
    torch = pytest.importorskip("torch")
    suppress = pytest.importorskip("ultralytics.utils.nms").non_max_suppression
    rows = with_classes(3000)
    rows["boxes"] = np.round(rows["boxes"] * 256) / 256  # So that the centres are exact.
    rows["classes"] = np.minimum(rows["classes"], 79)
    low, high = rows["boxes"][:, :2], rows["boxes"][:, 2:]
    by_class = np.eye(80, dtype="f4")[rows["classes"]] * rows["scores"][:, None]
    head = torch.tensor(np.hstack([(low + high) / 2, high - low, by_class]).T[None])
    theirs = suppress(head, iou_thres=0.5, max_det=3000, return_idxs=True)[1][0].tolist()
    flags = ["--like", "ultralytics", "--max-out", 3000]
    assert ours(bench, rows, *flags)[0] == theirs
    assert ours(bench, rows, *flags, "--no-class-shift")[0] != theirs


def test_classes_are_those_of_opencv_s_batched_call(bench):
    cv2 = pytest.importorskip("cv2")
    rows = recorded(bench, "validation")
    corners = rows["boxes"].astype(np.float64)
    rectangles = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).tolist()
    theirs = cv2.dnn.NMSBoxesBatched(rectangles, rows["scores"], rows["classes"], 0, 0.5)
    assert ours(bench, rows, "--like", "opencv")[0] == np.ravel(theirs).tolist()


def untied(seed):
    """Whole-numbered boxes with scores that no decay makes equal. The first is 0."""
    scores = np.random.default_rng(seed).random(900)
    scores[0] = 0
    return on_a_lattice(seed) | {"scores": np.float32(scores)}


@pytest.mark.parametrize("least", [-np.inf, 0, 0.2])
def test_soft_nms_is_tensorflow_s(bench, least):
    image = pytest.importorskip("tensorflow").image
    rows = untied(7)
    for sigma in (0.5, 2):
        theirs = image.non_max_suppression_with_scores(
            *rows.values(), 900, 0.5, float(least), float(sigma)
        )
        flags = ["--like", "tensorflow", "--rule", "soft-gaussian", "--sigma", sigma]
        assert_same(ours(bench, rows, *flags, f"--score-min={least}"), *theirs)


@pytest.mark.parametrize(("rule", "method"), [("soft-linear", 1), ("soft-gaussian", 2)])
def test_soft_nms_is_opencv_s(bench, rule, method):
    cv2 = pytest.importorskip("cv2")
    rows = untied(8)
    low, high = rows["boxes"][:, :2], rows["boxes"][:, 2:]
    rectangles = np.hstack([low, high - low]).astype(int).tolist()
    for iou, least in [(0.1, 0), (0.3, 0.01), (0.5, 0.2)]:
        scores, kept = cv2.dnn.softNMSBoxes(rectangles, rows["scores"], least, iou, 0, 0.5, method)
        flags = ["--like", "opencv", "--rule", rule, "--iou", iou, "--score-min", least]
        assert_same(ours(bench, rows, *flags), kept, scores)


def rotated(rows, half_turn):
    low, high = rows["boxes"][:, :2], rows["boxes"][:, 2:]
    random = np.random.default_rng(9)
    sizes = (high - low) * random.choice([0.3, 1], (len(low), 1))
    angles = random.uniform(-half_turn, half_turn, (len(low), 1))
    return rows | {"boxes": np.float32(np.hstack([(low + high) / 2, sizes, angles]))}


def test_rotated_nms_is_opencv_s(bench):
    cv2 = pytest.importorskip("cv2")
    rows = rotated(with_classes(900), 180)
    del rows["classes"]
    rectangles = [((x, y), (w, h), angle) for x, y, w, h, angle in rows["boxes"].tolist()]
    for iou in (0.1, 0.5, 0.9):
        theirs = np.ravel(cv2.dnn.NMSBoxesRotated(rectangles, rows["scores"], 0, iou)).tolist()
        flags = ["--rule", "rotated", "--iou", iou]
        assert ours(bench, rows, *flags, "--like", "opencv")[0] == theirs
        assert ours(bench, rows, *flags)[0] != theirs


@pytest.mark.parametrize("count", [900, 9999, 10_000])
@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("--overlap divide", {"type": "nms"}),  # Its CPU kernel divides.
        ("--rule soft-linear", {"type": "soft_nms", "method": "linear"}),
        ("--rule soft-gaussian", {"type": "soft_nms", "method": "gaussian"}),
        ("--rule rotated", {"type": "nms_rotated"}),
    ],
)
def test_each_rule_is_that_of_mmcv_s_batched_call(bench, count, flags, settings):
    torch = pytest.importorskip("torch")
    ops = pytest.importorskip("mmcv.ops")
    if "rotated" in flags and count > 900:
        pytest.skip("mmcv's CPU kernel clips every pair, which is too slow at this size")
    rows = rotated(with_classes(count), np.pi) if "rotated" in flags else with_classes(count)
    boxes, kept = ops.batched_nms(
        *map(torch.tensor, rows.values()), settings | {"iou_threshold": 0.5}
    )
    our_rows, our_scores = ours(bench, rows, "--like", "mmcv", *flags.split())
    assert sorted(our_rows) == sorted(kept.tolist())  # Scores a rounding apart may change places.
    if our_scores:
        by_row = np.array(our_scores)[np.argsort(our_rows)]
        np.testing.assert_allclose(by_row, boxes[kept.argsort(), -1], rtol=1e-4)

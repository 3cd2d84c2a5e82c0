"""IoS and ProbIoU, against the libraries that use them."""

import numpy as np
import pytest
from support import scene

import nms_bench
from nms_bench import batched_nms, nms, soft_nms


@pytest.fixture
def ultralytics(monkeypatch, tmp_path):
    monkeypatch.setenv("YOLO_OFFLINE", "true")
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))
    pytest.importorskip("ultralytics.utils.nms")
    return pytest.importorskip("ultralytics.utils")


def untied(count):
    return np.float32(np.random.default_rng(3).permutation(count) + 1) / count


def aerial(count):
    """In radians, with classes."""
    boxes, _, classes, _ = nms_bench.load(f"aerial:{count}:5", rotated=True)
    boxes[:, 4] = np.radians(boxes[:, 4])
    return boxes, untied(count), classes


@pytest.mark.parametrize("iou", [0.1, 0.45, 0.7])
def test_rotated_rows_are_ultralytics_s(arrays, ultralytics, iou):
    torch = pytest.importorskip("torch")
    boxes, scores, classes = columns = aerial(1500)
    by_class = np.eye(5, dtype="f4")[classes] * scores[:, None]
    head = torch.tensor(np.hstack([boxes[:, :4], by_class, boxes[:, 4:]]).T[None])
    theirs = ultralytics.nms.non_max_suppression(
        head, iou_thres=iou, nc=5, rotated=True, return_idxs=True
    )[1][0].tolist()
    assert (
        batched_nms(*map(arrays, columns), iou, rotated=True, like="ultralytics").tolist() == theirs
    )


@pytest.mark.parametrize("scale", [1, 1e-2, 3e-4])
def test_probiou_is_ultralytics_s_at_any_scale(arrays, ultralytics, scale):
    boxes, scores, _ = aerial(700)
    boxes = boxes * [scale, scale, scale, scale, 1]
    order = np.argsort(-scores)
    overlaps = np.triu(ultralytics.metrics.batch_probiou(boxes[order], boxes[order]).numpy(), 1)
    given = arrays(boxes, "float64"), arrays(scores, "float64")
    options = {"measure": "probiou", "rotated": True, "radians": True}
    for iou in (0.001, 0.3, 0.8):
        expected = order[overlaps.max(axis=0) <= iou].tolist()
        assert nms(*given, iou, rule="fast", **options).tolist() == expected
    squares = overlaps.clip(0) ** 2
    expected = np.empty(700)
    expected[order] = scores[order] * np.exp(
        -2 * (squares - squares.max(axis=0)[:, None]).max(axis=0)
    )
    kept, lowered = map(arrays.host, soft_nms(*given, rule="matrix", score_floor=0, **options))
    np.testing.assert_allclose(lowered, expected[kept], rtol=1e-7)
    assert len(kept) == 700


@pytest.mark.parametrize("iou", [0.3, 0.8])
def test_ios_is_supervision_s(arrays, iou):
    sv = pytest.importorskip("supervision")
    boxes, _, classes = scene(800)
    scores = untied(800)
    mask = sv.box_non_max_suppression(
        np.column_stack([boxes, scores, classes]), iou, sv.OverlapMetric.IOS
    )
    kept = batched_nms(*map(arrays, (boxes, scores, classes)), iou, measure="ios").tolist()
    assert sorted(kept) == np.flatnonzero(mask).tolist()
    assert len(kept) < len(batched_nms(boxes, scores, classes, iou))


def test_ios_at_the_threshold_is_sahi_s(arrays):
    combine = pytest.importorskip("sahi.postprocess.combine")
    pytest.importorskip("sahi.postprocess.backends").set_postprocess_backend("numpy")
    corners = np.random.default_rng(0).integers(0, 40, (600, 2))
    sides = np.random.default_rng(1).integers(1, 9, (600, 2))
    boxes, scores = np.float32(np.hstack([corners, corners + sides])), untied(600)
    theirs = combine.nms(np.column_stack([boxes, scores, np.zeros(600, "f4")]), "IOS", 0.5)
    given = arrays(boxes), arrays(scores), 0.5
    assert nms(*given, measure="ios", iou_compare="ge").tolist() == list(theirs)
    assert nms(*given, measure="ios").tolist() != list(theirs)


def test_rotated_ios_is_that_of_a_polygon_library(arrays):
    shapely = pytest.importorskip("shapely")
    boxes, scores, _ = aerial(300)
    x, y, width, height, angle = boxes.astype("f8").T[..., None]
    corners = np.exp(1j * angle) * (width * [1, 1, -1, -1] + height * [1j, -1j, -1j, 1j]) / 2
    polygons = shapely.polygons(np.stack([corners.real + x, corners.imag + y], axis=2))
    areas, kept = shapely.area(polygons), []
    for row in np.argsort(-scores).tolist():
        shared = shapely.area(shapely.intersection(polygons[kept], polygons[row]))
        if not (shared / np.minimum(areas[kept], areas[row]) > 0.7).any():
            kept.append(row)
    options = {"measure": "ios", "rotated": True, "radians": True}
    assert nms(arrays(boxes), arrays(scores), 0.7, **options).tolist() == kept

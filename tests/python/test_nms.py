"""nms, batched_nms and padded_nms, on every kind of array."""

import ctypes
import hashlib
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import ROOT, greedy, scene

import nms_bench
from nms_bench import batched_nms, nms, padded_nms


def test_the_recorded_sets_give_their_published_lists(arrays):
    for name, answers in json.loads((ROOT / "datasets/recorded/expected.json").read_text()).items():
        boxes, scores, classes, images = (
            it if it is None else arrays(it) for it in nms_bench.load(name)
        )
        for iou, expected in answers.items():
            if classes is None:
                kept = nms(boxes, scores, float(iou), images=images)
            else:
                kept = batched_nms(boxes, scores, classes, float(iou), images=images)
            text = "".join(f"{row}\n" for row in kept.tolist())
            assert hashlib.sha256(text.encode()).hexdigest() == expected["sha256"]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("count", [0, 1, 700])
def test_the_answer_is_right_and_of_the_same_kind(arrays, dtype, count):
    boxes, scores, classes = scene(count)
    given = arrays(boxes, dtype), arrays(scores, dtype)
    exact = [arrays.host(it).astype("f8" if dtype == "float64" else "f4") for it in given]
    kept = batched_nms(*given, arrays(classes), 0.3)
    assert kept.tolist() == greedy(*exact, 0.3, classes)
    assert nms(*given, 0.3).tolist() == greedy(*exact, 0.3)
    assert type(kept) is type(given[0])
    assert str(getattr(kept, "device", "")) == str(getattr(given[0], "device", ""))
    assert str(kept.dtype).endswith("int32" if arrays.name == "jax" else "int64")


def test_every_float16_is_widened_exactly(arrays):
    scores = np.arange(2**16, dtype="u2").view("f2")
    kept = nms(arrays(np.zeros((2**16, 4), "f2")), arrays(scores), 0.5).tolist()
    assert (
        kept
        == np.argsort(-scores.astype("f4"), kind="stable")[: (~np.isnan(scores)).sum()].tolist()
    )


def test_a_float64_column_is_never_narrowed(arrays):
    scores = arrays([1, 1 + 1e-12], "float64")
    assert nms(arrays([[0, 0, 1, 1]] * 2, "float32"), scores, 0.5).tolist() == [1]


def test_views_are_read_where_they_lie(arrays):
    boxes, scores, classes = scene(900)
    table = np.column_stack([scores, boxes, classes]).astype("f4")
    given = arrays(table)
    for rows in [slice(None), slice(1, None, 3), *[slice(None, None, -1)] * (not arrays.is_torch)]:
        kept = batched_nms(given[rows, 1:5], given[rows, 0], given[rows, 5], 0.4)
        assert kept.tolist() == greedy(boxes[rows], scores[rows], 0.4, classes[rows])
    expected = greedy(boxes, scores, 0.4)
    assert nms(arrays(boxes.T.copy()).T, arrays(scores), 0.4).tolist() == expected
    unaligned = arrays(np.append(np.float32(0), boxes))[1:].reshape(-1, 4)
    assert nms(unaligned, arrays(scores), 0.4).tolist() == expected
    assert np.array_equal(arrays.host(given), table)


def test_numpy_arrays_of_any_making_will_do():
    boxes, scores, _ = scene(50)
    expected = greedy(boxes, scores, 0.2)
    packed = np.zeros(50, [("flag", "u1"), ("box", "f4", 4), ("score", "f4")])
    packed["box"], packed["score"] = boxes, scores
    assert nms(packed["box"], packed["score"], 0.2).tolist() == expected
    assert nms(boxes.astype(">f4"), np.frombuffer(scores.tobytes(), "f4"), 0.2).tolist() == expected
    same = np.broadcast_to(np.float32(1), 50)
    kept = nms(boxes, same, np.float32(0.25))
    assert kept.tolist() == greedy(boxes, same, 0.25)
    assert kept.flags.writeable


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int32", "float16", "float32"])
def test_classes_of_any_type_will_do(arrays, dtype):
    boxes, scores, classes = scene(200)
    kept = batched_nms(arrays(boxes), arrays(scores), arrays(classes > 0, dtype), 0.3)
    assert kept.tolist() == greedy(boxes, scores, 0.3, classes > 0)


@pytest.mark.parametrize("misfit", [2**32, -(2**31) - 1, 0.5, np.nan])
def test_a_class_that_is_no_int32_is_never_taken_for_another(arrays, misfit):
    boxes, scores = map(arrays, scene(70_000)[:2])
    classes = np.append(np.full(69_999, -(2**31)), misfit)
    if arrays.name == "jax":
        classes = np.where(classes == -(2**31) - 1, -(2**32), classes).astype("f4")
    with pytest.raises(ValueError, match="whole numbers that fit in int32"):
        batched_nms(boxes, scores, arrays(classes), 0.5)
    kept, count = padded_nms(boxes, scores, 0.5, images=arrays(classes))
    assert (int(count), set(kept.tolist())) == (-1, {-1})


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"score_min": 0.5, "top_k": 150}, "--score-min 0.5 --top-k 150"),
        ({"max_per_class": 9, "max_out": 20}, "--max-per-class 9 --max-out 20"),
        ({"agnostic": True, "top_k": sys.maxsize, "threads": 2}, "--agnostic"),
        ({"max_out": 0}, "--max-out 0"),
        ({"like": "faster-rcnn", "max_out": None}, "--like faster-rcnn"),
        ({"like": "opencv"}, "--like opencv"),
        ({"like": "torchvision-cpu"}, "--like torchvision-cpu"),
        ({"score_min": 0.1, "like": "ultralytics"}, "--like ultralytics --score-min 0.1"),
    ],
)
def test_the_keywords_are_the_commands_flags(arrays, tmp_path, options, flags):
    columns = [arrays(it) for it in [*scene(600), np.arange(600) % 2]]
    nms_bench.save(tmp_path / "set.npz", *columns)
    command = [sys.executable, "-m", "nms_bench", "apply", tmp_path / "set.npz", *flags.split()]
    expected = list(map(int, subprocess.check_output(command).split()))
    assert batched_nms(*columns[:3], 0.5, images=columns[3], **options).tolist() == expected
    kept, count = padded_nms(*columns[:2], 0.5, idxs=columns[2], images=columns[3], **options)
    assert (kept.tolist(), int(count)) == (expected + [-1] * (600 - len(expected)), len(expected))


def test_each_algorithm_runs_on_its_own_device(arrays):
    boxes, scores, _ = scene(1500)
    for name in [
        "cpu-reference",
        "cpu-cluster",
        "cpu-tuned",
        "cuda-bitmask",
        "cuda-sync",
        "cuda-chunked",
        "cuda-cluster",
        "cuda-tuned",
    ]:
        if name.startswith("cuda") == arrays.is_on_gpu:
            assert name in nms_bench.algorithms()
            kept = nms(arrays(boxes), arrays(scores), 0.5, algorithm=name)
            assert kept.tolist() == greedy(boxes, scores, 0.5)
        else:
            with pytest.raises(ValueError, match=f"{name} runs on .*, but boxes is on"):
                nms(arrays(boxes), arrays(scores), 0.5, algorithm=name)


def test_like_brings_the_librarys_class_shift(arrays):
    boxes = arrays(
        [[10, 10, 49, 49], [-40, -40, -1, -1], [0, 0, 10, 1], [0, 0, 5.02, 1]], "float32"
    )
    given = boxes, arrays([0.9, 0.8, 0.7, 0.6], "float32"), arrays([0, 1, 79, 79]), 0.5
    for like, expected in [(None, [0, 1, 2]), ("mmcv", [0, 2]), ("ultralytics", [0, 1, 2, 3])]:
        assert batched_nms(*given, like=like).tolist() == expected


def test_opencvs_quirk_is_followed_or_refused(arrays):
    given = arrays([[0, 0, 0, 0], [9, 9, 9, 9]], "float32"), arrays([1, 2], "float32"), 0.5
    if not arrays.is_on_gpu:
        assert nms(*given, like="opencv").tolist() == [1]
    with pytest.raises(ValueError, match="only cpu-reference and cpu-tuned"):
        nms(*given, like="opencv", algorithm=None if arrays.is_on_gpu else "cpu-cluster")


def test_a_soft_rule_names_the_keyword_that_avoids_opencvs_quirk():
    given = np.array([[0, 0, 0, 0], [9, 9, 9, 9]], "f4"), np.array([1, 2], "f4"), 0.5
    with pytest.raises(ValueError, match='overlap="divide"'):
        nms(*given, like="opencv", rule="soft-linear")
    assert nms(*given, like="opencv", rule="soft-linear", overlap="divide").tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [str, bytes])
def test_class_names_are_refused_with_a_way_to_number_them(dtype):
    boxes, scores = np.array([[0, 0, 9, 9]] * 3, "f4"), np.array([3, 2, 1], "f4")
    names = np.array(["dog", "cat", "dog"], dtype)
    with pytest.raises(TypeError, match=r"idxs .* holds text; np\.unique"):
        batched_nms(boxes, scores, names, 0.5)
    numbers = np.unique(names, return_inverse=True)[1]
    assert batched_nms(boxes, scores, numbers, 0.5).tolist() == [0, 1]


@pytest.mark.parametrize(("count", "max_out"), [(0, None), (0, 3), (5, 0), (5, 300), (400, 7)])
def test_the_padded_length_is_max_out(arrays, count, max_out):
    boxes, scores, _ = scene(count)
    expected = greedy(boxes, scores, 0.5)[:max_out]
    kept, found = padded_nms(arrays(boxes), arrays(scores), 0.5, max_out=max_out)
    assert kept.tolist() == expected + [-1] * ((max_out or 0) - len(expected))
    assert (tuple(found.shape), int(found)) == ((), len(expected))


def test_an_empty_list_needs_no_width(arrays):
    assert batched_nms(arrays([]), arrays([]), arrays([]), 0.5).tolist() == []


def test_invalid_rows_are_dropped(arrays):
    boxes = arrays([[0, 0, np.inf, 1], [0, 0, 1, 1], [0, 0, 1, 1]], "float32")
    assert nms(boxes, arrays([3, np.nan, 1], "float32"), 0.5).tolist() == [2]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (
            {"boxes": np.zeros((3, 5))},
            ValueError,
            r"boxes must have the shape \[N, 4\], or \[N, 5\] with rotated=True, not \[3, 5\]",
        ),
        ({"boxes": np.zeros((1, 1, 3, 4))}, ValueError, r"not \[1, 1, 3, 4\]"),
        ({"boxes": np.zeros(())}, ValueError, r"not \[\]"),
        (
            {"scores": np.zeros(2)},
            ValueError,
            r"scores must have the shape \[N\] = \[3\], not \[2\]",
        ),
        ({"idxs": np.zeros((3, 1))}, ValueError, "idxs must have the shape"),
        ({"images": np.zeros(4)}, ValueError, "images must have the shape"),
        ({"boxes": np.zeros((3, 4), "i4")}, TypeError, "boxes must be float16, .*, not int32"),
        ({"scores": np.zeros(3, "c8")}, TypeError, "scores must hold integers, or real floats"),
        ({"boxes": [[0, 0, 1, 1]] * 3}, TypeError, "boxes must be an array .*, not a Python list"),
        ({"scores": [1, 2, 3]}, TypeError, "scores must be an array .*, not a Python list"),
        ({"idxs": (1, 2, 3)}, TypeError, "idxs must be an array .*, not a Python tuple"),
        ({"boxes": np.float32(1)}, TypeError, "boxes must be an array .*, not a NumPy scalar"),
        ({"scores": np.float64(1)}, TypeError, "scores must be an array .*, not a NumPy scalar"),
        ({"scores": None}, TypeError, "scores must be an array .*, not None"),
        ({"idxs": np.full(3, 0.5)}, ValueError, "idxs .*must hold whole numbers"),
        ({"images": np.full(3, 0.5)}, ValueError, "images must hold whole numbers"),
        ({"idxs": None}, TypeError, "idxs must be an array"),
        ({"iou_threshold": "0.5"}, TypeError, "iou_threshold must be a number, not str"),
        ({"iou_threshold": 50, "rule": "fast"}, ValueError, r"must lie in \[0, 1\]"),
        ({"top_k": 1.5}, TypeError, "top_k must be an integer, not float"),
        ({"max_out": -1}, ValueError, "must be 0 or more"),
        ({"threads": 0}, ValueError, "thread count"),
        ({"like": "yolo"}, ValueError, "choose from torchvision"),
        ({"algorithm": "fast"}, ValueError, "choose from cpu-reference"),
        ({"max_output": 3}, TypeError, "unexpected keyword 'max_output'"),
    ],
)
def test_a_bad_call_is_named(arrays, change, error, message):
    call = {
        "boxes": np.zeros((3, 4)),
        "scores": np.zeros(3),
        "idxs": np.zeros(3),
        "iou_threshold": 0.5,
    }
    made = {
        key: arrays(it) if isinstance(it, np.ndarray) else it for key, it in (call | change).items()
    }
    with pytest.raises(error, match=message):
        batched_nms(**made)


@pytest.mark.parametrize(
    ("dtype", "misfit"), [("f2", 1.5), ("f4", 0.9), ("f8", np.nan), ("i8", 2**60 + 1)]
)
def test_the_first_class_that_is_no_int32_is_shown(dtype, misfit):
    idxs = np.array([misfit, misfit, 7], dtype)[::-1]
    with pytest.raises(ValueError, match=f"^idxs must hold .*, but row 1 has {misfit}$"):
        batched_nms(np.zeros((3, 4)), np.zeros(3), idxs, 0.5, images=np.zeros(3))


def test_an_array_that_cannot_be_read_is_refused_before_any_work():
    with pytest.raises(ValueError, match="more than 100,000,000 rows"):
        nms(np.broadcast_to(0.0, (2**32 + 1, 4)), np.broadcast_to(0.0, 2**32 + 1), 0.5)
    with pytest.raises(TypeError, match="its mask would be lost"):
        nms(np.zeros((1, 4)), np.ma.array([1.0], mask=[True]), 0.5)
    with pytest.raises(TypeError, match="boxes cannot be shared"):
        nms(np.full((1, 4), "a"), np.zeros(1), 0.5)


def test_threads_do_not_disturb_each_other(arrays):
    scenes = [scene(count, count) for count in (40, 300, 1000, 3000)]

    def answers(columns):
        given = [arrays(column) for column in columns]
        return {tuple(batched_nms(*given, 0.5).tolist()) for _ in range(30)}

    with ThreadPoolExecutor(len(scenes)) as pool:
        for (boxes, scores, classes), seen in zip(scenes, pool.map(answers, scenes), strict=True):
            assert seen == {tuple(greedy(boxes, scores, 0.5, classes))}


def test_another_thread_runs_during_a_call():
    boxes, scores, _ = scene(5000)
    gate, has_run = threading.Event(), []
    other = threading.Thread(target=lambda: has_run.append(gate.wait()))
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So that only a call can let go of the interpreter.
    try:
        other.start()
        gate.set()
        assert any(len(nms(boxes, scores, 0.5)) and has_run for _ in range(2000))
    finally:
        sys.setswitchinterval(usual)
        other.join()


def test_a_process_forked_after_a_threaded_call_still_answers():
    code = """if True:
        import os, signal, nms_bench
        boxes, scores = nms_bench.load("uniform:20000")[:2]
        kept = nms_bench.nms(boxes, scores, 0.5, threads=2).tolist()
        if os.fork() == 0:
            signal.alarm(30)
            os._exit(nms_bench.nms(boxes, scores, 0.5, threads=2).tolist() != kept)
        print(os.wait()[1])"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0\n"


def test_importing_brings_in_no_other_library():
    code = "import sys, nms_bench; print({'torch', 'jax', 'cupy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_call_leaves_a_thread_without_a_context_as_it_was(on_gpu):
    """Choosing the previous GPU instead would create a context on GPU 0."""
    boxes, scores, _ = map(on_gpu, scene(600))
    expected = nms(boxes, scores, 0.5).tolist()

    def context():
        current = ctypes.c_void_p()
        assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(current)) == 0
        return current.value

    with ThreadPoolExecutor(1) as fresh:
        before, kept, after = fresh.submit(
            lambda: (context(), nms(boxes, scores, 0.5), context())
        ).result()
    assert (before, after) == (None, None)
    assert kept.tolist() == expected


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f4", "f2"])
@pytest.mark.parametrize("count", [0, 1, 5, 300, 3000])
def test_the_quick_call_reads_each_layout_as_the_general_call_does(dtype, count):
    named = {"algorithm": "cpu-tuned"}  # Only the general call takes this keyword.
    random = np.random.default_rng(count)
    corners = random.uniform(0, 20 + count**0.5, (count, 2))
    table = np.column_stack([corners, corners + 9, random.random(count)]).astype(dtype)
    classes = random.integers(-1, 2, 2 * count)
    unaligned = np.append(table.dtype.type(0), table[:, :4]).astype(dtype)[1:].reshape(-1, 4)
    layouts = [table[:, :4], table[:, :4].copy(), np.asfortranarray(table[:, :4]), unaligned]
    for boxes, scores in zip(layouts, [table[:, 4], table[::-1, 4].copy()] * 2, strict=True):
        for threshold in (0.3, 0.6):
            kept = nms(boxes, scores, threshold)
            assert kept.dtype == np.int64
            assert kept.tolist() == nms(boxes, scores, threshold, **named).tolist()
        for idxs in (classes[::2], classes[:count].astype("i4"), classes[:count].astype("u4") % 3):
            kept = batched_nms(boxes, scores, idxs, 0.3)
            assert kept.tolist() == batched_nms(boxes, scores, idxs, 0.3, **named).tolist()


def test_a_type_that_cannot_be_shared_is_named():
    with pytest.raises(TypeError, match=r"boxes cannot be shared .* as object"):
        nms_bench.nms(np.zeros((3, 4), object), np.zeros(3), 0.5)

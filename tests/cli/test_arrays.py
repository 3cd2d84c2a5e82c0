import io
import re
import zipfile

import numpy as np
import pytest
from box_files import ROWS, rows_read, save, write

TABLE = np.array(ROWS)
BOXES = TABLE[:, :4]

# For each of two images and three anchors: cx, cy, w, h and two class scores.
HEAD = np.array([[[10, 20, 4, 8, 0.5, 0.25], [11, 20, 4, 8, 0.25, 0.75], [9, 9, 2, 2, 0, 0]]] * 2)
HEAD_BOXES = [[8, 16, 12, 24], [9, 16, 13, 24], [8, 8, 10, 10]]
HEADS = {
    "yolov8": HEAD.transpose(0, 2, 1),
    "yolov8-transposed": HEAD,
    "yolov5": np.insert(HEAD * [1, 1, 1, 1, 1.25, 1.25], 4, 0.8, axis=2),
}

REFUSED = [
    (np.zeros((3, 7)), [], "its shape is [3,7], which does not say"),
    (np.zeros(4), [], "its shape is [4]"),
    (np.zeros((1, 300, 6)), [], "--columns"),
    (np.zeros((1, 8400, 84), np.float16), [], "--head"),
    (TABLE, ["--columns", "x,y,w,h"], "but --columns has 4"),
    (TABLE[:, [0, 1, 2, 3, 5, 4]], [], "--columns x1,y1,x2,y2,class,score"),
    (np.array([[0, 10, 10, 50, 50], [1, 10, 10, 50, 50]]), [], "--columns image,x1,y1,x2,y2"),
    (TABLE[:, [0, 1, 2, 3, 5]], [], "--columns x1,y1,x2,y2,class"),
    (TABLE[:, [4, 0, 1, 2, 3]], [], "--columns score,x1,y1,x2,y2"),
    (np.array([[7, 0.5, 0.5, 0.25, 0.5]]), [], "--columns yolo"),
    (TABLE, ["--multi-label"], "for a raw YOLO head"),
    (HEAD * 9, ["--head", "yolov8-transposed"], "not a score from 0 to 1"),
    (HEAD, ["--head", "yolov8"], "too few channels are left"),
    (np.array([{"boxes": 1}]), [], "dtype '|O'"),
]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f4", "<f8"])
def test_one_array_reads_the_same_however_it_is_stored(bench, dtype, order):
    array = np.array(ROWS, dtype, order=order)
    assert rows_read(bench, save(bench, "boxes.npy", array)) == ROWS
    np.savez_compressed(bench.folder / "boxes.npz", array)
    assert rows_read(bench, "boxes.npz") == ROWS


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "i8"])
def test_integer_boxes_without_scores_rank_by_row(bench, dtype):
    assert bench.kept(save(bench, "boxes.npy", BOXES.astype(dtype))) == [0]


def test_five_columns_have_no_classes(bench):
    assert bench.kept(save(bench, "boxes.npy", TABLE[:, :5])) == [1]


@pytest.mark.parametrize("order", "CF")
def test_columns_name_those_of_an_array(bench, order):
    array = np.array([[7, 0.5, 99, 4, 8, 10, 20], [8, 0.25, 99, 2, 2, 1, 1]], order=order)
    rows = rows_read(bench, save(bench, "a.npy", array), "--columns", "image,score,_,w,h,x,y")
    assert rows == [[10, 20, 14, 28, 0.5, 7], [1, 1, 3, 3, 0.25, 8]]


def test_the_first_of_three_axes_is_the_image(bench):
    name = save(bench, "batch.npy", np.array([ROWS, ROWS]))
    assert bench.kept(name, "--columns", "x1,y1,x2,y2,score,class") == [1, 2, 4, 5]
    name = save(bench, "opencv.npy", np.array([[ROWS]]))
    assert bench.kept(name, "--columns", "x1,y1,x2,y2,score,class") == [1, 2]


def test_an_array_that_looks_like_sizes_is_refused(bench):
    name = save(bench, "sizes.npy", np.array([[100, 200, 30, 40, 1], [1, 90, 30, 40, 1]]))
    assert "--columns x,y,w,h,score" in bench.refusal("apply", name)
    assert bench.kept(name, "--columns", "x1,y1,x2,y2,score") == [0, 1]


@pytest.mark.parametrize(("array", "options", "cause"), REFUSED)
def test_a_bad_array_is_refused_with_its_cause(bench, array, options, cause):
    assert cause in bench.refusal("apply", save(bench, "boxes.npy", array), *options)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [((10**9, 4), "limit"), ((10**7, 6), "truncated"), ((10**6, 84, 10**15), "limit")],
)
def test_a_shape_that_claims_too_much_is_refused(bench, shape, cause):
    with (bench.folder / "boxes.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    assert cause in bench.refusal("apply", "boxes.npy")


def test_scores_classes_and_images_may_be_arrays_of_their_own(bench):
    rows = rows_read(
        bench,
        save(bench, "boxes.npy", BOXES),
        *["--scores", save(bench, "scores.npy", TABLE[:, 4:5].astype(np.float16))],
        *["--classes", save(bench, "classes.npy", np.array(["cat", "cat", "dog"]))],
        *["--images", save(bench, "images.npy", np.array([4, 4, 4]))],
    )
    assert rows == [[*row, 4] for row in ROWS]


@pytest.mark.parametrize(
    "text",
    [
        "0.5\n0.75\n0.25\n",
        "\ufeffScore\r\n0,5\r\n\r\n0,75\r\n0,25",
        "0.5, 0.75, 0.25",
        "0.5 0.75 0.25\n",
        "[0.5  0.75\n 0.25]",
        "tensor([0.5000, 0.7500, 0.2500], device='cuda:0')",
    ],
)
def test_scores_may_be_text_of_their_own(bench, text):
    files = [save(bench, "boxes.npy", BOXES), "--scores", write(bench, "scores.txt", text)]
    assert rows_read(bench, *files) == [row[:5] for row in ROWS]


@pytest.mark.parametrize(
    ("boxes", "text", "cause"),
    [
        (BOXES, "1\n2\n", "there are 3 boxes, but 2 score values"),
        (BOXES, "1\nhigh\n2\n", "row 1, column score: 'high' is not a number"),
        (TABLE, "1\n2\n3\n", "already have their score column"),
    ],
)
def test_scores_that_do_not_fit_are_refused(bench, boxes, text, cause):
    files = [save(bench, "boxes.npy", boxes), "--scores", write(bench, "scores.txt", text)]
    message = bench.refusal("apply", *files)
    assert "--scores scores.txt" in message
    assert cause in message


@pytest.mark.parametrize("flag", ["--scores", "--classes", "--images"])
def test_no_output_replaces_a_file_of_its_own(bench, flag):
    files = [save(bench, "boxes.npy", BOXES), flag, write(bench, "side.csv", "1\n2\n3\n")]
    assert "overwritten" in bench.refusal("export", *files, "side.csv")
    assert "overwritten" in bench.refusal("run", "--data", *files, "--csv", "./side.csv")
    assert (bench.folder / "side.csv").read_text() == "1\n2\n3\n"


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("head", HEADS)
def test_a_head_gives_the_best_class_or_every_class(bench, head, order):
    name = save(bench, "head.npy", np.array(HEADS[head], order=order))
    arguments = [name, "--head", head, "--precision", "f64"]
    every = [
        [*box, HEAD[image, anchor, 4 + label], label, image]
        for image in range(2)
        for anchor, box in enumerate(HEAD_BOXES)
        for label in range(2)
    ]
    np.testing.assert_allclose(rows_read(bench, *arguments, "--multi-label"), every)
    best = [every[row] for row in [0, 3, 4, 6, 9, 10]]
    np.testing.assert_allclose(rows_read(bench, *arguments), best)


def test_a_pytorch_file_gets_its_conversion_whatever_its_name(bench):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("boxes/data.pkl", b"\x80\x02")
    for name, content in [("old.pt", b"\x80\x02"), ("boxes.bin", archive.getvalue())]:
        (bench.folder / name).write_bytes(content)
        assert "numpy.save" in bench.refusal("apply", name)


@pytest.mark.parametrize(("anchors", "channels"), [(20, 9), (7, 30), (8400, 84)])
@pytest.mark.parametrize("heads", [["yolov8"], ["yolov8-transposed", "yolov5"]])
def test_a_head_is_never_guessed_and_only_layouts_that_fit_are_offered(
    bench, anchors, channels, heads
):
    values = np.random.default_rng(0).random((2, anchors, channels), np.float32)
    values[..., :4] = 10 + 600 * values[..., :4]
    name = save(bench, "head.npy", values.transpose(0, 2, 1) if heads == ["yolov8"] else values)
    assert re.findall(r"--head (\S+)", bench.refusal("apply", name)) == heads


def test_an_archive_may_hold_a_batch_under_torchvisions_names(bench):
    boxes = np.tile([0, 0, 9, 9], (2, 3, 1))
    scores, classes = np.array([[1, 3, 2], [6, 5, 4]]), np.array([[0, 0, 1], [0, 0, 0]])
    np.savez(bench.folder / "batch.npz", boxes=boxes, scores=scores, idxs=classes)
    assert bench.kept("batch.npz") == [1, 2, 3]
    np.savez(bench.folder / "batch.npz", boxes=boxes, scores=scores.T)
    assert "its shape is [3,2]" in bench.refusal("apply", "batch.npz")

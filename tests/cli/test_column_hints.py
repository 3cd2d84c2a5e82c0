"""The lists that are offered for a table without a header."""

import itertools
import re

import numpy as np
import pytest
from box_files import rows_read, save, write

BOXES = ["x1,y1,x2,y2", "x,y,w,h", "cx,cy,w,h", "x1,x2,y1,y2"]
LAYOUTS = [
    "{}",
    "{},score",
    "class,{}",
    "{},score,class",
    "{},class,score",
    "class,score,{}",
    "class,{},score",
    "image,class,score,{}",
    "image,{},score,class",
    "class,image,{},score",
    "_,{},score,class,image",
]


def scene(scale, count=40):
    random = np.random.default_rng(scale)
    x, y, w, h = random.uniform([0, 0, 0.02, 0.02], [0.7, 0.7, 0.3, 0.3], (count, 4)).T * scale
    values = dict(x=x, y=y, w=w, h=h, x1=x, y1=y, x2=x + w, y2=y + h, cx=x + w / 2, cy=y + h / 2)
    values = {word: np.round(column, 0 if scale > 999 else 4) for word, column in values.items()}
    ids = {"class": random.integers(0, 2, count), "image": np.arange(count) // 10}
    return values | ids | {"score": np.round(random.random(count), 3), "_": np.arange(count)}


def offered(bench, *arguments):
    return re.findall(r"--columns ([^\s;]+)", bench.refusal("apply", *arguments))


@pytest.mark.parametrize("scale", [1, 640, 1920])
def test_the_right_list_is_among_the_hints(bench, scale):
    values = scene(scale)
    for box, layout in itertools.product(BOXES, LAYOUTS):
        words = layout.format(box)
        table = np.column_stack([values[word] for word in words.split(",")])
        np.savetxt(bench.folder / "in.txt", table, fmt="%g")
        assert words in offered(bench, "in.txt")


@pytest.mark.parametrize("words", ["class,score,cx,cy,w,h", "image,x,y,w,h,score,class"])
@pytest.mark.parametrize("scale", [1, 640])
def test_every_hint_reads_the_file_and_gives_ordinary_boxes(bench, words, scale):
    values = scene(scale)
    table = np.column_stack([values[word] for word in words.split(",")])
    np.savetxt(bench.folder / "in.txt", table, fmt="%g")
    for hint in offered(bench, "in.txt"):
        boxes = np.array(rows_read(bench, "in.txt", "--columns", hint))[:, :4]
        assert np.mean(np.any(boxes[:, 2:] < boxes[:, :2], axis=1)) < 1 / 3


def test_an_empty_column_is_offered_to_be_ignored(bench):
    assert offered(bench, write(bench, "in.csv", ",0,2,10,12,0.5\n"))[0] == "_,x1,y1,x2,y2,score"


KITTI = "Car -1 -1 -1.57 600.25 170.5 650 210.5 1.5 1.6 3.9 1.0 1.6 30.0 -1.55"


@pytest.mark.parametrize(
    ("preset", "text", "row"),
    [
        ("yolo", "7 0.5 0.5 0.25 0.5 0.75", [0.375, 0.25, 0.625, 0.75, 0.75, 7]),
        ("yolo", "7 0.5 0.5 0.25 0.5", [0.375, 0.25, 0.625, 0.75, 1, 7]),
        ("mot", "3,-1,10,20,30,40,0.5,-1,-1,-1", [10, 20, 40, 60, 0.5, 3]),
        ("kitti", f"{KITTI} 0.75", [600.25, 170.5, 650, 210.5, 0.75, 0]),
        ("kitti", KITTI, [600.25, 170.5, 650, 210.5, 1, 0]),
    ],
)
def test_a_preset_is_offered_first_and_read(bench, preset, text, row):
    name = write(bench, "in.txt", text)
    assert offered(bench, name)[0] == preset
    assert rows_read(bench, name, "--columns", preset) == [row]


def test_a_padded_export_is_no_head(bench):
    export = np.zeros((1, 300, 6), np.float32)
    export[0, :3] = [[10, 10, 50, 50, 0.9, 0], [90, 9, 99, 60, 0.8, 17], [11, 10, 51, 50, 0.7, 0]]
    name = save(bench, "export.npy", export)
    first = offered(bench, name)[0]
    assert first == "x1,y1,x2,y2,score,class"
    assert bench.kept(name, "--columns", first, "--score-min", 0.25) == [0, 1]

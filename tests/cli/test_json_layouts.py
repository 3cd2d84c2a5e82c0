"""The ways in which other tools lay boxes out in JSON."""

import json

import pytest
from box_files import CORNERS, ROWS, rows_read, write

NAMES = CORNERS.split(",")
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
COLUMNS = dict(zip(NAMES, zip(*ROWS, strict=True), strict=True))
BOXES = [row[:4] for row in ROWS]
TORCHVISION = {"boxes": BOXES, "labels": COLUMNS["class"], "scores": COLUMNS["score"]}


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


ONE_IMAGE = {
    "records": RECORDS,
    "JSON Lines": lines(RECORDS),
    "padded names": [
        record | {"class": name}
        for record, name in zip(RECORDS, ["cat", " cat ", "dog"], strict=True)
    ],
    "lists": COLUMNS,
    "lists beside box objects": TORCHVISION
    | {"boxes": [dict(zip(NAMES, box, strict=False)) for box in BOXES]},
    "pandas' columns": {name: dict(enumerate(values)) for name, values in COLUMNS.items()},
    "pandas' index": dict(enumerate(RECORDS)),
    "pandas' split": {"columns": NAMES, "index": [0, 1, 2], "data": ROWS},
    "pandas' table": {"schema": {"fields": [{"name": "x1"}]}, "data": RECORDS},
    "torchvision": TORCHVISION | {"masks": [[[0, 1]]] * 3},
    "supervision": {
        "xyxy": BOXES,
        "mask": None,
        "confidence": COLUMNS["score"],
        "class_id": COLUMNS["class"],
        "tracker_id": None,
    },
    "Ultralytics": [
        {
            "name": ["person", "bicycle"][label],
            "class": label,
            "confidence": score,
            "box": dict(zip(NAMES, box, strict=False)),
            "segments": {"x": [1, 2], "y": [3, 4]},
        }
        for *box, score, label in ROWS
    ],
    "Roboflow": {
        "time": 0.25,
        "image": {"width": 640, "height": 480},
        "predictions": [
            {"x": (x1 + x2) / 2, "y": (y1 + y2) / 2, "width": x2 - x1, "height": y2 - y1}
            | {"confidence": score, "class": "ab"[label], "class_id": label}
            | {"detection_id": f"uuid-{score}"}
            for x1, y1, x2, y2, score, label in ROWS
        ],
    },
}

TWO_IMAGES = {
    "torchvision's list": [TORCHVISION, TORCHVISION],
    "a line each": lines([TORCHVISION, TORCHVISION]),
    "lists of records": [RECORDS, RECORDS, []],
    "the name first": [{"file": name, "detections": RECORDS} for name in "ab"],
    "the name last": lines({"annotations": RECORDS, "file_name": name} for name in "ab"),
}

REFUSED = [
    ({"info": {"year": 2024}}, "this JSON has no boxes"),
    ([*RECORDS, {"score": 1}], "1 of the 4 entries in a list of boxes hold no box"),
    ([{"objects": []}, {"objects": [{"coords": BOXES[0]}]}], "hold no box"),
    ([TORCHVISION, {"boxs": BOXES}], "hold no box"),
    ([{"bbox": [], "score": 1}, {"bbox": BOXES[0], "score": 1}], "must be a list of"),
    ([{"name": name, "det": RECORDS[0] | {"name": "cat"}} for name in "ab"], "'outer.name'"),
    ({"000001": RECORDS[0], "000002": RECORDS[0]}, "key1=image"),
    ([RECORDS[0] | {"by": {row: 1}} for row in range(1001)], "limit of 1000 different keys"),
    ([{"bbox": [0, 0, 9, 9], "score": 1, "name": "cat"}], "--columns x1,y1,x2,y2 or"),
    (TORCHVISION | {"scores": [1]}, "'scores' has 1 values, but there are 3 boxes"),
    ([RECORDS[0] | {"eyes": RECORDS}], "of another box"),
    ([RECORDS[0] | {"score": [1]}], "'score' must be one value"),
    ([{"box": RECORDS[0] | {"x3": 1}}], "'x3'"),
    ("```json\n" + lines(RECORDS), "remove line 1"),
    (lines(RECORDS) + "{]", "not valid JSON in line 4"),
    ([{"bbox": [0, 0, 9, 9], "confidence": 1}], "--columns x1,y1,x2,y2 or --columns x,y,w,h"),
    ([{"tile": tile, "boxes": BOXES, "scores": [3, 2, 1]} for tile in [0, 1]], "'tile'"),
]


def save(bench, value):
    return write(bench, "in.json", value if isinstance(value, str) else json.dumps(value))


@pytest.mark.parametrize("layout", ONE_IMAGE)
def test_json_reads_the_same_in_every_layout(bench, layout):
    assert rows_read(bench, save(bench, ONE_IMAGE[layout])) == ROWS


@pytest.mark.parametrize("layout", TWO_IMAGES)
def test_the_images_of_a_nested_layout_stay_apart(bench, layout):
    rows = rows_read(bench, save(bench, TWO_IMAGES[layout]))
    assert rows == [[*row, image] for image in [0, 1] for row in ROWS]


def test_an_image_without_boxes_keeps_its_number(bench):
    rows = rows_read(bench, save(bench, [RECORDS[:1], [], RECORDS[:1]]))
    assert [row[-1] for row in rows] == [0, 2]


LEVELS = [(frame, row) for frame in [0, 1] for row in range(3)]


@pytest.mark.parametrize(
    "value",
    [
        {"columns": NAMES, "index": LEVELS, "data": ROWS * 2},
        dict(zip(map(str, LEVELS), RECORDS * 2, strict=True)),
        {name: dict(zip(map(str, LEVELS), it * 2, strict=True)) for name, it in COLUMNS.items()},
        f",,{CORNERS}\n" + "".join(",".join(map(str, [*it, *ROWS[it[1]]])) + "\n" for it in LEVELS),
    ],
)
def test_the_levels_of_a_pandas_index_are_columns(bench, value):
    name = save(bench, value)
    assert "--columns level_0=image to read" in bench.refusal("apply", name)
    assert bench.kept(name, "--columns", "level_0=image") == [1, 2, 4, 5]


@pytest.mark.parametrize("copies", [1, 200])
@pytest.mark.parametrize("as_cell", [lambda box: dict(zip(NAMES, box, strict=False)), list])
def test_one_cell_of_a_table_may_hold_the_box(bench, as_cell, copies):
    header = "class,confidence,xyxy\n" if as_cell is list else "class,confidence,box\n"
    text = "".join(f'{label},{score},"{as_cell(box)}"\n' for *box, score, label in ROWS)
    assert rows_read(bench, save(bench, header + text * copies)) == ROWS * copies


def test_no_row_with_its_box_in_one_cell_is_lost(bench):
    rows = ['a,"{""x1"":0,""y1"":0,""x2"":9,""y2"":9}",2', '#,"{x1: 0, y1: 0, x2: 9, y2: 9}",1']
    assert bench.kept(save(bench, "\n".join(["label,box,score,,", *rows]))) == [0, 1]
    misplaced = save(bench, "\n".join([rows[0], "label,box,score", rows[1]]))
    assert "the header comes after it" in bench.refusal("apply", misplaced)


def test_a_table_with_lists_that_are_no_boxes_is_not_an_empty_set(bench):
    bench.refusal("apply", save(bench, "frame,where,score\n" + '0,"[0, 0, 10, 10]",0.9\n' * 3000))


def test_keys_that_group_the_records_must_be_named(bench):
    name = save(bench, {"b.jpg": RECORDS, "a.jpg": RECORDS})
    assert "--columns key1=image" in bench.refusal("apply", name)
    assert bench.kept(name, "--columns", "key1=image") == [1, 2, 4, 5]


@pytest.mark.parametrize(("value", "cause"), REFUSED)
def test_json_that_has_no_one_reading_is_refused(bench, value, cause):
    assert cause in bench.refusal("apply", save(bench, value))


@pytest.mark.parametrize("value", [{"annotations": []}, {"boxes": [], "scores": []}])
def test_an_empty_list_of_boxes_is_an_empty_set(bench, value):
    assert bench.kept(save(bench, value)) == []

"""Rotated boxes in each format, seen through `export --rotated`."""

import json
import re

import numpy as np
import pytest
from box_files import rows_read, save, write

# cx, cy, w, h, angle, score
ROWS = [[10, 20, 8, 4, 30, 0.5], [11.5, 20, 4, 8, -60.25, 0.75]]
AXIS_ALIGNED = [[6, 18, 14, 22, 0.5], [9.5, 16, 13.5, 24, 0.75]]
COLUMNS = "cx,cy,w,h,angle,score"
TABLE = np.float32(ROWS)


def text(header, rows=ROWS):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def rotated(bench, *arguments):
    return rows_read(bench, *arguments, "--rotated")


def refusal(bench, *arguments):
    return bench.refusal("export", *arguments, "out.csv", "--rotated")


def axis_aligned(bench, name, *options):
    """The rows under the flag that is offered for ignoring the angles."""
    message = bench.refusal("export", name, "out.csv", *options)
    assert "give --rotated" in message
    flag = re.search(r"--columns \S+", message)[0].split()
    return [row[:5] for row in rows_read(bench, name, *flag)]


def archive(bench, **arrays):
    np.savez(bench.folder / "in.npz", **arrays)
    return "in.npz"


def coco(bench, *widths):
    found = [
        {"bbox": row[:width], "score": row[5]} for row, width in zip(ROWS, widths, strict=True)
    ]
    return write(bench, "in.json", json.dumps(found))


@pytest.mark.parametrize("angle", ["angle", "Theta", "rotation", "Angle (deg)", "r"])
def test_a_header_names_the_angle(bench, angle):
    name = write(bench, "in.csv", text(f"cx,cy,w,h,{angle},score"))
    assert rotated(bench, name) == ROWS
    assert axis_aligned(bench, name) == AXIS_ALIGNED


def test_columns_come_in_any_order(bench):
    rows = [[*reversed(row), 3, 7] for row in ROWS]
    name = write(bench, "in.csv", text("score,angle,h,w,cy,cx,class,image", rows))
    assert rotated(bench, name) == [[*row, 3, 7] for row in ROWS]


def test_r_apart_from_the_box_is_no_angle(bench):
    assert "no angles" in refusal(bench, write(bench, "in.csv", text("cx,cy,w,h,score,r")))


def test_angles_that_are_not_read_cannot_spoil_a_file(bench):
    rows = [[*row[:4], "n/a", "", row[5]] for row in ROWS]
    name = write(bench, "in.csv", text("cx,cy,w,h,theta,rotation,score", rows))
    assert rows_read(bench, name, "--columns", "theta=_,rotation=_") == AXIS_ALIGNED
    assert "twin" in refusal(bench, name)


def test_columns_name_the_angle_in_text_arrays_and_folders(bench):
    write(bench, "labels/a.txt", text(""))
    for name in [
        write(bench, "in.txt", text("")),
        write(bench, "pasted.txt", str(ROWS)),
        save(bench, "in.npy", np.asfortranarray(TABLE)),
        "labels",
    ]:
        assert [row[:6] for row in rotated(bench, name, "--columns", COLUMNS)] == ROWS
        assert axis_aligned(bench, name, "--columns", COLUMNS) == AXIS_ALIGNED
        assert f"--columns {COLUMNS}" in refusal(bench, name)


def test_a_folder_has_angles_in_every_file_or_none(bench):
    write(bench, "labels/a.csv", text(COLUMNS))
    write(bench, "labels/b.csv", text("cx,cy,w,h,score", AXIS_ALIGNED))
    assert "b.csv: line 2 (row 2) has no value in column angle" in refusal(bench, "labels")


@pytest.mark.parametrize(
    ("box", "numbers"), [("x1,y1,x2,y2", [6, 18, 14, 22]), ("x,y,w,h", [6, 18, 8, 4])]
)
def test_only_columns_can_settle_the_pivot(bench, box, numbers):
    header = f"{box},angle,score"
    name = write(bench, "in.csv", text(header, [[*numbers, 30, 0.5]]))
    flag = re.search(r"(--columns \S+) if the box turns about its centre", refusal(bench, name))
    assert rotated(bench, name, *flag[1].split()) == ROWS[:1]
    assert rotated(bench, name, "--columns", header) == ROWS[:1]


def test_five_columns_beside_scores_end_in_the_angle(bench):
    scores = save(bench, "scores.npy", TABLE[:, 5])
    assert rotated(bench, save(bench, "in.npy", TABLE[:, :5]), "--scores", scores) == ROWS
    assert "no angles" in refusal(bench, "in.npy")
    name = archive(bench, boxes=TABLE[:, :5], scores=TABLE[:, 5])
    assert rotated(bench, name) == ROWS
    assert "needs --rotated" in bench.refusal("export", name, "out.csv")
    name = archive(bench, boxes=TABLE[:, None, :5], scores=TABLE[:, 5:])
    assert rotated(bench, name) == [[*row, image] for image, row in enumerate(ROWS)]


def test_an_archive_may_keep_its_angles_apart(bench):
    name = archive(bench, boxes=TABLE[:, :4], angles=TABLE[:, 4], scores=TABLE[:, 5])
    assert rotated(bench, name) == ROWS
    assert axis_aligned(bench, name) == AXIS_ALIGNED
    name = archive(bench, boxes=TABLE[:, :5], angles=TABLE[:, 4])
    assert "twin" in refusal(bench, name)


def test_a_bbox_of_five_numbers(bench):
    assert rotated(bench, coco(bench, 5, 5)) == ROWS
    assert "needs --rotated" in bench.refusal("export", "in.json", "out.csv")
    assert rows_read(bench, "in.json", "--columns", "cx,cy,w,h,_") == AXIS_ALIGNED
    assert "row 1: 'bbox' must be a list of 5 numbers" in refusal(bench, coco(bench, 5, 4))
    assert "no angles" in refusal(bench, coco(bench, 4, 4))


@pytest.mark.parametrize("column", range(5))
def test_an_invalid_value_is_named_or_dropped_with_its_angle(bench, column):
    spoilt = [1, 1, 1, 1, 1, 1]
    spoilt[column] = "inf"
    name = write(bench, "in.csv", text(COLUMNS, [spoilt, *ROWS]))
    assert f"row 0, column {COLUMNS.split(',')[column]} is infinite" in refusal(bench, name)
    assert rotated(bench, name, "--drop-invalid") == ROWS


def test_map_coordinates_get_float64(bench):
    row = [500000.3, 5000000.2, 4, 2, 10.1, 0.5]
    name = write(bench, "in.csv", text(COLUMNS, [row]))
    assert rotated(bench, name) == [row]


@pytest.mark.parametrize("output", ["out.csv", "out.npz"])
@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("count", [0, 300])
def test_an_export_reads_back_bit_for_bit(bench, output, precision, count):
    options = ["--rotated", "--precision", precision]
    for source, target in [(f"aerial:{count}:4", "a.npz"), ("a.npz", output), (output, "b.npz")]:
        assert bench.run("export", source, target, *options).stderr == ""
    assert (bench.folder / "a.npz").read_bytes() == (bench.folder / "b.npz").read_bytes()


def test_aerial_without_angles_gives_the_axis_aligned_boxes_around_them(bench):
    x, y, width, height, angle, score = np.transpose(rotated(bench, "aerial:2000"))
    cos, sin = np.abs(np.cos(np.radians(angle))), np.abs(np.sin(np.radians(angle)))
    across, down = (width * cos + height * sin) / 2, (width * sin + height * cos) / 2
    around = np.column_stack([x - across, y - down, x + across, y + down, score])
    np.testing.assert_allclose(rows_read(bench, "aerial:2000"), around, rtol=1e-7)
    assert 0.2 < np.mean(width < height) < 0.3

import gzip
import re

import numpy as np
import pytest
from box_files import CORNERS, ROWS, rows_read, write

PLAIN = "0,2,10.5,12,0.5,0\n1,2,11,12,0.75,0\n1,2,11,12,0.25,1\n"
SPACED = PLAIN.replace(",", " ")
SIZES = "0,2,10.5,10,0.5,0\n1,2,10,10,0.75,0\n1,2,10,10,0.25,1\n"
CENTRES = "5.25,7,10.5,10,0.5,0\n6,7,10,10,0.75,0\n6,7,10,10,0.25,1\n"
BARS = "|---:|:--|---|---|---|---|\n" + re.sub("(?m)^(?=.)|,|(?<=.)$", " | ", PLAIN)
TENSOR = """tensor([[ 0.0000,  2.0000, 10.5000, 12.0000,  0.5000,  0.0000],
        [ 1.0000,  2.0000, 11.0000, 12.0000,  0.7500,  0.0000],
        [ 1.0000,  2.0000, 11.0000, 12.0000,  0.2500,  1.0000]],
       device='cuda:0', grad_fn=<CatBackward0>)
"""

WITHOUT_HEADER = {
    "commas": PLAIN,
    "spaces": SPACED,
    "tabs": PLAIN.replace(",", "\t"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "Windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "title": "Detections of run 7\n\n" + PLAIN,
    "title with a date": "Saved 3 March 2025 at 10 20\n" + SPACED,
    "title with brackets": "Detections (run 7) [raw]\n" + PLAIN,
    "comments": "# run 7\n" + SPACED + "# end\n",
    "a header of other names": "a,b,c,d,e,f\n" + PLAIN,
    "a header that --columns overrules": "x,y,w,h,conf,cls\n" + PLAIN,
    "pandas' column numbers": "0,1,2,3,4,5\n" + PLAIN,
    "names of two words": SPACED.replace(" 0\n", " traffic light\n").replace(" 1\n", " dog\n"),
    "Markdown": "| a | b | c | d | e | f |\n" + BARS,
    "list": str(ROWS),
    "list of tuples": str([tuple(row) for row in ROWS]),
    "a list on each line": "\n".join(map(str, ROWS)),
    "NumPy's str": str(np.array(ROWS)),
    "NumPy's repr": repr(np.array(ROWS, np.float32)),
    "wrapped rows": np.array2string(np.array(ROWS), max_line_width=24),
    "Python prompt": ">>> print(dets)\n" + str(np.array(ROWS)),
    "batch of one": str(np.array([ROWS])),
    "tensor": TENSOR,
    "assignment": f"dets = np.array({ROWS}, dtype=np.float32)",
    "C array": "float dets[3][6] = {{0, 2, 10.5f, 12, 0.5f, 0},\n {1, 2, 11, 12, .75f, 0},\n"
    " {1, 2, 11, 12, .25f, 1}};",
}

WITH_HEADER = {
    "corner and size": "x,y,w,h,score,class\n" + SIZES,
    "left and top": "Left,Top,Width,Height,Confidence,Label\n" + SIZES,
    "prefixes": "bbox_x,bbox_y,bbox_width,bbox_height,prob,category_id\n" + SIZES,
    "centre and size": "x_center,y_center,width,height,conf,cls\n" + CENTRES,
    "from zero": "x0,y0,x1,y1,score,class\n" + PLAIN,
    "the image's size": f"width,height,{CORNERS}\n" + re.sub("(?m)^(?=.)", "640,480,", PLAIN),
    "Markdown": "| x1 | y1 | x2 | y2 | score | class |\n" + BARS,
    "printed data frame": "   xmin  ymin  xmax  ymax  confidence  class           name\n"
    "0   0.0   2.0  10.5  12.0        0.50      0  traffic light\n"
    "1   1.0   2.0  11.0  12.0        0.75      0  traffic light\n"
    "2   1.0   2.0  11.0  12.0        0.25      1            dog\n\n[3 rows x 7 columns]\n",
    "above a tensor": f"{CORNERS}\n{TENSOR}",
    "in a list": str([CORNERS.split(","), *ROWS]),
}

REFUSED = [
    (str(np.ones((2000, 6))), CORNERS, "the printout leaves rows out"),
    (str(ROWS)[:-1], CORNERS, "never closed"),
    (str([ROWS, ROWS]), CORNERS, "more than one table"),
    ("[" * 40 + "1,2,3,4", CORNERS, "nested too deeply"),
    (PLAIN, "x1,y1,x2,y2,score", "line 1 has 6 cells, but --columns has 5"),
    (PLAIN, f"{CORNERS},image", "line 1 (row 0) has no value in column image"),
    ("1,2,x,4,0.5,0\n" + PLAIN, CORNERS, "line 1 (row 0), column x2: 'x' is not a number"),
    (PLAIN, "x1,y1,x2,score", "lacks y2"),
    (PLAIN, "x1,y1,x2,y2,scor", "'scor' is none of"),
    (PLAIN, "x1,y1,x2,y2,w,h", "no use for 'w'"),
    (PLAIN, "x1,y1,x2,y2,score,score", "twin"),
    ("some words\nand more\n", CORNERS, "no line that holds a box"),
    (PLAIN.encode("utf-16").decode("latin-1"), CORNERS, "UTF-8"),
]


@pytest.mark.parametrize("form", WITHOUT_HEADER)
def test_text_without_a_header_reads_the_same_however_it_is_typed(bench, form):
    name = write(bench, "boxes.txt", WITHOUT_HEADER[form])
    assert rows_read(bench, name, "--columns", CORNERS) == ROWS


@pytest.mark.parametrize("form", WITH_HEADER)
def test_a_header_says_what_the_columns_hold(bench, form):
    assert rows_read(bench, write(bench, "boxes.txt", WITH_HEADER[form])) == ROWS


@pytest.mark.parametrize(("text", "columns", "cause"), REFUSED)
def test_bad_text_or_columns_are_refused_with_the_cause(bench, text, columns, cause):
    assert cause in bench.refusal("apply", write(bench, "boxes.txt", text), "--columns", columns)


@pytest.mark.parametrize(("text", "box"), [(SIZES, "x,y,w,h"), (CENTRES, "cx,cy,w,h")])
def test_sizes_become_corners(bench, text, box):
    name = write(bench, "boxes.txt", text)
    assert rows_read(bench, name, "--columns", f"{box},score,class") == ROWS
    assert rows_read(bench, name, "--columns", f"{box},score,_") == [row[:5] for row in ROWS]


@pytest.mark.parametrize("text", [PLAIN, SPACED, TENSOR])
def test_text_without_a_header_is_refused_with_the_likeliest_columns_first(bench, text):
    choices = re.findall(r"--columns (\S+)", bench.refusal("apply", write(bench, "a.txt", text)))
    assert choices[:3] == [CORNERS, "x,y,w,h,score,class", "cx,cy,w,h,score,class"]


def test_pasted_code_may_list_scores_and_classes_apart(bench):
    code = (
        f"import torch\nboxes = torch.tensor({[row[:4] for row in ROWS]})\n"
        "scores = torch.tensor([0.5, 0.75, 0.25])\nlabels = ['cat', 'cat', 'dog']\n"
        "keep = nms(boxes, scores, 0.5)\n"
    )
    assert rows_read(bench, write(bench, "case.py", code), "--columns", "x1,y1,x2,y2") == ROWS


def test_without_scores_earlier_rows_rank_higher(bench):
    done = bench.run("apply", write(bench, "boxes.csv", "x1,y1,x2,y2\n0,0,9,9\n0,0,9,9\n9,9,20,20"))
    assert done.stdout == "0\n2\n"
    assert "no scores" in done.stderr


def test_a_column_that_may_be_the_score_is_not_ignored(bench):
    name = write(bench, "boxes.csv", "x1,y1,x2,y2,quality\n0,0,9,9,0.5\n")
    assert "--columns quality=score" in bench.refusal("apply", name)


def test_every_command_reads_standard_input(bench):
    assert bench.run("apply", "-", "--columns", CORNERS, input=TENSOR).stdout == "1\n2\n"
    assert rows_read(bench, "-", "--columns", CORNERS, input=PLAIN) == ROWS
    run = ["run", "--data", "-", "--columns", CORNERS, "--algo", "cpu-tuned", "--samples", 1]
    assert "cpu-tuned" in bench.run(*run, input=PLAIN).stdout
    assert "only once" in bench.run(*run, "--processes", 2, input=PLAIN, status=2).stderr
    twice = bench.run(*run, "--images", "-", input=PLAIN, status=2)
    assert "only one input can be -" in twice.stderr


def test_input_past_a_limit_is_refused(bench):
    with (bench.folder / "huge.csv").open("wb") as sparse:
        sparse.truncate(5 << 30)
    assert "limit of 4 GiB" in bench.refusal("apply", "huge.csv")
    wide = write(bench, "wide.csv", f"{CORNERS}\n" + "1," * 200_000)
    assert "limit of 100000 cells" in bench.refusal("apply", wide)


@pytest.mark.parametrize("first", ["NA,NA,NA,NA,0.9", ",,,,0.9", "1px,1px,2px,2px,0.9"])
def test_a_damaged_first_row_is_no_title(bench, first):
    name = write(bench, "boxes.txt", f"Run 7\n{first}\n0,0,9,9,0.5\n")
    assert "line 2" in bench.refusal("apply", name, "--columns", "x1,y1,x2,y2,score")


@pytest.mark.parametrize("first", ["NA NA NA NA 0.9", "a red light 0 0 x 9 0.9"])
def test_a_damaged_first_row_between_spaces_is_no_title(bench, first):
    name = write(bench, "boxes.txt", f"{first}\n0 0 9 9 0.5\n")
    assert "line 1" in bench.refusal("apply", name, "--columns", "x1,y1,x2,y2,score")


def test_a_title_may_have_as_many_words_as_a_row(bench):
    name = write(bench, "boxes.txt", "Boxes of camera number 7\n0 0 9 9 0.5\n")
    assert bench.kept(name, "--columns", "x,y,w,h,score") == [0]


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize("label", ['"', "#"])
@pytest.mark.parametrize("columns", ["class,x,y,w,h,score", "x,y,w,h,score,class"])
def test_no_row_vanishes_behind_a_label(bench, separator, label, columns):
    rows = [
        {"class": name, "x": 20 * row, "y": 0, "w": 9, "h": 9, "score": 9 - row}
        for row, name in enumerate([label, "a", label, "b"])
    ]
    text = "".join(separator.join(str(row[w]) for w in columns.split(",")) + "\n" for row in rows)
    assert bench.kept(write(bench, "ocr.txt", text), "--columns", columns) == [0, 1, 2, 3]


def test_a_first_line_that_may_be_column_numbers_or_a_box_is_refused(bench):
    name = write(bench, "boxes.csv", "0,1,2,3\n0,0,9,9\n")
    assert "column numbers or a box" in bench.refusal("apply", name, "--columns", "x1,y1,x2,y2")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"PAR1\x15\x04PAR1", "Parquet"),
        (gzip.compress(PLAIN.encode()), "gzip"),
        (b"<annotation>\n<xmin>1</xmin>\n</annotation>\n", "XML"),
    ],
)
def test_a_foreign_format_is_named(bench, content, named):
    (bench.folder / "boxes").write_bytes(content)
    assert named in bench.refusal("apply", "boxes")


def test_columns_that_contradict_the_header_get_a_warning(bench):
    name = write(bench, "boxes.csv", "score,x1,y1,x2,y2\n0.5,0,0,9,9\n")
    assert "'score' as x1" in bench.run("apply", name, "--columns", "x1,y1,x2,y2,score").stderr
    assert bench.run("apply", name, "--columns", "_,x1,y1,x2,y2").stderr.count("\n") == 1


def test_text_in_utf16_is_refused_as_such(bench):
    (bench.folder / "boxes.csv").write_text("x1,y1,x2,y2,score\n0,0,9,9,0.5\n", encoding="utf-16")
    assert "UTF-8" in bench.refusal("apply", "boxes.csv")

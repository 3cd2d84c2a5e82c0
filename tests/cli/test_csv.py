import re

import pytest

HEADER = "x1,y1,x2,y2,score"
# Row 1 suppresses row 0; row 2 is a copy of row 1 in another class.
CLEAN = f"{HEADER},class\n0,0,10.5,10,0.5,1\n1,0,11,10,0.75,1\n1,0,11,10,0.25,2\n"

SAME_TABLE = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "no last newline": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "a name of two lines": CLEAN.replace(",1\n", ',"big\ncat 2"\n').replace(",2\n", ",dog\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   ").replace("\n", " \n "),
    "padding": CLEAN.replace(",", " , "),
    "code fence": f"```csv\n{CLEAN}```\n",
    "a comment with numbers": CLEAN.replace(",", " ") + "# run 2 of 3 at iou 0.5\n",
    "a name like pandas' footer": CLEAN.replace(",2\n", ",[two columns]\n"),
    "upper case": CLEAN.upper(),
    "title": 'Detections, "run 7\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "quotes": '"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"',
    "savetxt": "# " + CLEAN.replace(",", " ").replace(" 1\n", " 1.0e+00\n"),
    "pandas index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "repeated header": CLEAN.replace("0.75,1\n", f"0.75,1\n{HEADER},class\n"),
    "named classes": CLEAN.replace(",1\n", ',"cat, ""big"""\n').replace(",2\n", ",dog\n"),
    "other names": "Label,conf,x_min,y_min,x_max,y_max\n1,.5,0,0,10.5,10\n"
    "1,.75,1,0,11,10\n2,.25,1,0,11,10\n",
}

REFUSED = {
    "": "empty",
    "0,0,1,1,0.5\n": "no header",
    "x1,y1,x2,h,score\n0,0,1,1,1\n": "lacks y2",
    f"0,0,1,1,0.5\n{HEADER}\n": "line 1 holds a box, but the header comes after it",
    "x1 y1 x2 y2 score\n990 0 1,100 100 9\n": "'1,100' could be a fraction or thousands",
    f"{HEADER},class\n0,0,1,1,1,\n": "line 2 (row 0) has no value in column class",
    f"{HEADER},conf\n": "'score' has a twin",
    f"{HEADER}\n0,0,1,1,1\n0,0,1\n": "line 3 (row 1) has no value in column y2",
    f"{HEADER}\n0,0,1,1,0,5\n": "line 2 has 6 cells",
    f"{HEADER}\n0,0,1px,1,1\n": "line 2 (row 0), column x2: '1px' is not a number",
    f'{HEADER}\n0,0,"1,234",1,1\n': "'1,234' could be a fraction or thousands",
    f'{HEADER}\n0,0,"a\nb",1,1\n': "is not a number",
    "x1;y1;x2;y2;score\n0;0;1.234;1;0,5\n": "one decimal mark",
    f"{HEADER},class\n0,0,1,1,1,2.5\n": "line 2 (row 0): '2.5' in column class",
    f"{HEADER}\n0,0,1,1,1\n0,0,1,1,nan\n": "row 1, column score is NaN",
    f"{HEADER}\n0,-inf,1,1,1\n": "row 0, column y1 is infinite",
}


def save(bench, text):
    (bench.folder / "boxes.csv").write_bytes(text.encode())
    return "boxes.csv"


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_reads_the_same_however_it_is_saved(bench, form):
    assert bench.kept(save(bench, SAME_TABLE[form])) == [1, 2]


@pytest.mark.parametrize(("text", "cause"), REFUSED.items())
def test_a_bad_table_is_refused_with_its_cause(bench, text, cause):
    message = bench.refusal("apply", save(bench, text))
    assert message.startswith("nms-bench: boxes.csv: ")
    assert cause in message


def test_a_header_alone_is_an_empty_set(bench):
    assert bench.kept(save(bench, HEADER)) == []


def test_numbered_images_ascend_and_named_ones_keep_their_order(bench):
    table = f"{HEADER},image\n0,0,1,1,1,{{}}\n0,0,1,1,1,{{}}\n"
    assert bench.kept(save(bench, table.format(7, -2))) == [1, 0]
    assert bench.kept(save(bench, table.format("z.jpg", "a.jpg"))) == [0, 1]


def test_dropped_rows_keep_their_numbers(bench):
    name = save(bench, f"{HEADER}\n0,0,1,1,nan\ninf,0,1,1,9\n0,0,1,1,-inf\n5,5,6,6,inf\n")
    assert bench.kept(name, "--drop-invalid") == [3, 2]


def test_a_word_among_numbers_is_named_in_a_warning(bench):
    done = bench.run("apply", save(bench, CLEAN.replace(",2\n", ",NA\n")))
    assert "line 4 (row 2): 'NA' is a word" in done.stderr


def test_a_pipe_is_read(bench):
    assert bench.run("apply", "/dev/stdin", input=CLEAN).stdout == "1\n2\n"

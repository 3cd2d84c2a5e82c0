import io
import re
from xml.etree import ElementTree

import numpy
import pytest

HEADER = "x1,y1,x2,y2,score\n"
# Row 2 suppresses row 0, which would suppress row 1.
CHAIN = HEADER + "3,0,13,10,0.8\n6,0,16,10,0.7\n0,0,10,10,0.9\n"
AT_THRESHOLD = HEADER + "0,0,32,32,0.9\n0,0,32,16,0.8\n"
TIED = HEADER + "0,0,30,30,0.5\n1,0,31,30,0.5\n"


@pytest.fixture
def verify(bench):
    def judge(table, answer, *options, status):
        (bench.folder / "boxes.csv").write_text(table)
        (bench.folder / "keep").write_bytes(answer.encode() if isinstance(answer, str) else answer)
        return bench.run("verify", "boxes.csv", "--keep", "keep", *options, status=status)

    return judge


def saved(array):
    file = io.BytesIO()
    numpy.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "answer",
    [
        "2\n1\n",
        "\ufeff2\r\n\r\n1",
        "2,1",
        "2;1",
        "keep\n2\n1\n",
        "Kept rows of run 7\n\nindex\n2\n1\n",
        "[2, 1]",
        "[2 1]",
        "[[2]\n [1]]",
        "tensor([2, 1], device='cuda:0')",
        "array([2, 1], dtype=int32)",
        "2.000000000000000000e+00\n1.000000000000000000e+00\n",
        saved(numpy.array([2, 1], numpy.int64)),
        saved(numpy.array([[2], [1]], numpy.int32)),
        saved(numpy.array([[0, 0, 2], [0, 0, 1]])),
        "[[0 0 2]\n [0 0 1]]",
        "0,0,2\n0,0,1\n",
    ],
    ids=lambda answer: repr(answer[:30]),
)
def test_an_answer_is_read_as_people_save_it(verify, answer):
    assert verify(CHAIN, answer, status=0).stdout == "Right: the rule keeps these 2 of 3 rows.\n"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("2\n1.5\n", "entry 1 is '1.5'"),
        ("tensor([2, ..., 1])", "shortened"),
        ("0,2\n1,1\n", "table of 2 columns"),
        ("0,0,2\n1,0,1\n", "the set has no box (1, 0, 1)"),
        ("keep: 2\n1\n", "'keep: 2' may be a title or hold a row"),
        ("keep=2\n1\n", "may be a title or hold a row"),
        (",0\n0,2\n", "index column"),
        ("[2, 1", "never closed"),
        (saved(numpy.zeros((2, 4))), "shape"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_a_list_that_is_not_one_is_refused(verify, answer, cause):
    assert cause in verify(CHAIN, answer, status=2).stderr


def test_onnxs_answer_counts_boxes_within_each_image_and_lists_class_by_class(verify):
    rows = ["0,0,9,9,0.5,0", "0,0,9,9,0.9,1", "20,0,29,9,0.7,0"]
    table = "x1,y1,x2,y2,score,class,image\n" + "".join(f"{r},{i}\n" for i in [4, 8] for r in rows)
    right = [[image, *entry] for image in [0, 1] for entry in [[0, 2], [0, 0], [1, 1]]]
    verify(table, saved(numpy.array(right)), status=0)
    verify(table, saved(numpy.array(right[:-1])), status=1)
    mixed = verify(table, saved(numpy.array([[0, 5, 2], *right[1:]])), status=2)
    assert "does not match the set's classes" in mixed.stderr
    verify(table, saved(numpy.array([[i, 1 - label, box] for i, label, box in right])), status=2)
    verify(table, saved(numpy.array([right[1], right[0], *right[2:]])), status=1)


def test_one_row_of_three_is_onnxs_answer_only_if_it_cannot_be_a_list(verify):
    verify(TIED, saved(numpy.array([[0, 0, 0]])), status=0)
    apart = HEADER + "0,0,9,9,0.9\n20,0,29,9,0.8\n40,0,49,9,0.7\n"
    verify(apart, saved(numpy.array([[0, 1, 2]])), status=0)


def test_either_input_may_be_piped_and_the_list_typed(bench):
    (bench.folder / "boxes.csv").write_text(CHAIN)
    assert "Right" in bench.run("verify", "boxes.csv", "--keep", "-", input="2 1").stdout
    assert "Right" in bench.run("verify", "-", "--keep", "2,1", input=CHAIN).stdout
    assert "Right" in bench.run("verify", "boxes.csv", "--keep", "tensor([2, 1])").stdout
    assert "only one" in bench.run("verify", "-", "--keep", "-", input="2", status=2).stderr
    assert "absent.txt" in bench.refusal("verify", "boxes.csv", "--keep", "absent.txt")


def test_a_wrongly_kept_box_is_shown_with_its_suppressor(verify):
    text = verify(CHAIN, "2 0 1", "--lenient", status=1).stdout
    assert "a real fault" in text
    assert "Row 0 is kept, but row 2 suppresses it." in text
    assert "Their IoU is 0.53846157; its distance from the threshold 0.5 is +0.0385." in text


def test_a_box_lost_to_a_dead_one_is_fast_nms(verify):
    text = verify(CHAIN, "2", status=1).stdout
    assert "Row 1 is missing. Its likely suppressor, row 0, is itself suppressed." in text
    assert "  Fast NMS:" in text


@pytest.mark.parametrize(
    ("table", "answer", "verdict", "name"),
    [(TIED, "1", "tie order", "tie order"), (AT_THRESHOLD, "0", "rounding at the threshold", ">=")],
)
def test_lenient_passes_ties_and_rounding(verify, table, answer, verdict, name):
    text = verify(table, answer, status=1).stdout
    assert f"Differs only in {verdict}" in text
    assert f"  {name}:" in text
    assert verify(table, answer, "--lenient", status=0).stdout == text


@pytest.mark.parametrize(
    ("data", "options", "name"),
    [
        ("ties:3000", ["--iou-compare", "ge"], ">="),
        ("ties:3000", ["--ties", "higher"], "tie order"),
        ("crowd", ["--plus-one"], "+1"),
        ("deploy", ["--agnostic"], "classes ignored"),
        ("batch", ["--class-shift"], "class offsets"),
        ("validation", ["--plus-one", "--max-out", 3000], "+1 and output cap together"),
        ("deploy", ["--iou", 0.25], "threshold ignored: it acts as if given 0.25"),
        ("anchors", ["--top-k", 5000], "top-k cap: only the best 5,000"),
        ("ties:3000", ["--plus-one", "--ties", "higher"], "together"),
    ],
)
def test_a_convention_is_named_from_its_answer(bench, data, options, name):
    answer = bench.run("apply", data, *options).stdout
    text = bench.run("verify", data, "--keep", "-", input=answer, status=1).stdout
    assert name in text.partition("Reproduced exactly by:")[2]
    assert "Right" in bench.run("verify", data, "--keep", "-", *options, input=answer).stdout


def test_a_convention_is_named_behind_an_unstable_sort(bench):
    bench.run("export", "ties:500", "ties.npz")
    arrays = numpy.load(bench.folder / "ties.npz")
    order = numpy.random.default_rng(0).permutation(500)
    numpy.savez(bench.folder / "mixed.npz", **{name: arrays[name][order] for name in arrays})
    answer = str(order[bench.kept("mixed.npz", "--plus-one")].tolist())
    text = bench.run("verify", "ties.npz", "--keep", answer, status=1).stdout
    assert "with equal scores in the answer's own order, by:\n  +1:" in text


def test_an_answer_without_a_known_cause_gets_no_name(bench):
    kept = bench.kept("crowd")
    del kept[400]
    text = bench.run("verify", "crowd", "--keep", "-", input=str(kept), status=1).stdout
    assert "0 added, 1 lost" in text
    assert "No known convention or fault reproduces this answer exactly." in text


def test_entries_that_are_no_rows_are_a_wrong_answer(verify):
    assert "holds 3, which is no row" in verify(CHAIN, "2 3", status=1).stdout
    assert "Row 2 is listed twice" in verify(CHAIN, "2 2 1", status=1).stdout
    assert "Row 2 is missing" in verify(CHAIN, "", status=1).stdout


def test_any_order_judges_only_the_set(verify):
    assert "position 0 holds row 1 instead of row 2" in verify(CHAIN, "1 2", status=1).stdout
    assert "Right" in verify(CHAIN, "1 2", "--any-order", status=0).stdout
    assert "sorted positions" in verify(CHAIN, "2 0", "--any-order", status=1).stdout


def test_the_drawing_holds_the_boxes_of_the_difference(bench, verify):
    verify(CHAIN, "2", "--svg", "why.svg", status=1)
    drawing = ElementTree.parse(bench.folder / "why.svg").getroot()
    outlines = [path.get("d") for path in drawing.findall(".//{*}path")][:3]
    missing, suspect, best = ([*map(float, re.findall(r"[\d.]+", d))] for d in outlines)
    width = best[2] - best[0]
    assert suspect[0] - best[0] == pytest.approx(0.3 * width, abs=0.2)
    assert missing[0] - best[0] == pytest.approx(0.6 * width, abs=0.2)
    assert "Row 1, score 0.7: missing" in "".join(drawing.itertext())


@pytest.mark.parametrize("name", ["boxes.csv", "keep", "classes.txt"])
def test_the_drawing_replaces_no_input(bench, verify, name):
    (bench.folder / "classes.txt").write_text("0\n0\n0\n")
    done = verify(CHAIN, "2", "--classes", "classes.txt", "--svg", name, status=2)
    assert "overwritten" in done.stderr
    assert "svg" not in (bench.folder / name).read_text()


def test_classes_are_shown_by_name_and_stay_text(verify):
    table = "x1,y1,x2,y2,score,class\n0,0,9,9,0.9,person\n0,0,9,9,0.8,ca\x1b[2Jr\n"
    text = verify(table, "0", status=1).stdout
    assert "has another class" in text
    assert "person" in text
    assert "\x1b" not in text

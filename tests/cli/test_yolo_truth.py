"""--truth with a folder of YOLO labels."""

import json

import pytest
from coco_scenes import pycocotools_quality
from yolo_scenes import CLASSES, annotations, as_coco, scene, write_folder

RUN = ("run", "--algo", "cpu-reference", "--truth", "labels")
FOLDER = ("--data", "found", "--columns", "yolo")
LABELS, FOUND = scene(1)
BOX = [0.5, 0.5, 0.2, 0.2]


@pytest.fixture(autouse=True)
def folders(bench):
    write_folder(bench.folder / "labels", LABELS)
    write_folder(bench.folder / "found", FOUND)


def quality(bench, *arguments):
    (result,) = bench.report(*RUN, *arguments)[1]["results"]
    return result["quality"]


def records(bench, found):
    (bench.folder / "found.json").write_text(json.dumps(found))
    return "--data", "found.json"


@pytest.mark.parametrize("rule", ["greedy", "soft-gaussian"])
def test_the_figures_are_those_of_pycocotools_in_pixels(bench, rule):
    pytest.importorskip("pycocotools")
    found = as_coco(FOUND, 480)
    kept = []
    for line in bench.run("apply", *FOLDER[1:], "--rule", rule).stdout.splitlines():
        row, *score = line.split()
        kept.append(found[int(row)] | ({"score": float(score[0])} if score else {}))
    figures = quality(bench, *FOLDER, "--rule", rule)
    del figures["truth_sha256"]
    assert figures == pytest.approx(pycocotools_quality(annotations(LABELS, 480), kept), abs=1e-6)
    assert 0.2 < figures["ap"] < 0.9


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: "\n" + text.replace("\n", "  \n\n"),
        lambda text: "\ufeff" + text.rstrip(),
    ],
)
def test_it_does_not_matter_how_the_labels_were_saved(bench, form):
    clean = quality(bench, *FOLDER)
    write_folder(bench.folder / "labels", LABELS, form)
    assert quality(bench, *FOLDER) == clean


@pytest.mark.parametrize("image", [int, "photos/{:06}.jpg".format, "C:\\val\\{:06}.PNG".format])
def test_an_image_matches_by_its_number_or_its_file(bench, image):
    found = [one | {"image_id": image(one["image_id"])} for one in as_coco(FOUND)]
    assert quality(bench, *records(bench, found)) == pytest.approx(quality(bench, *FOLDER))


def test_two_images_cannot_share_a_label_file(bench):
    found = [as_coco(FOUND)[0] | {"image_id": f"{part}/000001.jpg"} for part in ["train", "val"]]
    assert "'val/000001.jpg' is the second" in bench.refusal(*RUN, *records(bench, found))


def test_named_classes_match_through_classes_txt(bench):
    found = [one | {"category_id": CLASSES[one["category_id"]]} for one in as_coco(FOUND)]
    assert "classes.txt" in bench.refusal(*RUN, *records(bench, found))
    (bench.folder / "labels/classes.txt").write_bytes(("\ufeff" + "\r\n".join(CLASSES)).encode())
    assert quality(bench, *records(bench, found)) == pytest.approx(quality(bench, *FOLDER))


def test_a_class_without_labels_is_passed_over_unless_the_numbers_look_shifted(bench):
    clean = quality(bench, *FOLDER)
    write_folder(bench.folder / "found", {"000001": [*FOUND["000001"], [7, *BOX, 0.9]]})
    assert quality(bench, *FOLDER) == clean
    shifted = [one | {"category_id": one["category_id"] + 1} for one in as_coco(FOUND)]
    assert "no row of category '0'" in bench.refusal(*RUN, *records(bench, shifted))


def test_an_image_without_a_label_file_has_no_objects_only_on_request(bench):
    clean = quality(bench, *FOLDER)
    (bench.folder / "labels/000009.txt").unlink()
    assert "no label file for its image '000009'" in bench.refusal(*RUN, *FOLDER)
    assert quality(bench, *FOLDER, "--allow-unmatched")["ap"] == clean["ap"]
    other = records(bench, [as_coco(FOUND)[0] | {"image_id": "other"}])
    assert "none of its images" in bench.refusal(*RUN, *other, "--allow-unmatched")


def test_pixels_and_normalised_boxes_never_meet(bench):
    in_pixels = records(bench, as_coco(FOUND, 480))
    assert "boxes are in pixels" in bench.refusal(*RUN, *in_pixels, "--allow-unmatched")
    (bench.folder / "coco.json").write_text(json.dumps(annotations(LABELS, 480)))
    normalised = records(bench, as_coco(FOUND))
    assert "boxes are normalised" in bench.refusal(*RUN[:-1], "coco.json", *normalised)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([0, *BOX, 0.9], "a sixth value"),
        ([0, 0.1, 0.1, 0.5, 0.1, 0.5, 0.5, 0.1, 0.5], "polygons, oriented boxes"),
        ([0, 320, 240, 64, 48], "'320' for cx"),
        ([0, 0.5, 0.5, -0.2, 0.2], "'-0.2' for w"),
        ([0, 0.5, "nan", 0.2, 0.2], "'nan' for cy"),
        ([0, 0.5, 0.5, 0.2], "lacks h"),
        ([0, 0.5], "lacks cy"),
        (["cat", *BOX], "the class 'cat'"),
        ([-1, *BOX], "the class '-1'"),
    ],
)
@pytest.mark.parametrize("line", [1, 2])
def test_a_bad_label_is_refused_by_its_file_and_line(bench, row, cause, line):
    rows = [[0, *BOX]] * 2
    rows[line - 1] = row
    write_folder(bench.folder / "labels", {"000003": rows})
    message = bench.refusal(*RUN, *FOLDER)
    assert f"labels: 000003.txt: line {line}" in message
    assert cause in message


def test_a_folder_without_objects_is_refused(bench):
    write_folder(bench.folder / "labels", dict.fromkeys(LABELS, ()))
    assert "nothing to score" in bench.refusal(*RUN, *FOLDER)
    assert "no .txt" in bench.refusal(*RUN[:-1], ".", *FOLDER)
    assert "the folder of the label files" in bench.refusal(*RUN[:-1], "data.yaml", *FOLDER)

"""What each output may replace, and what a replacement keeps."""

import os
import resource
import signal
import stat

import numpy as np
import pytest
from conftest import read_report
from made_reports import report, result, save
from PIL import Image

RUN = "--algo cpu-tuned --data pile:9 --samples 1"
OUTPUTS = [
    (f"{RUN} --json", "out.json"),
    (f"{RUN} --processes 2 --json", "out.json"),
    (f"{RUN} --csv", "out.csv"),
    (f"{RUN} --benchmark-json", "out.json"),
    ("report 0.json --json", "out.json"),
    ("report 0.json --csv", "out.csv"),
    ("report 0.json --html", "out.html"),
    ("report 0.json --markdown", "out.md"),
    ("compare 0.json 0.json --markdown", "out.md"),
    ("compare 0.json 0.json --junit", "out.xml"),
    ("verify chain:1 --keep 0 --svg", "out.svg"),
    ("edges discs:64 --overlay", "out.png"),
    ("export pile:9", "out.csv"),
    ("export pile:9", "out.npz"),
]
USERS_TEXTS = {
    ".json": '{"schema_version": 1, "machine": "lathe", "results": []}',
    ".csv": "x1,y1,x2,y2,score\n0,0,9,9,0.5\n",
    ".html": "<!DOCTYPE html>\n<title>My page</title>",
    ".md": "# My notes\n",
    ".xml": '<?xml version="1.0"?>\n<testsuites name="pytest"/>',
    ".svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
    ".keep": "Keep this.",
}


def write_users_file(path):
    if path.suffix == ".png":
        Image.new("RGB", (4, 4)).save(path)
    elif path.suffix == ".npz":
        np.savez(path, boxes=np.zeros((1, 4), "f4"), scores=np.zeros(1, "f4"))
    else:
        path.write_text(USERS_TEXTS[path.suffix])
    return path.read_bytes()


@pytest.fixture(autouse=True)
def stored_report(bench):
    save(bench.folder, [result("a", "x", 1), result("b", "x", 2)])


@pytest.mark.parametrize(("command", "name"), OUTPUTS)
def test_an_output_replaces_only_its_own_kind_unless_forced(bench, command, name):
    path, arguments = bench.folder / name, [*command.split(), name]
    users = write_users_file(path)
    path.chmod(0o640)
    message = bench.refusal(*arguments)
    assert f"{name} exists" in message
    assert "--force" in message
    assert path.read_bytes() == users

    bench.run(*arguments, "--force")
    assert path.read_bytes() != users
    bench.run(*arguments)
    path.write_text("")  # As mktemp leaves it.
    bench.run(*arguments)
    assert path.stat().st_size > 0
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert not list(bench.folder.glob("*.partial")) + list(bench.folder.glob(".*"))


def test_an_overlay_is_a_valid_png_that_names_its_maker(bench):
    bench.run("edges", "discs:64", "--overlay", "out.png")
    with Image.open(bench.folder / "out.png") as overlay:
        assert overlay.info["Software"] == "nms-bench"
        overlay.verify()


def test_a_report_is_not_replaced_by_one_in_another_format(bench):
    assert "not a CSV report" in bench.refusal(*RUN.split(), "--csv", "0.json")


def test_force_does_not_reach_an_input(bench):
    assert "overwritten" in bench.refusal("report", "0.json", "--csv", "0.json", "--force")


def test_partial_results_replace_no_file_of_the_users_either(bench):
    (bench.folder / "0.json.partial").write_text("mine")
    assert "0.json.partial exists" in bench.refusal(*RUN.split(), "--json", "0.json")


def test_a_partial_join_does_not_replace_a_complete_report(bench):
    save(bench.folder, [result("a", "x", 1)], report([], partial=True))
    done = bench.run("report", "1.json", "--json", "0.json", status=2)
    assert "0.json is a complete report" in done.stderr
    assert len(read_report(bench.folder / "0.json")["results"]) == 1
    bench.run("report", "1.json", "--json", "0.json", "--force")


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        ("report 0.json --markdown page.md", "page-charts/*.svg"),
        ("conform --max-boxes 3 --export suite", "suite/*.csv"),
        ("conform --max-boxes 3 --export suite", "suite/*.keep"),
        ("conform --max-boxes 3 --export suite", "suite/suite.json"),
    ],
)
def test_a_folder_of_outputs_is_checked_before_anything_is_written(bench, command, pattern):
    for _ in range(2):
        bench.run(*command.split())
    path = max(bench.folder.glob(pattern))
    for other in list(path.parent.iterdir()):
        other.unlink()
    users = write_users_file(path)
    assert path.name in bench.refusal(*command.split())
    assert [other.read_bytes() for other in path.parent.iterdir()] == [users]
    bench.run(*command.split(), "--force")


def test_a_new_file_follows_the_umask(bench):
    bench.run("export", "pile:9", "out.csv", umask=0o027)
    assert stat.S_IMODE((bench.folder / "out.csv").stat().st_mode) == 0o640


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_write_protected_report_is_refused(bench):
    (bench.folder / "0.json").chmod(0o444)
    assert "Permission denied" in bench.refusal(*RUN.split(), "--json", "0.json")


def test_an_export_that_a_signal_ends_in_mid_write_leaves_nothing(bench):
    def die_after_1000_bytes():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    before = sorted(bench.folder.iterdir())
    bench.run("export", "crowd", "out.csv", status=-signal.SIGXFSZ, preexec_fn=die_after_1000_bytes)
    assert sorted(bench.folder.iterdir()) == before

import os
import resource
import signal
import zipfile

import numpy as np
import pytest
from conftest import ROOT

FORMATS = ["out.npz", "out.csv"]
HEADER = "x1,y1,x2,y2,score"
FLOAT = np.finfo(np.float32)


def awkward_arrays():
    """Random bit patterns, after the values that writers and parsers tend to get wrong."""
    twice_rounded = np.uint32(0x15AE43FD).view(np.float32)
    special = [-0.0, 0.0, 1e-45, -1e-39, FLOAT.tiny, FLOAT.max, FLOAT.min, twice_rounded, 2**24]
    random = np.random.default_rng(0).integers(2**32, size=5000, dtype=np.uint32).view(np.float32)
    values = np.concatenate([np.float32(special), random[np.isfinite(random)]])
    ids = np.int32([-(2**31), 2**31 - 1, 0, -1, 7])
    return {
        "boxes": values[:2000].reshape(500, 4),
        "scores": np.concatenate([np.float32([np.inf, -np.inf]), values[:498]]),
        "classes": np.resize(ids, 500),
        "images": np.resize(ids[1:], 500),
    }


def input_hashes(bench, *names, seed=0):
    _, report = bench.report("--algo", "cpu-tuned", "--seed", seed, "--no-repair", "--data", *names)
    return [result["input_sha256"] for result in report["results"]]


def assert_same_bits(found, arrays):
    assert sorted(found) == sorted(arrays)
    for name, array in arrays.items():
        assert (found[name].dtype, found[name].shape) == (array.dtype, array.shape)
        assert found[name].tobytes() == array.tobytes()


def as_arrays(table):
    corners = np.stack([table[name] for name in ["x1", "y1", "x2", "y2"]], axis=1)
    return {
        "boxes": np.float32(corners),
        "scores": np.float32(table["score"]),
        "classes": np.int32(table["class"]),
        "images": np.int32(table["image"]),
    }


@pytest.fixture
def awkward(bench):
    """Most of its boxes are flipped, so only an archive that the program wrote needs no flag."""
    np.savez(bench.folder / "flipped.npz", **awkward_arrays())
    bench.run("export", "flipped.npz", "awkward.npz", "--columns", "x1,y1,x2,y2")
    return "awkward.npz"


@pytest.mark.parametrize("data", ["deploy", "clustered:700:5", "chain:1", "pile:0", "awkward.npz"])
@pytest.mark.usefixtures("awkward")
def test_both_formats_read_back_as_the_same_input(bench, data):
    for output in FORMATS:
        done = bench.run("export", data, output, "--seed", 3)
        assert (done.stdout, done.stderr) == ("", "")
    original, *copies = input_hashes(bench, data, *FORMATS, seed=3)
    assert copies == [original, original]


def test_numpy_loads_the_archive(bench, awkward):
    bench.run("export", awkward, "out.npz")
    assert_same_bits(np.load(bench.folder / "out.npz"), awkward_arrays())
    bench.run("export", "batch", "out.npz")
    recorded = np.load(ROOT / "datasets/recorded/batch.npz")
    assert_same_bits(np.load(bench.folder / "out.npz"), recorded)


def test_numpy_loads_the_table(bench, awkward):
    bench.run("export", awkward, "out.csv")
    table = np.genfromtxt(bench.folder / "out.csv", delimiter=",", names=True)
    assert_same_bits(as_arrays(table), awkward_arrays())


def test_pandas_loads_the_table(bench, awkward):
    pandas = pytest.importorskip("pandas")
    bench.run("export", awkward, "out.csv")
    assert_same_bits(as_arrays(pandas.read_csv(bench.folder / "out.csv")), awkward_arrays())


def test_an_empty_set_keeps_its_shape(bench):
    for output in FORMATS:
        bench.run("export", "pile:0", output)
    empty = {"boxes": np.zeros((0, 4), np.float32), "scores": np.zeros(0, np.float32)}
    assert_same_bits(np.load(bench.folder / "out.npz"), empty)
    assert (bench.folder / "out.csv").read_text() == HEADER + "\n"


def test_the_archive_depends_on_neither_clock_nor_time_zone(bench, monkeypatch):
    contents = set()
    for zone in ["UTC0", "EAST-13", "WEST+11"]:
        monkeypatch.setenv("TZ", zone)
        bench.run("export", "deploy", "out.npz")
        contents.add((bench.folder / "out.npz").read_bytes())
    assert len(contents) == 1
    with zipfile.ZipFile(bench.folder / "out.npz") as archive:
        assert {member.date_time for member in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_names_become_numbers_so_no_formula_reaches_a_spreadsheet(bench):
    rows = "-0,0,1,1.5,0.9,=1+1\n0,0,1,1,inf,@cat\n0,0,1,1,1e-3,=1+1\n"
    (bench.folder / "in.csv").write_text(f"{HEADER},label\n{rows}")
    bench.run("export", "in.csv", "OUT.CSV")
    assert (bench.folder / "OUT.CSV").read_text().splitlines() == [
        f"{HEADER},class",
        "-0.0,0.0,1.0,1.5,0.9,0",
        "0.0,0.0,1.0,1.0,inf,1",
        "0.0,0.0,1.0,1.0,0.001,0",
    ]


def test_invalid_rows_are_refused_or_left_out(bench):
    rows = "0,0,1,1,nan,1,2\n0,0,2,2,0.5,3,4\n0,0,inf,1,1,5,6\n"
    (bench.folder / "in.csv").write_text(f"{HEADER},class,image\n{rows}")
    assert "row 0, column score is NaN" in bench.refusal("export", "in.csv", "out.csv")
    assert "left out: 2" in bench.run("export", "in.csv", "out.csv", "--drop-invalid").stderr
    assert (bench.folder / "out.csv").read_text().splitlines()[1:] == ["0.0,0.0,2.0,2.0,0.5,3,4"]


@pytest.mark.parametrize("output", ["in.csv", "./in.csv", "soft.npz", "hard.csv"])
def test_the_input_is_never_overwritten(bench, output):
    source = bench.folder / "in.csv"
    source.write_text(f"{HEADER}\n0,0,1,1,1\n")
    os.symlink(source, bench.folder / "soft.npz")
    os.link(source, bench.folder / "hard.csv")
    assert "is the input" in bench.refusal("export", "in.csv", output)
    assert source.read_text() == f"{HEADER}\n0,0,1,1,1\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["deploy"], "OUTPUT is required"),
        (["deploy", "out.txt"], "must end in .npz or .csv"),
        (["deploy", "absent/out.csv"], "cannot write absent/out.csv"),
        (["nothing", "out.csv"], "no such file or data set"),
        (["pile", "out.csv", "--seed", "-1"], "not a whole number"),
    ],
)
def test_bad_usage_is_refused_and_writes_nothing(bench, arguments, cause):
    assert cause in bench.refusal("export", *arguments)
    assert list(bench.folder.iterdir()) == []


@pytest.mark.parametrize("output", FORMATS)
def test_a_failed_write_leaves_the_old_file(bench, output):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (bench.folder / output).write_text("old")
    done = bench.run("export", "deploy", output, "--force", status=4, preexec_fn=limit_file_size)
    assert f"cannot write {output}" in done.stderr
    assert [path.read_text() for path in bench.folder.iterdir()] == ["old"]

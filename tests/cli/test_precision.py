import numpy as np
import pytest

# Two 20 cm objects side by side, and a repeat of the first. In float32 all three are empty.
MAP_BOXES = np.array([[0, 0, 0.2, 0.2], [0.2, 0, 0.4, 0.2], [0.01, 0, 0.21, 0.2]]) + 5e6
MAP_SCORES = np.array([0.9, 0.8, 0.7])


def save(path, boxes, scores):
    if path.suffix == ".npz":
        np.savez(path, boxes=boxes, scores=scores)
    else:
        rows = np.column_stack([boxes, scores])
        np.savetxt(path, rows, fmt="%.17g", delimiter=",", header="x1,y1,x2,y2,score")
    return path


def exported(bench, data, *options):
    bench.run("export", data, "out.npz", *options)
    with np.load(bench.folder / "out.npz") as arrays:
        return dict(arrays)


@pytest.mark.parametrize("name", ["map.csv", "map.npz"])
def test_map_coordinates_need_and_get_float64(bench, name):
    path = save(bench.folder / name, MAP_BOXES, MAP_SCORES)
    assert bench.kept(path) == bench.kept(path, "--precision", "f64") == [0, 1]
    forced = bench.run("apply", path, "--precision", "f32")
    assert forced.stdout == "0\n1\n2\n"
    assert "float32 visibly moves 3 of the boxes" in forced.stderr
    table, report = bench.report("--data", path)
    right = [result for result in report["results"] if result["status"] == "ok"]
    assert [(result["precision"], result["kept"]) for result in right] == [("f64", 2)] * 3
    assert "f64" in table


@pytest.mark.parametrize(
    "text",
    [
        "x1,y1,x2,y2,score\n500000,5000000.2,500030,5000030.2,0.9",
        "x1,y1,x2,y2,score\n500000.1,400000.3,500002.1,400002.3,0.9",
        "x,y,w,h,score\n500000,5000000,0.25,0.25,0.9",
        "x1,y1,x2,y2,score\n2.29448,48.85837,2.29468,48.85851,0.9",
        "x1,y1,x2,y2,score\n1700000001,0,1700000004,8000,0.9",
        "x1,y1,x2,y2,score\n86400.123,0,86400.456,8000,0.9",
        "x1,y1,x2,y2,score\n0,0,9,9,1700000001\n0,0,9,9,1700000002",
        "x1,y1,x2,y2,score\n0,0,9,9,0.999999991\n0,0,9,9,0.999999992",
    ],
)
def test_values_that_float32_would_spoil_are_read_in_float64(bench, text):
    (bench.folder / "in.csv").write_text(text)
    assert exported(bench, "in.csv")["boxes"].dtype == np.float64


@pytest.mark.parametrize("style", ["%s", "%.9g", "%.17g", "%.18e", "%.6f", "%.2f", "%g"])
@pytest.mark.parametrize("header", ["x1,y1,x2,y2,score", "x,y,w,h,score"])
def test_float32_values_stay_float32_however_they_are_printed(bench, style, header):
    random = np.random.default_rng(2)
    corners, sizes = random.uniform(0, 4000, (500, 2)), random.uniform(5, 90, (500, 2))
    sizes[:20] /= 1000  # Slivers, as clipping leaves them.
    far = corners + sizes if "x2" in header else sizes
    rows = np.float32(np.column_stack([corners, far, random.random(500)]))
    np.savetxt(bench.folder / "in.csv", rows, fmt=style, delimiter=",", header=header)
    assert exported(bench, "in.csv")["boxes"].dtype == np.float32


@pytest.mark.parametrize("style", ["%s", "%.9g", "%.17g"])
def test_float32_map_coordinates_stay_float32(bench, style):
    corners = np.random.default_rng(3).uniform(500_000, 501_000, (50, 2))
    rows = np.float32(np.column_stack([corners, corners + 3, np.ones(50)]))
    np.savetxt(bench.folder / "in.csv", rows, fmt=style, delimiter=",", header="x1,y1,x2,y2,score")
    assert exported(bench, "in.csv")["boxes"].tobytes() == rows[:, :4].tobytes()


@pytest.mark.parametrize("name", ["copy.csv", "copy.npz"])
def test_float64_survives_an_export(bench, name):
    values = np.random.default_rng(1).integers(0, 0x7FF << 52, (200, 5)).view(np.float64)
    values[:, :4].sort()  # So that no box is flipped.
    path = save(bench.folder / "in.npz", values[:, :4], values[:, 4])
    bench.run("export", path, name, "--precision", "f64")
    arrays = exported(bench, name, "--precision", "f64")
    assert np.array_equal(np.column_stack([arrays["boxes"], arrays["scores"]]), values)


@pytest.mark.parametrize("name", ["deploy", "clustered:500:3"])
def test_built_in_sets_are_widened(bench, name):
    narrow, wide = exported(bench, name), exported(bench, name, "--precision", "f64")
    assert (narrow["boxes"].dtype, wide["boxes"].dtype) == (np.float32, np.float64)
    assert narrow.keys() == wide.keys()
    assert all(np.array_equal(narrow[key], wide[key]) for key in narrow)


def test_every_float16_is_widened_exactly(bench):
    scores = np.arange(1 << 16).astype(np.uint16).view(np.float16)
    path = save(bench.folder / "half.npz", np.zeros((len(scores), 4), np.float16), scores)
    wanted = scores[~np.isnan(scores)].astype(np.float32)
    assert exported(bench, path, "--drop-invalid")["scores"].tobytes() == wanted.tobytes()


def test_the_range_follows_the_precision(bench):
    path = save(bench.folder / "far.csv", [[0, 0, 1e100, 1]], [1])
    assert "column x2 is infinite in float32" in bench.refusal("apply", path, "--precision", "f32")
    assert bench.kept(path) == [0]


def test_shards_of_different_precisions_are_of_different_sweeps(bench):
    arguments = ["--data", "deploy", "--shard", "1/1", "--precision"]
    narrow, wide = (bench.report(*arguments, name)[1]["shard"] for name in ["f32", "f64"])
    assert narrow["sweep_sha256"] != wide["sweep_sha256"]


def test_an_unknown_precision_is_refused(bench):
    assert "f32,f64" in bench.refusal("apply", "deploy", "--precision", "f16")

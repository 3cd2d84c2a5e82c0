"""scripts/peers.py, with the real libraries that this interpreter has."""

import numpy as np
import pytest

# The ways of calling each peer on a set with several images and classes.
WAYS = {"torchvision-cpu": 5, "onnxruntime-cpu": 7, "opencv-cpu": 5}


@pytest.mark.parametrize("peer", WAYS)
def test_every_way_of_calling_a_peer_gives_the_right_answer(peers, bench, peer):
    # Small whole numbers, which no shift rounds; no IoU among them is close to the threshold.
    random = np.random.default_rng(0)
    corners = random.integers(0, 12, (300, 2))
    np.savez(
        peers.folder / "mixed.npz",
        boxes=np.hstack([corners, corners + random.integers(4, 9, (300, 2))]),
        scores=random.permutation(300) + 1,
        classes=random.choice([-7, 0, 2**31 - 1], 300),
        images=random.choice([-1, 4, 9], 300),
    )
    arguments = ["--data", "mixed.npz,chain:50,pile:0", "--iou", 0.4321]
    _, theirs = peers.report("--algo", peer, *arguments)
    mixed = theirs["results"][0]
    if mixed["status"] == "skipped":
        pytest.skip(f"{peer}: {mixed['reason']}")

    _, ours = bench.report("--algo", "cpu-reference", *arguments)
    for result, reference in zip(theirs["results"], ours["results"], strict=True):
        assert result["answer_sha256"] == reference["answer_sha256"]
    assert mixed["kept"] < 250
    assert [set(trial) for trial in mixed["ways_tried"]] == [{"way", "median_us"}] * WAYS[peer]


def test_the_gpu_peer_is_skipped_without_a_gpu(peers):
    table, report = peers.report("--algo", "torchvision-cuda", "--data", "chain:5")
    (result,) = report["results"]
    assert (result["status"], result["device"]) == ("skipped", "cuda")
    assert f"torchvision-cuda skipped: {result['reason']}" in table

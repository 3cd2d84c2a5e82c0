#!/usr/bin/env python3
"""Times whole detectors on a GPU with and without nms_bench.patch(). Needs Ultralytics.

The networks have random weights, so that nothing is downloaded. YOLO11n's output is replaced by a
recorded head, which gives its post-process the candidates of a trained model.
"""

import statistics
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
import ultralytics
import ultralytics.utils.nms

import nms_bench

RECORDING = Path(__file__).resolve().parents[1] / "datasets/recorded/coco32.npz"
MODES: dict[str, dict[str, Any]] = {
    "predict": {"conf_thres": 0.25},
    "validate": {"conf_thres": 0.001, "multi_label": True},
}
ROUNDS, CALLS = 3, 7


def recorded_head() -> Any:
    stored = np.load(RECORDING)
    image, anchor, row = stored["image"], stored["anchor"], stored["row"]
    head = np.zeros((32, 84, 8400), np.float32)
    head[image, :4, anchor] = stored["box"]
    head[image[row], 4 + stored["label"].astype(int), anchor[row]] = (
        stored["probability"] * stored["objectness"][row]
    )
    return torch.from_numpy(head).cuda()


def milliseconds_of(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start)


def compare(title: str, call: Callable[[], list[Any]]) -> None:
    """`call` returns one entry for each detection of each image."""
    times: dict[bool, list[float]] = {False: [], True: []}
    counts = {}
    for is_patched in [False, True] * ROUNDS:
        with nms_bench.patch() if is_patched else nullcontext():
            counts[is_patched] = sum(map(len, call()))
            times[is_patched] += [milliseconds_of(call) for _ in range(CALLS)]
    before, after = map(statistics.median, times.values())
    cells = f"{before:.3g} ms | {after:.3g} ms | {before / after:.2f}x"
    print(f"| {title} | {cells} | {counts[False]:,} and {counts[True]:,} |", flush=True)


def compare_yolo(images: int) -> None:
    head = recorded_head()[:images].half()
    pixels = torch.rand(images, 3, 640, 640, device="cuda").half()
    network = ultralytics.YOLO("yolo11n.yaml").model.fuse(verbose=False).eval().cuda().half()
    network(pixels)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = network(pixels)[0]
        output.copy_(head)

    def detect(mode: str) -> Any:
        graph.replay()
        return ultralytics.utils.nms.non_max_suppression(output, iou_thres=0.7, **MODES[mode])

    for mode in MODES:
        compare(f"YOLO11n, batch {images}, {mode}", partial(detect, mode))


def compare_torchvision(title: str, name: str, **settings: float) -> None:
    model = torchvision.models.get_model(name, weights=None, weights_backbone=None, **settings)
    images = list(torch.rand(1, 3, 480, 640, device="cuda"))
    # Without statistics, a random network's values explode, and it finds nothing to suppress.
    for layer in model.cuda().eval().backbone.train().modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    model(images)
    model.eval()
    compare(title, lambda: [found["scores"] for found in model(images)])


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU")
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    print("| Pipeline | As it is | With `patch()` | Gain | Detections |\n|---|--:|--:|--:|--:|")
    compare_yolo(32)
    compare_yolo(1)
    # A random head gives each class about 0.01, so the usual floor of 0.05 would leave no boxes.
    compare_torchvision("Faster R-CNN", "fasterrcnn_resnet50_fpn", box_score_thresh=0.01)
    compare_torchvision("RetinaNet", "retinanet_resnet50_fpn", score_thresh=0.01)


if __name__ == "__main__":
    main()

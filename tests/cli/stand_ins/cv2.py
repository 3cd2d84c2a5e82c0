"""Stands in for OpenCV. NMS_TEST_FAULT says what goes wrong on inputs of FAULTY_SIZE boxes."""

import os
import resource
import signal
import time
from types import SimpleNamespace

import numpy as np

__version__ = "0.0-stand-in"
FAULT = os.environ.get("NMS_TEST_FAULT")
FAULTY_SIZE = 9

if FAULT == "broken import":
    raise ImportError("libGL.so.1: cannot open shared object file")
print("a library's chatter", flush=True)


def setNumThreads(count):
    assert count == 1


def greedy(boxes, scores, classes, threshold):
    corner, size = np.hsplit(np.reshape(boxes, (-1, 4)), 2)
    area = size.prod(axis=1)
    kept = []
    for row in np.argsort(-scores, kind="stable"):
        low = np.maximum(corner[kept], corner[row])
        high = np.minimum(corner[kept] + size[kept], corner[row] + size[row])
        shared = (high - low).clip(0).prod(axis=1) * (classes[kept] == classes[row])
        if not (shared / (area[kept] + area[row] - shared) > threshold).any():
            kept.append(row)
    return kept


def misbehave(kept):
    match FAULT:
        case "differ":
            return [1, 2, *kept[1:]]
        case "repeat":
            return kept * 2
        case "stray":
            return [-1]
        case "throw":
            raise RuntimeError("integer\noverflow")
        case "panic":
            raise type("PanicException", (BaseException,), {})("index out of bounds")
        case "quit":
            raise SystemExit(0)
        case "exhaust":
            raise MemoryError
        case "crash":
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.raise_signal(signal.SIGSEGV)
        case "kill":
            signal.raise_signal(signal.SIGKILL)
        case "exit":
            os._exit(7)
        case "hang":
            time.sleep(600)
        case "dawdle":
            time.sleep(0.03)
        case "crawl":
            time.sleep(1.01)
    return kept


def plain(boxes, scores, score_min, threshold):
    kept = batched(boxes, scores, np.zeros(len(scores)), score_min, threshold)
    return misbehave(kept) if len(scores) == FAULTY_SIZE else kept


def batched(boxes, scores, classes, score_min, threshold):
    return [row for row in greedy(boxes, scores, classes, threshold) if scores[row] > score_min]


dnn = SimpleNamespace(
    NMSBoxes=plain,
    NMSBoxesBatched=batched,
    SoftNMSMethod_SOFTNMS_LINEAR=1,
    SoftNMSMethod_SOFTNMS_GAUSSIAN=2,
)

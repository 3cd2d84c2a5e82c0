"""NMS as a user would write it in NumPy, for the gate's tests and scripts/measure-gate."""

from time import perf_counter

import numpy as np


def nms(boxes, scores, iou_threshold):
    areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
    order = np.argsort(-scores, kind="stable")
    keep = []
    while order.size > 0:
        best, rest = order[0], order[1:]
        keep.append(best)
        low = np.maximum(boxes[best, :2], boxes[rest, :2])
        high = np.minimum(boxes[best, 2:], boxes[rest, 2:])
        sides = np.maximum(high - low, 0)
        shared = sides[:, 0] * sides[:, 1]
        order = rest[~(shared / (areas[best] + areas[rest] - shared) > iou_threshold)]
    return np.array(keep, np.int64)


def slowed(percent):
    """After each call it waits, busily, for that share of the call's own time."""

    def slowed_nms(boxes, scores, iou_threshold):
        start = perf_counter()
        keep = nms(boxes, scores, iou_threshold)
        end = start + (perf_counter() - start) * (1 + percent / 100)
        while perf_counter() < end:
            pass
        return keep

    return slowed_nms

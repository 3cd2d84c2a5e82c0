"""NMS under every rule as people write it in NumPy, with switches for mistakes.

As a program it takes a CSV file, the threshold and how to print greedy NMS's answer.
"""

import sys

import numpy as np


def box_overlaps(boxes, measure="iou", pad=0):
    low, high = boxes[:, :2], boxes[:, 2:]
    sides = np.minimum(high[:, None], high) - np.maximum(low[:, None], low) + pad
    shared = np.maximum(sides, 0).prod(axis=2)
    areas = (high - low + pad).prod(axis=1)
    whole = (
        np.minimum(areas[:, None], areas) if measure == "ios" else areas[:, None] + areas - shared
    )
    overlaps = np.divide(shared, whole, out=np.zeros_like(shared), where=shared > 0)
    if measure != "diou":
        return overlaps
    centres = (low + high) / 2
    apart = ((centres[:, None] - centres) ** 2).sum(axis=2)
    around = ((np.maximum(high[:, None], high) - np.minimum(low[:, None], low)) ** 2).sum(axis=2)
    penalty = np.divide(apart, around, out=np.zeros_like(apart), where=shared > 0)
    return np.maximum(overlaps - penalty, 0)


def suppress(overlaps, scores, iou, fast=False):
    order = np.argsort(-scores, kind="stable")
    kept = []
    for place, row in enumerate(order):
        if not (overlaps[order[:place] if fast else kept, row] > overlaps.dtype.type(iou)).any():
            kept.append(row)
    return np.array(kept, int)


def soft(overlaps, scores, weight, floor=0.001):
    scores, left, kept = scores.astype(overlaps.dtype), np.ones(len(scores), bool), []
    while (left := left & (scores > floor)).any():
        kept.append(best := np.argmax(np.where(left, scores, -1)))
        left[best] = False
        scores[left] *= weight(overlaps[best, left])
    return np.array(kept, int), scores[kept]


def matrix(overlaps, scores, sigma=2):
    order = np.argsort(-scores, kind="stable")
    above = np.triu(overlaps[order][:, order], 1)
    largest = above.max(axis=0, initial=0)
    new = scores.astype(overlaps.dtype)
    new[order] *= np.exp(-sigma * (above**2 - largest[:, None] ** 2)).min(axis=0, initial=1)
    rows = np.argsort(-new, kind="stable")[: (new > 0.001).sum()]
    return rows, new[rows]


def port(rule, dtype="float32", pad=0):
    policy, _, measure = rule.partition("+")

    def nms(boxes, scores, iou):
        overlaps = box_overlaps(boxes.astype(dtype), measure, pad)
        if policy == "soft-linear":
            return soft(overlaps, scores, lambda o: np.where(o > iou, 1 - o, 1))
        if policy == "soft-gaussian":
            return soft(overlaps, scores, lambda o: np.exp(-(o**2) / 0.5))
        if policy == "matrix":
            return matrix(overlaps, scores)
        return suppress(overlaps, scores, iou, fast=policy == "fast")

    return nms


def main(path, iou, form, pad=0):
    with open(path) as file:
        rows = [line.split(",")[:5] for line in file][1:]
    table = np.array(rows, np.float32).reshape(-1, 5)
    kept = port("greedy", pad=int(pad))(table[:, :4], table[:, 4], float(iou))
    mask = np.isin(np.arange(len(table)), kept)
    np.set_printoptions(threshold=sys.maxsize)
    lines = {
        "mask": mask.astype(int),
        "truths": [mask.tolist()],
        "csv": ["x1,y1,x2,y2,score", *(",".join(rows[row]) for row in kept)],
        "array": [table[kept]],
        "reversed": kept[::-1],
    }
    print(*lines[form], sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

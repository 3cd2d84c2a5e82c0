"""A user's functions, in the forms that people write them."""

import os
import time

import numpy as np


def overlaps(boxes, box):
    sides = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
    shared = sides.clip(0).prod(axis=1)
    return shared / (
        (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) + (box[2:] - box[:2]).prod() - shared
    )


def indices(boxes, scores, iou_threshold, max_out=None):
    kept = []
    for row in np.argsort(-scores, kind="stable"):
        if not (overlaps(boxes[kept], boxes[row]) > iou_threshold).any():
            kept.append(row)
    return np.array(kept[:max_out], int)


def mask(boxes, scores, iou):
    return np.isin(np.arange(len(scores)), indices(boxes, scores, iou))


def flags(boxes, scores, iou):
    return mask(boxes, scores, iou).astype(np.uint8)


def kept_boxes(boxes, scores, iou):
    return boxes[indices(boxes, scores, iou)]


def boxes_and_scores(boxes, scores, iou):
    kept = indices(boxes, scores, iou)
    return boxes[kept], scores[kept]


def dets(dets, thresh):
    return dets[indices(dets[:, :4], dets[:, 4], thresh)]


def dets_and_indices(boxes, scores, iou):
    kept = indices(boxes, scores, iou)
    return np.column_stack([boxes, scores])[kept], kept


def by_row(boxes, scores, iou):
    return sorted(indices(boxes, scores, iou))


def moved_boxes(boxes, scores, iou):
    return kept_boxes(boxes, scores, iou) + (len(scores) > 3)


def soft(boxes, scores, sigma=0.5):
    scores, left, kept = scores.astype(float), list(range(len(scores))), []
    while left := [row for row in left if scores[row] > 0.001]:
        kept.append(left.pop(np.argmax(scores[left])))
        scores[left] *= np.exp(-(overlaps(boxes[left], boxes[kept[-1]]) ** 2) / sigma)
    return kept, scores[kept]


def raises(boxes, scores, iou):
    raise RuntimeError("no")


def aborts(boxes, scores, iou):
    os._exit(9)


def hangs(boxes, scores, iou):
    time.sleep(600)


def hangs_on_nine(boxes, scores, iou):
    if len(scores) == 9:
        open("hanging", "w").close()
        time.sleep(600)
    return indices(boxes, scores, iou)


def padded(boxes, scores, iou):
    kept = indices(boxes, scores, iou)
    return np.pad(kept, (0, len(scores) - len(kept))), len(kept)


def with_settings(dets, thresh, class_agnostic=False, *, iou_type="iou"):
    assert (class_agnostic, iou_type) == (False, "iou")
    return indices(dets[:, :4], dets[:, 4], thresh)


def soft_on_dets(dets, sigma=0.5, score_thresh=0.001):
    return soft(dets[:, :4], dets[:, 4], sigma)


def keeps_all(boxes, scores, iou):
    return np.ones(len(scores), bool)


def exact_on_one_image(boxes, scores, idxs, iou):
    """Quick and wrong once several images arrive as classes."""
    if len(scores) == 300:
        return [0]
    kept = [
        np.flatnonzero(idxs == it)[indices(boxes[idxs == it], scores[idxs == it], iou)]
        for it in set(idxs)
    ]
    return sorted(np.concatenate(kept), key=lambda row: -scores[row])

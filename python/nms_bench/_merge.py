"""Merging and fusion, which join overlapping boxes instead of dropping them."""

from typing import Any, NamedTuple, Unpack

from nms_bench import _core
from nms_bench._keywords import KEYWORDS, Options, show_keywords
from nms_bench._kinds import untraced_kind_of

DEFAULT_RULE = "greedy-nmm"


class Merged(NamedTuple):
    """K clusters by falling score, in the caller's kind of array and on its device."""

    boxes: Any  # [K, 4].
    scores: Any  # [K].
    rows: Any  # [K]: each cluster's best member, so classes[rows] are the clusters' classes.
    owners: Any  # [N]: for each input row, the input row that leads its cluster, or -1.


def merge(
    boxes: Any,
    scores: Any,
    iou_threshold: float = 0.5,
    *,
    idxs: Any = None,
    models: Any = None,
    **options: Unpack[Options],
) -> Merged:
    """Joins the rows of `boxes`, [N, 4], into clusters, and gives each a box and a score.

    The rules "greedy-nmm" and "nmm" give the box around a cluster, and its best score. With
    like="sahi" or like="supervision" they give that library's boxes and scores.

    The rules "wbf" and "nmw" give a weighted mean. For them, `models` is [N], and says which model
    gave each row, from 0 to 63. `weights` is a sequence with a number for each model.

    Only rows with the same value in `idxs`, their class, are joined. The boxes and the scores are
    float64 if either was given so, and else float32.
    """
    options["rule"] = options.get("rule") or DEFAULT_RULE
    kind = untraced_kind_of(boxes, "boxes", "merge")
    return Merged(*_core.merged_rows(kind, boxes, scores, idxs, models, iou_threshold, options))


show_keywords(merge, KEYWORDS, rule=DEFAULT_RULE)

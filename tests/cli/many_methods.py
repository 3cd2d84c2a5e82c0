"""A report of 25 methods, made by scaling the stored times. It measures nothing."""

import json
import random

from conftest import ROOT
from made_reports import sha

LIBRARIES = {
    "torchvision-cuda": ["greedy"],
    "torchvision-cpu": ["greedy"],
    "onnxruntime-cpu": ["greedy"],
    "opencv-cpu": ["greedy", "soft-linear"],
    "openvino-cpu": ["greedy", "matrix"],
    "lsnms-cpu": ["greedy"],
    "powerboxes-cpu": ["greedy"],
    "ultralytics-cpu": ["greedy", "fast", "fast+probiou+rotated"],
    "ultralytics-cuda": ["greedy", "fast", "fast+probiou+rotated"],
    "supervision-cpu": ["greedy", "greedy+ios"],
    "sahi-cpu": ["greedy", "greedy+ios"],
    "ensemble-boxes-cpu": ["greedy", "soft-linear"],
    "kornia-cpu": ["greedy"],
}
FUNCTIONS = [
    "python:my_package.ops:fast_nms",
    "python:my_package.ops:fast_nms_cuda",
    "python:my_package.experimental.tiled_v1.postprocessing:nms",
    "python:my_package.experimental.tiled_v2.postprocessing:nms",
]
RULES = sorted({rule for rules in LIBRARIES.values() for rule in rules} - {"greedy"})


def stored(name):
    return json.loads((ROOT / f"reports/baselines/{name}.json").read_text())


def scaled(model, factor, **fields):
    samples = [[time * factor for time in times] for times in model["wall_us"]["samples"]]
    timing = {"median": model["wall_us"]["median"] * factor, "samples": samples}
    return {key: model[key] for key in model if key != "event_us"} | {"wall_us": timing} | fields


def untimed(model, status, reason):
    task = ["problem", "dataset", "input_sha256", "rule", "precision", "iou", "boxes", "options"]
    who = {key: model[key] for key in [*task, "algorithm", "device", "versions"] if key in model}
    return who | {"status": status, "reason": reason}


def as_peer(name, model, chance):
    factor = random.Random(name).uniform(1, 6) ** 2 * chance.uniform(0.7, 1.4)
    made = scaled(model, factor, algorithm=name, versions={"python": "3.12.3"}, workspace_bytes=0)
    del made["checked_by"]
    if made["rule"] not in LIBRARIES.get(name, ["greedy"]):
        return untimed(made, "skipped", "it lacks this rule")
    if made["wall_us"]["median"] > 1e7:
        return untimed(made, "skipped", "one call would take too long")
    if made["dataset"] == "batch" and chance.random() < 0.6:
        return untimed(made, "skipped", "it takes no batches")
    if made["dataset"] in ["ties", "scales"] and chance.random() < 0.4:
        return made | {"differs": {"added": chance.randrange(9), "lost": 2}}
    if name == FUNCTIONS[2] and made["dataset"] == "chain":
        return untimed(made, "failed", "IndexError: list index out of range")
    return made


def many_methods():
    """The three stored reports, and a fourth with more peers and rules."""
    ours, growth = map(stored, ["h100", "h100-growth"])
    peers = json.loads((ROOT / "tests/data/three-libraries.json").read_text())
    chance = random.Random(1)
    timed = [one for one in ours["results"] + growth["results"] if one["status"] == "ok"]
    ruled = [
        scaled(
            one,
            chance.uniform(0.5, 3),
            rule=rule,
            answer_sha256=sha(rule),
            against_greedy={"added": 10 * number, "lost": 3},
        )
        for number, rule in enumerate(RULES)
        for one in timed
        if one["dataset"] in ["deploy", "crowd"]
        and one["algorithm"] in ["cpu-reference", "cpu-tuned", "cuda-tuned"]
    ]
    real = {(one["algorithm"], one["rule"]) for one in peers["results"]}
    made = [
        as_peer(name, one, chance)
        for name in [*LIBRARIES, *FUNCTIONS]
        for one in timed + ruled
        if one["algorithm"] == ("cuda-tuned" if "cuda" in name else "cpu-tuned")
        and (name, one["rule"]) not in real
        and (name not in FUNCTIONS[2:] or one["boxes"] < 50000)
    ]
    return [ours, peers, growth, ours | {"results": ruled + made, "command": ["made", "up"]}]

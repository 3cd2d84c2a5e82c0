"""The tuned methods' speed-up over the peers, from two reports."""

import json

from peer_bench.markdown import duration, escaped, table, three_digits
from peer_bench.report_file import Json
from peer_bench.summary import hardware, outcome

TUNED = ["cuda-tuned", "cpu-tuned"]
DIFFERS = "†"


def task_key(result: Json) -> str:
    """Equal for results of the same task, whatever their data sets were called."""
    fields = [result.get(field) for field in ["input_sha256", "rule", "precision", "iou"]]
    return json.dumps([fields, result.get("options", {})], sort_keys=True)


def timed_tasks(report: Json, method: str) -> dict[str, Json]:
    return {
        task_key(result): result
        for result in report["results"]
        if result["algorithm"] == method and result["status"] == "ok"
    }


def shares_a_task(ours: Json, results: list[Json]) -> bool:
    keys = set(map(task_key, results))
    return any(keys & timed_tasks(ours, method).keys() for method in TUNED)


def ratio(tuned: Json, peer: Json | None) -> str:
    if peer is None or peer["status"] != "ok":
        return outcome(peer) if peer else ""
    factor = peer["wall_us"]["median"] / tuned["wall_us"]["median"]
    return DIFFERS * ("differs" in peer) + three_digits(factor) + "x"


def method_table(method: str, ours: Json, ran: list[Json]) -> str | None:
    tuned = timed_tasks(ours, method)
    peers = list(dict.fromkeys(result["algorithm"] for result in ran))
    results = {(task_key(result), result["algorithm"]): result for result in ran}
    names = {task_key(result): result["dataset"] for result in ran}
    rows = [
        [escaped(name), duration(tuned[key]["wall_us"]["median"])]
        + [ratio(tuned[key], results.get((key, peer))) for peer in peers]
        for key, name in names.items()
        if key in tuned
    ]
    header = ["data set", method, *(f"over {escaped(peer)}" for peer in peers)]
    return table([header, *rows]) if rows else None


def speedups(ours: Json, peers: Json) -> list[str]:
    """Paragraphs of Markdown."""
    ran = [result for result in peers["results"] if result["status"] != "skipped"]
    paragraphs = [text for method in TUNED if (text := method_table(method, ours, ran))]
    if any(DIFFERS in text for text in paragraphs):
        paragraphs.append(f"{DIFFERS} The peer's answer differs from the contract's.")
    if missing := [result["dataset"] for result in ran if not shares_a_task(ours, [result])]:
        names = ", ".join(map(escaped, dict.fromkeys(missing)))
        paragraphs.append(f"No tuned method was timed with the same input and rule on: {names}.")
    gpus = {
        report["machine"]["gpu"]["name"] for report in (ours, peers) if report["machine"].get("gpu")
    }
    if paragraphs and (ours["machine"]["cpu"] != peers["machine"]["cpu"] or len(gpus) > 1):
        paragraphs.append(f"The tuned methods ran on other hardware: {hardware(ours)}.")
    return paragraphs

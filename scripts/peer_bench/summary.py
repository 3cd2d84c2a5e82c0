"""The peers' times, ways and differences, for a terminal or a Markdown page."""

from peer_bench.markdown import duration, escaped, printable, table
from peer_bench.report_file import Json

NOISY_SPREAD = 0.1


def hardware(report: Json) -> str:
    machine = report["machine"]
    gpu = [machine["gpu"]["name"]] if machine.get("gpu") else []
    return printable(", ".join([*gpu, machine["cpu"]]))


def outcome(result: Json) -> str:
    if result["status"] != "ok":
        return "skipped" if result["status"] == "skipped" else str(result["status"]).upper()
    noisy: bool = result["wall_us"].get("spread", 0) > NOISY_SPREAD
    return "~" * noisy + duration(result["wall_us"]["median"])


def times_table(results: list[Json]) -> str:
    rows = [["data set", "peer", "fastest way", "boxes", "kept", "added", "lost", "time"]]
    for result in results:
        differs = result.get("differs", {})
        counts = [result.get("boxes"), result.get("kept"), *map(differs.get, ["added", "lost"])]
        rows.append(
            [escaped(result.get(field, "")) for field in ["dataset", "algorithm", "way"]]
            + ["" if count is None else f"{count:,}" for count in counts]
            + [outcome(result)]
        )
    return table(rows, text_columns=3)


def notes(results: list[Json]) -> list[str]:
    """Each peer's versions, then the reason for each missing time."""
    lines: dict[str, list[str]] = {}
    for result in results:
        if versions := result.get("versions"):
            listed = ", ".join(f"{name} {version}" for name, version in versions.items())
            lines[f"{result['algorithm']}: {listed}"] = []
        if result["status"] != "ok":
            line = f"{result['algorithm']} {outcome(result)}: {result['reason']}"
            sets = lines.setdefault(line, [])
            if result["status"] != "skipped":
                sets.append(result["dataset"])
    return [
        "- " + printable(f"{line} (on {', '.join(sets)})" if sets else line)
        for line, sets in sorted(lines.items())
    ]


def summary(report: Json) -> str:
    ran = [result for result in report["results"] if result["status"] != "skipped"]
    paragraphs = ["No peer can run here."]
    if ran:
        paragraphs = [
            f"{hardware(report)}\nMedian wall time, IoU {ran[0].get('iou')}, with Python's call "
            "overhead. Rows added and lost are against the contract.",
            times_table(ran),
        ]
    if any(outcome(result).startswith("~") for result in ran):
        paragraphs.append(
            f"~ The middle half of the samples spans more than {NOISY_SPREAD:.0%} of the median."
        )
    return "\n\n".join([*paragraphs, "\n".join(notes(report["results"]))])

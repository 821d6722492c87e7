"""Results as a table for people and as JSON."""

import json
from collections.abc import Iterator
from pathlib import Path

from bench.runner import Result

WIDTH = 36
HEADS = (
    f"{'rows':>12}{'seconds':>9}{'rows/s':>12}{'CPU s':>8}{'us/row':>11}{'servers':>8}{'MiB':>6}"
)


def table_lines(result: Result) -> Iterator[str]:
    yield f"{result.case:{WIDTH + 2}}{HEADS}" if result.summaries else result.case
    for name, run in result.summaries.items():
        speed = f"{run.rows:12,}{run.seconds:9.2f}{run.rate:12,.0f}"
        client = f"{run.cpu_seconds:8.2f}{run.cpu_seconds / run.rows * 1e6:11.2f}"
        rest = f"{run.server_cpu_seconds:8.2f}{run.peak_mib:6.0f}"
        once = "  one run" if len(result.runs[name]) == 1 else ""
        yield f"  {name:{WIDTH}}{speed}{client}{rest}{once}"
    for name, notes in result.notes.items():
        yield f"  {name}: {'; '.join(notes) or 'exact'}"
    for name, reason in result.failed.items():
        yield f"  {name} failed: {reason}"
    for goal in result.goals:
        if (value := goal.value(result.summaries)) is not None:
            bound = "at least" if goal.at_least else "at most"
            verdict = "met" if goal.met(value) else "MISSED"
            yield f"  {goal.label:{WIDTH}}{value:12.2f}  {bound} {goal.limit:g}: {verdict}"


def save(result: Result, path: Path) -> None:
    """Replaces the case's whole entry, since times of different calls cannot be compared."""
    entries = (
        {entry["case"]: entry for entry in json.loads(path.read_text())} if path.exists() else {}
    )
    entries[result.case] = as_json(result)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(list(entries.values()), indent=2) + "\n")


def as_json(result: Result) -> dict[str, object]:
    summaries = result.summaries.items()
    return {
        "case": result.case,
        "seconds": {name: round(run.seconds, 3) for name, run in summaries},
        "failed": result.failed,
        "rows": {name: run.rows for name, run in summaries},
        "cpu_seconds": {name: round(run.cpu_seconds, 3) for name, run in summaries},
        "server_cpu_seconds": {name: round(run.server_cpu_seconds, 2) for name, run in summaries},
        "peak_mib": {name: round(run.peak_mib, 1) for name, run in summaries},
        "rounds": {
            name: [round(cost.seconds, 3) for cost in costs] for name, costs in result.runs.items()
        },
        "notes": result.notes,
        "goals": [
            {
                "goal": goal.label,
                "value": round(value, 3),
                "at_least" if goal.at_least else "at_most": goal.limit,
                "met": goal.met(value),
            }
            for goal in result.goals
            if (value := goal.value(result.summaries)) is not None
        ],
    }

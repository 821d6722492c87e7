"""Results as a table for people and as JSON."""

from collections.abc import Iterator

from bench.runner import Result

WIDTH = 44


def table_lines(result: Result) -> Iterator[str]:
    yield f"{result.case:{WIDTH + 2}}{'rows':>12}{'seconds':>9}{'rows/s':>12}{'CPU s':>8}{'MiB':>6}"
    for name, run in result.summaries.items():
        speed = f"{run.rows:12,}{run.seconds:9.2f}{run.rate:12,.0f}"
        yield f"  {name:{WIDTH}}{speed}{run.cpu_seconds:8.2f}{run.peak_mib:6.0f}"
    for name, reason in result.failed.items():
        yield f"  {name} failed: {reason}"
    for goal in result.goals:
        if (value := goal.value(result.summaries)) is not None:
            bound = "at least" if goal.at_least else "at most"
            verdict = "met" if goal.met(value) else "MISSED"
            yield f"  {goal.label:{WIDTH}}{value:12.2f}  {bound} {goal.limit:g}: {verdict}"


def as_json(result: Result) -> dict[str, object]:
    summaries = result.summaries.items()
    return {
        "case": result.case,
        "seconds": {name: round(run.seconds, 3) for name, run in summaries},
        "failed": result.failed,
        "rows": {name: run.rows for name, run in summaries},
        "cpu_seconds": {name: round(run.cpu_seconds, 3) for name, run in summaries},
        "peak_mib": {name: round(run.peak_mib, 1) for name, run in summaries},
        "rounds": {
            name: [round(cost.seconds, 3) for cost in costs] for name, costs in result.runs.items()
        },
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

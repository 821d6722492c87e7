"""Runs a case's contenders in turns, so that a drifting machine slows them all alike."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from bench.databases import DATABASE_ERRORS
from bench.lab import Lab
from bench.measure import TIMEOUT_SECONDS, Cost, Failure, measure
from bench.trial import Contender, Goal, Summary, Trial

FAR_BEHIND = 3  # times the fastest tool's first run
SHORTEST_LIMIT_SECONDS = 5  # so that no peer is stopped for its start-up alone


@dataclass(frozen=True)
class Pace:
    """How much time the slow are given."""

    peer_limit: float
    thorough: bool  # every contender runs every round, and only `peer_limit` stops a peer


@dataclass
class Result:
    case: str
    goals: Sequence[Goal]
    runs: dict[str, list[Cost]] = field(default_factory=dict)
    summaries: dict[str, Summary] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)


def run_trial(lab: Lab, case: str, trial: Trial, pace: Pace) -> Result:
    result = Result(case, trial.goals)
    for turn in range(trial.rounds):
        # Going first or last must not favour anyone.
        for contender in trial.contenders[:: -1 if turn % 2 else 1]:
            name, fastest = contender.name, fastest_tool(trial, result)
            if name in result.failed:
                continue
            if turn and not pace.thorough and ran_enough(contender, result, fastest):
                continue
            try:
                cost, notes = run_once(lab, contender, time_limit(contender, trial, pace, fastest))
                result.runs.setdefault(name, []).append(cost)
                if notes or not trial.timed:
                    result.notes[name] = list(notes)
                outcome = f"{cost.seconds:.2f} s"
            except (Failure, *DATABASE_ERRORS) as error:
                result.runs.pop(name, None)
                result.failed[name] = " ".join(str(error).split())
                outcome = f"failed: {result.failed[name]}"
            print(f"{case} {turn + 1}/{trial.rounds} {name}: {outcome}", file=sys.stderr)
    for contender in trial.contenders:
        if trial.timed and (costs := result.runs.get(contender.name)):
            result.summaries[contender.name] = summarise(contender.rows, costs)
    return result


def fastest_tool(trial: Trial, result: Result) -> float:
    """The best first run so far of rowhaul or a peer."""
    tools = [c.name for c in trial.contenders if c.peer or c.name == "rowhaul"]
    times = (result.runs[name][0].seconds for name in tools if name in result.runs)
    return min(times, default=TIMEOUT_SECONDS)


def ran_enough(contender: Contender, result: Result, fastest: float) -> bool:
    far_behind = result.runs[contender.name][0].seconds > FAR_BEHIND * fastest
    return contender.once or (contender.peer and far_behind)


def time_limit(contender: Contender, trial: Trial, pace: Pace, fastest: float) -> float:
    if not contender.peer:
        return TIMEOUT_SECONDS
    if pace.thorough or trial.patience is None:
        return pace.peer_limit
    return min(pace.peer_limit, max(SHORTEST_LIMIT_SECONDS, trial.patience * fastest))


def run_once(lab: Lab, contender: Contender, limit: float) -> tuple[Cost, Sequence[str]]:
    try:
        contender.prepare()
        if not shutil.which(contender.command[0]):
            raise Failure(f"{contender.command[0]} was not found")
        lab.settle()
        before = lab.server_cpu_seconds()
        cost = measure(contender.command, contender.exit_code, limit)
        cost = replace(cost, server_cpu_seconds=lab.server_cpu_seconds() - before)
        contender.check()
        return cost, contender.notes()
    finally:
        contender.tidy()


def summarise(rows: int, costs: Sequence[Cost]) -> Summary:
    return Summary(
        rows=rows,
        seconds=median(cost.seconds for cost in costs),
        cpu_seconds=median(cost.cpu_seconds for cost in costs),
        peak_mib=max(cost.peak_mib for cost in costs),
        server_cpu_seconds=median(cost.server_cpu_seconds for cost in costs),
    )

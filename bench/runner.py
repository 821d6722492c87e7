"""Runs a case's contenders in turns, so that a drifting machine slows them all alike."""

import shutil
import sqlite3
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

import psycopg
import pymysql

from bench.lab import Lab
from bench.measure import Cost, Failure, measure
from bench.trial import Contender, Goal, Summary, Trial


@dataclass
class Result:
    case: str
    goals: Sequence[Goal]
    runs: dict[str, list[Cost]] = field(default_factory=dict)
    summaries: dict[str, Summary] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)


def run_trial(lab: Lab, case: str, trial: Trial) -> Result:
    result = Result(case, trial.goals)
    for turn in range(trial.rounds):
        # Going first or last must not favour anyone.
        for contender in trial.contenders[:: -1 if turn % 2 else 1]:
            name = contender.name
            if name in result.failed:
                continue
            try:
                cost = run_once(lab, contender)
                result.runs.setdefault(name, []).append(cost)
                outcome = f"{cost.seconds:.2f} s"
            except (Failure, psycopg.Error, pymysql.Error, sqlite3.Error) as error:
                result.runs.pop(name, None)
                result.failed[name] = " ".join(str(error).split())
                outcome = f"failed: {result.failed[name]}"
            print(f"{case} {turn + 1}/{trial.rounds} {name}: {outcome}", file=sys.stderr)
    for contender in trial.contenders:
        if costs := result.runs.get(contender.name):
            result.summaries[contender.name] = summarise(contender.rows, costs)
    return result


def run_once(lab: Lab, contender: Contender) -> Cost:
    try:
        contender.prepare()
        if not shutil.which(contender.command[0]):
            raise Failure(f"{contender.command[0]} was not found")
        lab.settle()
        cost = measure(contender.command, contender.exit_code)
        contender.check()
        return cost
    finally:
        contender.tidy()


def summarise(rows: int, costs: Sequence[Cost]) -> Summary:
    return Summary(
        rows=rows,
        seconds=median(cost.seconds for cost in costs),
        cpu_seconds=median(cost.cpu_seconds for cost in costs),
        peak_mib=max(cost.peak_mib for cost in costs),
    )

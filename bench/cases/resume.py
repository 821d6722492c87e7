"""The rerun of a copy that was killed at 80% of its rows, beside an unbroken copy."""

import json
import signal
from functools import cache
from statistics import median

from bench.contenders import fresh_load, rowhaul_copy
from bench.lab import Lab
from bench.measure import measure
from bench.tables import lineitem
from bench.trial import Contender, Goal, Trial, check_table

KILLED_AT = 0.8


def resume_pg(lab: Lab) -> Trial:
    table = lineitem(lab.rows)
    source, target = lab.source(table), lab.postgres("target")
    command = rowhaul_copy(source, target, table)
    report = lab.folder / "resumed.json"
    shares_written: list[float] = []

    def load_until(point: str, count: int) -> None:
        target.drop()
        target.create()
        measure(["env", f"ROWHAUL_FAIL_AT={point}:{count}:kill", *command], -signal.SIGKILL)

    @cache
    def segments() -> int:
        load_until("loaded", 1)
        [(ledger,)] = target.execute(
            "SELECT tablename FROM pg_tables WHERE tablename ^@ '_rowhaul_ledger'"
        )
        [(count,)] = target.execute(f"SELECT count(*) FROM {ledger} WHERE chunk >= 0")
        return int(count)

    def prepare() -> None:
        lab.fill(table)
        load_until("segment-committed", max(int(segments() * KILLED_AT), 1))

    def check() -> None:
        check_table(target, table, lab.fill(table))
        [entry] = json.loads(report.read_text())["tables"]
        shares_written.append(entry["written"] / table.rows)

    rerun = ["sh", "-c", 'exec "$@" > "$0"', str(report), *command]
    contenders = [
        Contender("rowhaul", rerun, table.rows, prepare, check, target.drop),
        fresh_load(lab, "rowhaul-unbroken", command, target, table),
    ]
    goal = Goal("share of rows written again", ("rowhaul",), lambda _: median(shares_written), 0.35)
    return Trial(contenders, [goal])

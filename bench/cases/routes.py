"""A copy into a new table, beside the peers, the best hand-made pipe and the servers' floor."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from bench import pipes
from bench.contenders import fresh_load, rowhaul_copy
from bench.databases import CsvFile, Database
from bench.floor import floor
from bench.lab import Lab
from bench.peers.peer import Job, Target
from bench.race import judged, race_goals, tools
from bench.tables import Table, lineitem
from bench.trial import Trial, rate_at_least, time_at_most


def route[S: Database | CsvFile, T: Target](
    lab: Lab,
    source: S,
    target: T,
    pipe: Callable[[S, T, Table], list[str]],
    exports: Callable[[S, Table], Sequence[str]],
    pipe_limit: float,
) -> Trial:
    table = lineitem(lab.rows)
    job = Job(source, target, (table,))
    fill_source = cache(partial(lab.mirror, table, source))
    ours, *peers = (judged(t, job, lambda: [lab.fill(table)]) for t in tools(lab, job, fill_source))
    by_hand = fresh_load(lab, "pipe", pipe(source, target, table), target, table, fill_source)
    least = floor(lab, exports(source, table), target, table)
    filled = replace(least, prepare=lambda: (fill_source(), least.prepare()))
    goals = [
        *race_goals(job),
        rate_at_least(3, "rowhaul", "pgloader"),
        time_at_most(1.15, "rowhaul", "floor"),
        time_at_most(pipe_limit, "rowhaul", "pipe"),
    ]
    return Trial([ours, filled, by_hand, *peers], goals)


def pg_pg(lab: Lab) -> Trial:
    source, target = lab.source(lineitem(lab.rows)), lab.postgres("target")
    return route(lab, source, target, pipes.pg_pg, pipes.binary_exports, 1.0)


def mariadb_pg(lab: Lab) -> Trial:
    source, target = lab.mariadb("source"), lab.postgres("target")
    return route(lab, source, target, pipes.mariadb_pg, pipes.mariadb_exports, 0.85)


def pg_mariadb(lab: Lab) -> Trial:
    source, target = lab.source(lineitem(lab.rows)), lab.mariadb("target")
    return route(lab, source, target, pipes.pg_mariadb, pipes.text_exports, 1.0)


def sqlite_pg(lab: Lab) -> Trial:
    source, target = lab.sqlite("source"), lab.postgres("target")
    trial = route(lab, source, target, pipes.sqlite_pg, pipes.sqlite_exports, 0.75)
    # Its rounds differ most.
    return replace(trial, rounds=5)


def csv_pg(lab: Lab) -> Trial:
    source, target = lab.csv(lineitem(lab.rows)), lab.postgres("target")
    reading = [shlex.join(["cat", source.url])]
    return route(lab, source, target, pipes.csv_pg, lambda *_: reading, 0.8)


def pg_sqlite(lab: Lab) -> Trial:
    table = lineitem(lab.rows)
    source, target = lab.source(table), lab.sqlite("target")
    contenders = [
        fresh_load(lab, "rowhaul", rowhaul_copy(source, target, table), target, table),
        fresh_load(lab, "pipe", pipes.pg_sqlite(source, target, table), target, table),
    ]
    return Trial(contenders, [time_at_most(0.75, "rowhaul", "pipe")])

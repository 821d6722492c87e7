"""A copy into a new table, beside the best hand-made pipe for that pair of engines."""

from collections.abc import Callable
from functools import cache, partial

from bench import pipes
from bench.contenders import fresh_load, rowhaul_copy
from bench.databases import Database
from bench.lab import Lab
from bench.tables import Table, lineitem
from bench.trial import Trial, time_at_most


def route[S: Database, T: Database](
    lab: Lab, source: S, target: T, pipe: Callable[[S, T, Table], list[str]], limit: float
) -> Trial:
    table = lineitem(lab.rows)
    fill_source = cache(partial(lab.mirror, table, source))
    commands = {
        "rowhaul": rowhaul_copy(source, target, table),
        "pipe": pipe(source, target, table),
    }
    contenders = [
        fresh_load(lab, name, command, target, table, fill_source)
        for name, command in commands.items()
    ]
    return Trial(contenders, [time_at_most(limit, "rowhaul", "pipe")])


def pg_pg(lab: Lab) -> Trial:
    return route(lab, lab.source(lineitem(lab.rows)), lab.postgres("target"), pipes.pg_pg, 1.0)


def mariadb_pg(lab: Lab) -> Trial:
    return route(lab, lab.mariadb("source"), lab.postgres("target"), pipes.mariadb_pg, 0.85)


def pg_mariadb(lab: Lab) -> Trial:
    return route(lab, lab.source(lineitem(lab.rows)), lab.mariadb("target"), pipes.pg_mariadb, 1.0)


def pg_sqlite(lab: Lab) -> Trial:
    return route(lab, lab.source(lineitem(lab.rows)), lab.sqlite("target"), pipes.pg_sqlite, 0.75)


def sqlite_pg(lab: Lab) -> Trial:
    return route(lab, lab.sqlite("source"), lab.postgres("target"), pipes.sqlite_pg, 0.75)

"""Loads into and out of a DuckDB file, beside DuckDB's own extensions."""

from collections.abc import Callable
from functools import cache, partial

from bench.contenders import fresh_load, rowhaul_copy
from bench.databases import Database
from bench.lab import Lab
from bench.measure import measure
from bench.peers import duckdb
from bench.peers.peer import command
from bench.tables import Table, lineitem
from bench.trial import Trial, memory_at_most, time_at_most

LIMIT_MIB = 512


def by_extension(source: Database, target: Database, table: Table) -> list[str]:
    load = f"CREATE TABLE target.{table.name} AS FROM source.{table.name}"
    if target.engine == "duckdb":
        return duckdb.run([load, "USE target", table.add_key()], source=source, target=target)
    copy = command(*duckdb.run([load], source=source, target=target))
    return ["sh", "-c", f"{copy} && {target.shell(table.add_key())}"]


def race(
    lab: Lab, source: Database, target: Database, fill: Callable[[], object], limit: float
) -> Trial:
    table = lineitem(lab.rows)

    @cache
    def set_up() -> None:
        duckdb.ENVIRONMENT.install()
        fill()

    commands = {
        "rowhaul": rowhaul_copy(source, target, table),
        "duckdb": by_extension(source, target, table),
    }
    contenders = [fresh_load(lab, *each, target, table, set_up) for each in commands.items()]
    return Trial(contenders, [time_at_most(limit, "rowhaul", "duckdb")])


def pg_duckdb(lab: Lab) -> Trial:
    return race(lab, lab.source(lineitem(lab.rows)), lab.duckdb("target"), lambda: None, 0.8)


def mariadb_duckdb(lab: Lab) -> Trial:
    source = lab.mariadb("source")
    fill = partial(lab.mirror, lineitem(lab.rows), source)
    return race(lab, source, lab.duckdb("target"), fill, 0.5)


def duckdb_pg(lab: Lab) -> Trial:
    table, source = lineitem(lab.rows), lab.duckdb("source")

    def fill() -> None:
        source.drop()
        measure(by_extension(lab.source(table), source, table))

    return race(lab, source, lab.postgres("target"), fill, 0.8)


def memory_duckdb(lab: Lab) -> Trial:
    table, target = lineitem(lab.rows * 10), lab.duckdb("target")
    load = fresh_load(lab, "rowhaul", rowhaul_copy(lab.source(table), target, table), target, table)
    return Trial([load], [memory_at_most(LIMIT_MIB, "rowhaul")], rounds=1)

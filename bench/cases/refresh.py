"""Loads into a table that is there already, beside a peer that copies everything again."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import count

from bench import pipes
from bench.contenders import ROWHAUL, fresh_load, rowhaul_copy
from bench.databases import Database, PostgresDatabase
from bench.lab import Lab
from bench.measure import measure
from bench.peers import apitap
from bench.peers.peer import Job, Target
from bench.race import as_peer
from bench.tables import Table, events, lineitem
from bench.trial import Contender, Trial, check_table, memory_at_most, time_at_most

type Change = Callable[[Database, Table, int], object]

INDEXED = ("l_partkey", "l_suppkey", "l_shipdate")


def chosen(source: Database, share: int, turn: int) -> str:
    """A condition for one row in `share`, and for other rows at each turn."""
    cast = "::bytea" if source.engine == "pg" else ""
    return f"crc32(concat(l_orderkey, '-', l_linenumber, '-{turn}'){cast}) % {share} = 0"


def update_some(source: Database, table: Table, turn: int) -> None:
    where = chosen(source, 100, turn)
    source.execute(f"UPDATE {table.name} SET l_quantity = l_quantity + 1 WHERE {where}")


def churn_some(source: Database, table: Table, turn: int) -> None:
    """Also one row in a thousand goes, and as many come."""
    update_some(source, table, turn)
    where = chosen(source, 1000, -turn)
    source.execute(
        f"UPDATE {table.name} SET l_linenumber = l_linenumber + {10 * turn} WHERE {where}"
    )


def update_all(source: Database, table: Table, _turn: int) -> None:
    """By a rewrite, which leaves no dead rows for the readers to step over."""
    source.execute(f"ALTER TABLE {table.name} ALTER l_tax TYPE decimal(15,2) USING l_tax + 1")
    source.execute(f"VACUUM (FREEZE, ANALYZE) {table.name}")


def changing_source(lab: Lab, source: Target, table: Table) -> Callable[[], None]:
    @cache
    def fill() -> None:
        lab.fill(table)
        if isinstance(source, PostgresDatabase):
            source.drop()
            source.create(template=lab.source(table))
        else:
            lab.mirror(table, source)

    return fill


def second_load(
    lab: Lab, source: Target, target: Target, change: Change, mode: str, limit: float
) -> Trial:
    table, turns = lineitem(lab.rows), count(1)
    fill_source = changing_source(lab, source, table)

    def check() -> None:
        check_table(target, table, source.contents(table))

    def after_first_run(contender: Contender) -> Contender:
        def prepare() -> None:
            contender.prepare()
            measure(contender.command)
            if not target.primary_key(table):
                target.execute(table.add_key())
            change(source, table, next(turns))

        return replace(contender, prepare=prepare)

    command = rowhaul_copy(source, target, table, "--mode", mode)
    first = replace(fresh_load(lab, "rowhaul", command, target, table, fill_source), check=check)
    peer = as_peer(lab, first, apitap.PEER, Job(source, target, (table,), is_repeated=True))
    goal = time_at_most(limit, "rowhaul", "apitap")
    return Trial([after_first_run(first), after_first_run(peer)], [goal])


def pg_pg(lab: Lab, change: Change, mode: str, limit: float) -> Trial:
    return second_load(lab, lab.postgres("changing"), lab.postgres("target"), change, mode, limit)


def replace_pg_pg(lab: Lab) -> Trial:
    return pg_pg(lab, update_some, "replace", 0.5)


def churn_pg_pg(lab: Lab) -> Trial:
    return pg_pg(lab, churn_some, "replace", 0.5)


def upsert_pg_pg(lab: Lab) -> Trial:
    return pg_pg(lab, update_some, "upsert", 0.5)


def replace_all_pg_pg(lab: Lab) -> Trial:
    return pg_pg(lab, update_all, "replace", 1.1)


def replace_pg_mariadb(lab: Lab) -> Trial:
    source, target = lab.postgres("changing"), lab.mariadb("target")
    return second_load(lab, source, target, update_some, "replace", 0.5)


def replace_mariadb_pg(lab: Lab) -> Trial:
    source, target = lab.mariadb("changing"), lab.postgres("target")
    return second_load(lab, source, target, update_some, "replace", 0.75)


def first_replace_pg(lab: Lab) -> Trial:
    """The run that leaves the mark for the next."""
    table = lineitem(lab.rows)
    source, target = lab.source(table), lab.postgres("target")
    plain = rowhaul_copy(source, target, table)
    contenders = [
        fresh_load(lab, "rowhaul", [*plain, "--mode", "replace"], target, table),
        fresh_load(lab, "rowhaul-copy", plain, target, table),
    ]
    return Trial(contenders, [time_at_most(1.1, "rowhaul", "rowhaul-copy")])


def indexed_pg(lab: Lab) -> Trial:
    """Into an empty table with a key and three indexes."""
    table = lineitem(lab.rows)
    source, target = lab.source(table), lab.postgres("target")
    indexes = [f"CREATE INDEX ON {table.name} ({column})" for column in INDEXED]

    def make_table() -> None:
        target.execute(";".join([table.create(with_key=True), *indexes]))

    pipe = pipes.script(pipes.pg_pg(source, target, table)[-1], target.shell(*indexes))
    contenders = [
        fresh_load(lab, "rowhaul", rowhaul_copy(source, target, table), target, table, make_table),
        fresh_load(lab, "pipe", pipe, target, table),
    ]
    return Trial(contenders, [time_at_most(1.15, "rowhaul", "pipe")])


def differing_pg(lab: Lab) -> Trial:
    """`verify` and its repair when one row in a hundred differs."""
    table = lineitem(lab.rows)
    source, target = lab.source(table), lab.postgres("target")
    copy = rowhaul_copy(source, target, table)
    verify = [ROWHAUL, "verify", *copy[2:]]

    def spoil() -> None:
        measure(copy)
        update_some(target, table, 1)

    repair = fresh_load(lab, "rowhaul-repair", [*verify, "--repair"], target, table, spoil)
    # Exit code 3 says that it found differences.
    finding = replace(repair, name="rowhaul", command=verify, exit_code=3, check=lambda: None)
    goals = [
        time_at_most(1.0, "rowhaul", "rowhaul-copy"),
        time_at_most(1.25, "rowhaul-repair", "rowhaul-copy"),
    ]
    return Trial([finding, repair, fresh_load(lab, "rowhaul-copy", copy, target, table)], goals)


def large_pg(lab: Lab) -> Trial:
    """Ten times as many rows, which are narrow. Their hashes do not fit in memory."""
    table = events(10 * lab.rows)
    source, target = lab.source(table), lab.postgres("target")
    copy = rowhaul_copy(source, target, table)

    def spoil() -> None:
        measure(copy)
        target.execute("UPDATE events SET id = -id WHERE id % 100000 = 1")
        target.execute("UPDATE events SET amount = -1 WHERE id % 100 = 0")

    contenders = [
        fresh_load(lab, "rowhaul", [*copy, "--mode", "replace"], target, table, spoil),
        fresh_load(lab, "rowhaul-copy", copy, target, table),
    ]
    return Trial(contenders, [memory_at_most(160, "rowhaul")], rounds=1)

"""For each route, the fastest pipe found that uses only the databases' own clients.

A pipe creates the table, loads it and leaves it durable, with its primary key. It does less than
rowhaul must: its streams share no snapshot, and its text is not escaped, which is safe only
because the benchmark's rows hold no NULL, tab, newline or backslash.
"""

import os
import shlex
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

from bench.databases import CsvFile, MariaDatabase, PostgresDatabase, SqliteDatabase
from bench.tables import LINES_PER_ORDER, Table

# More streams than cores gained nothing.
STREAMS = len(os.sched_getaffinity(0))


def binary_exports(source: PostgresDatabase, table: Table) -> list[str]:
    """Binary COPY, split by heap page so that the source reads no index."""
    pages = f"pg_relation_size('{table.name}') / current_setting('block_size')::int"
    parts = split("ctid", lambda i: f"(SELECT format('(%s,0)', {pages} * {i} / {STREAMS})::tid)")
    return [
        source.shell(f"COPY (SELECT * FROM {table.name} WHERE {part}) TO STDOUT (FORMAT binary)")
        for part in parts
    ]


def text_exports(source: PostgresDatabase, table: Table) -> list[str]:
    """Split by key, so that each stream fills a part of InnoDB's tree in order."""
    return [
        source.shell(f"COPY (SELECT * FROM {table.name} WHERE {part}) TO STDOUT")
        for part in key_ranges(table)
    ]


def mariadb_exports(source: MariaDatabase, table: Table) -> list[str]:
    return [source.shell(select_lines(table, part)) for part in key_ranges(table)]


def sqlite_exports(source: SqliteDatabase, table: Table) -> list[str]:
    parts = split("rowid", lambda i: 1 + table.rows * i // STREAMS)
    return [source.shell(".mode list --escape off", select_lines(table, part)) for part in parts]


def pg_pg(source: PostgresDatabase, target: PostgresDatabase, table: Table) -> list[str]:
    return load_postgres(binary_exports(source, table), target, table, "binary")


def mariadb_pg(source: MariaDatabase, target: PostgresDatabase, table: Table) -> list[str]:
    return load_postgres(mariadb_exports(source, table), target, table, "text")


def pg_mariadb(source: PostgresDatabase, target: MariaDatabase, table: Table) -> list[str]:
    return load_mariadb(text_exports(source, table), target, table)


def load_mariadb(exports: Iterable[str | Path], target: MariaDatabase, table: Table) -> list[str]:
    """The key comes first, because adding it later makes InnoDB rebuild the table.

    The unique and foreign-key checks stay on. With both off, MariaDB takes its bulk path for
    empty tables, which locks the table and is slower even for a single stream.
    """
    load = target.shell(
        f"LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE {table.name} CHARACTER SET utf8mb4"
    )
    return script(
        target.shell(table.create(with_key=True)),
        together(feed(export, load) for export in exports),
    )


def pg_sqlite(source: PostgresDatabase, target: SqliteDatabase, table: Table) -> list[str]:
    """One stream with the key in place: SQLite has one writer, and cannot add a key later."""
    load = target.shell(
        "PRAGMA page_size = 65536",
        "PRAGMA journal_mode = OFF",
        table.create(with_key=True),
        # This mode looks for no quotes, so it parses faster than CSV.
        ".mode ascii",
        r'.separator "\t" "\n"',
        f".import /dev/stdin {table.name}",
    )
    export = source.shell(f"COPY {table.name} TO STDOUT")
    return script(f"{export} | {load}")


def sqlite_pg(source: SqliteDatabase, target: PostgresDatabase, table: Table) -> list[str]:
    return load_postgres(sqlite_exports(source, table), target, table, "text")


def csv_pg(source: CsvFile, target: PostgresDatabase, table: Table) -> list[str]:
    """psql is given the types, which the other contenders must find."""
    load = f"\\copy {table.name} FROM '{source.path}' CSV HEADER"
    return script(target.shell(table.create(with_key=False), load, table.add_key()))


def load_postgres(
    exports: Iterable[str | Path], target: PostgresDatabase, table: Table, copy_format: str
) -> list[str]:
    load = target.shell(f"COPY {table.name} FROM STDIN (FORMAT {copy_format})")
    return script(
        target.shell(table.create(with_key=False)),
        together(feed(export, load) for export in exports),
        target.shell(table.add_key()),
    )


def feed(export: str | Path, load: str) -> str:
    """From a command, or from a file that holds its output."""
    return (
        f"{load} < {shlex.quote(str(export))}" if isinstance(export, Path) else f"{export} | {load}"
    )


def select_lines(table: Table, condition: str) -> str:
    """Rows as lines of COPY's text format. The engines join columns faster than their clients."""
    names = ", ".join(column.name for column in table.columns)
    return f"SELECT concat_ws('\t', {names}) FROM {table.name} WHERE {condition}"


def key_ranges(table: Table) -> list[str]:
    orders = table.rows // LINES_PER_ORDER
    return split(table.key[0], lambda i: 1 + orders * i // STREAMS)


def split(column: str, start_of: Callable[[int], object]) -> list[str]:
    """One condition for each stream. The outer ranges are open, so every row is in just one."""
    bounds = [None, *map(start_of, range(1, STREAMS)), None]
    conditions = []
    for start, end in pairwise(bounds):
        lower = "true" if start is None else f"{column} >= {start}"
        upper = "true" if end is None else f"{column} < {end}"
        conditions.append(f"{lower} AND {upper}")
    return conditions


def script(*steps: str) -> list[str]:
    return ["bash", "-euo", "pipefail", "-c", "\n".join(steps)]


def together(commands: Iterable[str]) -> str:
    # A bare `wait` would hide the commands' failures.
    starts = [f"({command}) & pids+=($!)" for command in commands]
    return "\n".join(["pids=()", *starts, 'for pid in "${pids[@]}"; do wait "$pid"; done'])

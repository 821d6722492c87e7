"""An application's rows, from files into PostgreSQL and into other files, beside DuckDB."""

import gzip
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import duckdb

from bench.contenders import ROWHAUL, fresh_load
from bench.databases import Database, MariaDatabase
from bench.lab import Lab
from bench.measure import Failure, measure
from bench.peers import apitap
from bench.peers import duckdb as peer
from bench.peers.peer import Job
from bench.race import as_peer
from bench.tables import Table, lineitem, messages
from bench.trial import Contender, Trial, time_at_most

#: DuckDB is told the types that rowhaul must find.
TYPES = (
    "{id: 'BIGINT', sender: 'UUID', sent_at: 'TIMESTAMPTZ', score: 'DOUBLE', details: 'JSON', "
    "body: 'VARCHAR'}"
)


def table_of(lab: Lab) -> Table:
    return messages(lab.rows // 2)


def reading(path: Path) -> str:
    if path.suffix == ".parquet":
        return f"read_parquet('{path}')"
    function = "read_json" if path.suffix == ".jsonl" else "read_csv"
    return f"{function}('{path}', columns = {TYPES}{', header = true' * (function == 'read_csv')})"


def saved(lab: Lab, extension: str) -> Path:
    return lab.folder / f"messages.{extension}"


def save(lab: Lab, extension: str) -> None:
    """PostgreSQL writes the CSV, and DuckDB the others from that."""
    table, path, text = table_of(lab), saved(lab, extension), saved(lab, "csv")
    lab.fill(table)
    if not text.exists():
        measure(lab.source(table).psql("-c", f"\\copy {table.name} TO '{text}' CSV HEADER"))
    if path.exists():
        return
    if extension == "csv.gz":
        with text.open("rb") as plain, gzip.open(path, "wb", compresslevel=6) as packed:
            shutil.copyfileobj(plain, packed)
    else:
        kind = "json" if extension == "jsonl" else extension
        duckdb.execute(f"COPY (FROM {reading(text)}) TO '{path}' (FORMAT {kind})")


def contents(path: Path) -> Any:
    row = "id, sender::UUID, sent_at::TIMESTAMPTZ, score, json(details), body"
    return duckdb.execute(f"SELECT count(*), sum(hash({row})) FROM {reading(path)}").fetchall()


def against_duckdb(ours: Contender, command: list[str], limit: float) -> Trial:
    def prepare() -> None:
        peer.ENVIRONMENT.install()
        ours.prepare()

    theirs = replace(ours, name="duckdb", command=command, prepare=prepare, peer=True)
    return Trial([ours, theirs], [time_at_most(limit, "rowhaul", "duckdb")])


def into_pg(extension: str, lab: Lab) -> Trial:
    table, path, target = table_of(lab), saved(lab, extension), lab.postgres("target")
    command = [ROWHAUL, "copy", str(path), target.url, "--into", table.name, "--key", "id"]
    ours = fresh_load(lab, "rowhaul", command, target, table, partial(save, lab, extension))
    # The table is made for it, so that it has the same types.
    statements = [
        f"CALL postgres_execute('target', '{table.create(with_key=False)}')",
        "CALL pg_clear_cache()",
        f"INSERT INTO target.{table.name} FROM {reading(path)}",
        f"CALL postgres_execute('target', '{table.add_key()}')",
    ]
    return against_duckdb(ours, peer.run(statements, target=target), 0.9)


def into_file(extension: str, output: str, lab: Lab) -> Trial:
    path, out = saved(lab, extension), lab.folder / f"out.{output}"

    def check() -> None:
        if (found := contents(out)) != contents(saved(lab, "csv")):
            raise Failure(f"the file has {found}, unlike the source")

    command = [ROWHAUL, "copy", str(path), str(out)]
    prepare, tidy = partial(save, lab, extension), partial(out.unlink, missing_ok=True)
    ours = Contender("rowhaul", command, table_of(lab).rows, prepare, check, tidy)
    return against_duckdb(ours, peer.run([f"COPY (FROM {reading(path)}) TO '{out}'"]), 1.0)


def fill_mariadb(lab: Lab, source: MariaDatabase) -> None:
    table = table_of(lab)
    lab.fill(table)
    # apitap does not read MariaDB's uuid.
    columns = "sender char(36), sent_at timestamp(6), score double, details json, body text"
    source.drop()
    source.create()
    source.execute(f"CREATE TABLE {table.name} (id bigint PRIMARY KEY, {columns})")
    measure([ROWHAUL, "copy", lab.source(table).url, source.url])


def source_of(
    lab: Lab, name: str, engine: str, case: str
) -> tuple[Table, Database, Callable[[], None]]:
    """`lineitem` or `messages`, its database, and what fills that once."""
    table = lineitem(lab.rows) if name == "lineitem" else table_of(lab)
    source = lab.source(table) if engine == "pg" else lab.mariadb(f"{case}_{name}")

    @cache
    def fill() -> None:
        if name == "messages" and isinstance(source, MariaDatabase):
            fill_mariadb(lab, source)
        else:
            lab.mirror(table, source)

    return table, source, fill


def mariadb_pg(lab: Lab) -> Trial:
    table, source, target = table_of(lab), lab.mariadb("messages"), lab.postgres("target")
    command = [ROWHAUL, "copy", source.url, target.url]
    fill_source = cache(partial(fill_mariadb, lab, source))
    ours = fresh_load(lab, "rowhaul", command, target, table, fill_source)
    theirs = as_peer(lab, ours, apitap.PEER, Job(source, target, (table,)))
    return Trial([ours, theirs], [time_at_most(0.95, "rowhaul", "apitap")])

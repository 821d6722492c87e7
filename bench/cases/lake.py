"""Parquet on S3 and Iceberg tables, beside apitap: loads, an upsert, a backlog and memory."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import batched, chain
from typing import Any
from urllib.parse import urlencode

import pyarrow.parquet as pq  # type: ignore[import-untyped]

from bench.cases import conversions
from bench.cases.files import check_batches
from bench.cases.sync import CHANGES, backlog, write_backlog
from bench.cases.upsert import INCOMING
from bench.contenders import ROWHAUL
from bench.databases import Contents, Database
from bench.lab import Lab
from bench.measure import Failure, measure
from bench.peers import apitap
from bench.peers.peer import url_of
from bench.tables import Column, Table, lineitem, with_id
from bench.trial import Contender, Goal, Trial, memory_at_most, time_at_most
from harness.iceberg import IcebergDatabase

TOOLS = ("rowhaul", "apitap")
TIME_LIMITS = {"lineitem": 0.5, "messages": 0.67}
SIZE_LIMIT = 1.1
LIMIT_MIB = 384
GROUPS = 500
#: Reads a table five times, so that starting Python counts for little.
SCAN = """
import json, sys
from pyiceberg.catalog.rest import RestCatalog
catalog = RestCatalog("lake", **json.loads(sys.argv[1]))
for _ in range(5):
    catalog.load_table(sys.argv[2]).scan().to_arrow()
"""


def with_tool(made: Contender) -> Contender:
    """If it is apitap's, it is a peer's, and installs that before it prepares."""

    def install_and_prepare() -> None:
        apitap.ENVIRONMENT.install()
        made.prepare()

    return replace(made, prepare=install_and_prepare, peer=True) if made.name == "apitap" else made


class Lake:
    """One tool's bucket, which holds `table` in the form "parquet" or "iceberg"."""

    def __init__(self, lab: Lab, tool: str, form: str, source: Database, table: Table) -> None:
        self.lab, self.tool, self.form, self.source, self.table = lab, tool, form, source, table
        self.database = IcebergDatabase(lab.catalog)
        self.bucket: Any = self.database.bucket
        self.parquet_bytes = 0

    def command(self, verb: str, *options: str, **call: str) -> list[str]:
        """`verb` and `options` are for rowhaul, and `call` for apitap."""
        # No check for updates leaves the machine.
        proxy = {"HTTPS_PROXY": f"http://{self.lab.dead_end}", "NO_PROXY": "127.0.0.1"}
        variables = (f"{name}={value}" for name, value in (self.bucket.environment | proxy).items())
        words = self.rowhaul(verb, *options) if self.tool == "rowhaul" else self.apitap(call)
        return ["env", *variables, *words]

    def rowhaul(self, verb: str, *options: str) -> list[str]:
        catalog, namespace = self.lab.catalog.endpoint, self.database.namespace
        target = {
            "parquet": [f"{self.bucket.url}/{self.table.name}/", "--format", "parquet"],
            "iceberg": [f"iceberg+{catalog}", "--into-schema", namespace],
        }[self.form]
        return [ROWHAUL, verb, self.source.url, *target, "-t", self.table.name, "--json", *options]

    def apitap(self, call: dict[str, str]) -> list[str]:
        store = urlencode({"endpoint": self.bucket.server.endpoint})
        catalog = f"127.0.0.1:{self.lab.catalog.port}"
        target = {
            "parquet": f"{self.bucket.url}?format=parquet&{store}",
            "iceberg": f"iceberg://{catalog}/{self.database.namespace}?{store}",
        }[self.form]
        ends = {"src": url_of(self.source, mariadb="mysql"), "dst": target}
        arguments = json.dumps(ends | {"table": self.table.name} | call)
        return [apitap.ENVIRONMENT.program(), "-c", apitap.PROGRAM, arguments]

    def files(self) -> list[str]:
        keys = self.bucket.keys()
        return [f"{self.bucket.name}/{key}" for key in keys if key.endswith(".parquet")]

    def batches(self) -> Iterator[Any]:
        if self.form == "iceberg":
            yield from self.database.table(self.table.name).scan().to_arrow_batch_reader()
            return
        for path in self.files():
            yield from pq.ParquetFile(path, filesystem=self.bucket.filesystem).iter_batches()

    def check_changed(self) -> None:
        """Against the source as it is now."""
        expected = self.source.contents(self.table)
        if self.tool == "rowhaul":
            check_batches(self.batches(), expected)
            return
        # pyiceberg refuses apitap's equality deletes.
        line = f"concat_ws('|', {', '.join(column.name for column in self.table.columns)})"
        name = f"lake.{self.database.namespace}.{self.table.name}"
        [found] = self.lab.spark.sql(f"SELECT count(*), sum(crc32({line})) FROM {name}")
        if found != expected:
            raise Failure(f"the table has {Contents(*found)}, not {expected}")

    def notes(self) -> list[str]:
        files = self.bucket.filesystem.get_file_info(self.files())
        self.parquet_bytes = sum(file.size for file in files)
        return [f"{self.parquet_bytes:,} bytes of Parquet in {len(files)} files"]

    def empty(self) -> None:
        for name in self.database.tables():
            self.database.catalog.drop_table((self.database.namespace, name))
        for key in self.bucket.keys(prefix=""):
            self.bucket.delete(key)

    def contender(
        self, command: list[str], prepare: Callable[[], object], check: Callable[[], object]
    ) -> Contender:
        made = Contender(self.tool, command, self.table.rows, prepare, check, self.empty)
        return with_tool(replace(made, notes=self.notes))


def race(lakes: list[Lake], contender: Callable[[Lake], Contender], limit: float) -> Trial:
    def size(*_: object) -> float:
        return lakes[0].parquet_bytes / lakes[1].parquet_bytes

    goals = [time_at_most(limit, *TOOLS), Goal("bytes, rowhaul / apitap", TOOLS, size, SIZE_LIMIT)]
    return Trial([*map(contender, lakes)], goals)


def check_messages(lab: Lab, batches: Iterator[Any]) -> None:
    """By value, since each tool spells instants and doubles in its own way."""
    path, first = lab.folder / "read.parquet", next(batches, None)
    if first is None:
        raise Failure("there are no rows")
    with pq.ParquetWriter(path, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)
    conversions.save(lab, "csv")
    if (found := conversions.contents(path)) != conversions.contents(conversions.saved(lab, "csv")):
        raise Failure(f"the files have {found}, unlike the source")


def load(name: str, engine: str, form: str, lab: Lab) -> Trial:
    table, source, fill = conversions.source_of(lab, name, engine, "lake")

    def check(lake: Lake) -> None:
        if name == "messages":
            check_messages(lab, lake.batches())
        else:
            check_batches(lake.batches(), lab.fill(table))

    def contender(lake: Lake) -> Contender:
        # It reads MariaDB in parallel only by ranges of a column.
        split = {"cursor": table.key[0]} if engine == "mariadb" else {}
        return lake.contender(lake.command("copy", **split), fill, partial(check, lake))

    lakes = [Lake(lab, tool, form, source, table) for tool in TOOLS]
    return race(lakes, contender, TIME_LIMITS[name])


def keyed(rows: int) -> Table:
    """apitap merges into Iceberg only by a key of one column."""
    return with_id(lineitem(rows), "bigint", "1 + n")


def upsert(lab: Lab) -> Trial:
    """A tenth of the rows, spread evenly, have changed and have a later version."""
    plain = keyed(lab.rows)
    table = replace(plain, columns=(*plain.columns, Column("version", "bigint", "1 + n")))
    source = lab.postgres("changing")

    def contender(lake: Lake) -> Contender:
        command = lake.command("copy", "--cursor", "version", mode="merge", cursor="version")

        def prepare() -> None:
            lab.fill(table)
            source.drop()
            source.create(template=lab.source(table))
            measure(command)
            changes = f"l_quantity = l_quantity + 1, version = version + {table.rows}"
            source.execute(f"UPDATE {table.name} SET {changes} WHERE {INCOMING}")
            source.execute(f"CREATE INDEX ON {table.name} (version)")
            source.execute(f"VACUUM (FREEZE, ANALYZE) {table.name}")

        return replace(lake.contender(command, prepare, lake.check_changed), rows=table.rows // 10)

    return race([Lake(lab, tool, "iceberg", source, table) for tool in TOOLS], contender, 1)


def create_logged(source: Database, table: Table) -> None:
    # This drops the slot of the last round too.
    source.drop()
    source.create()
    source.execute(table.create(with_key=True))
    source.execute(f"INSERT INTO {table.name} {table.generate()}")
    source.execute(f"CREATE INDEX ON {table.name} (l_orderkey)")
    source.execute("VACUUM (FREEZE, ANALYZE)")


def sync(lab: Lab) -> Trial:
    table, changes = keyed(lab.rows // 4), lab.rows // 5
    source = lab.logged_postgres("lake")

    def contender(lake: Lake) -> Contender:
        command = lake.command("sync", "--until-caught-up", mode="log_based")

        def prepare() -> None:
            create_logged(source, table)
            measure(command)
            write_backlog(source, backlog(table, changes))

        return replace(lake.contender(command, prepare, lake.check_changed), rows=changes)

    return race([Lake(lab, tool, "iceberg", source, table) for tool in TOOLS], contender, 1)


def scan(lab: Lab) -> Trial:
    """pyiceberg reads a table that a sync has changed in 500 groups, and a fresh copy of it."""
    table, source = keyed(lab.rows // 4), lab.logged_postgres("lake_scan")
    synced, fresh = (Lake(lab, "rowhaul", "iceberg", source, table) for _ in range(2))

    def head() -> str:
        snapshot = synced.database.table(table.name).current_snapshot()
        return str(snapshot.snapshot_id)

    @cache
    def prepare() -> None:
        create_logged(source, table)
        measure(synced.command("sync", "--until-caught-up"))
        command = [
            f"{word}?commit_interval=1ms" if word.startswith("iceberg+") else word
            for word in synced.command("sync")
        ]
        statements = list(backlog(table, GROUPS * CHANGES))
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            for transaction in batched(statements, len(statements) // GROUPS):
                before = head()
                source.execute("; ".join(transaction))
                while head() == before and run.poll() is None:
                    time.sleep(0.01)
            run.terminate()
        measure(synced.command("sync", "--until-caught-up"))
        measure(fresh.command("copy"))

    def contender(name: str, lake: Lake) -> Contender:
        access = json.dumps(lab.catalog.client.properties)
        command = [sys.executable, "-c", SCAN, access, f"{lake.database.namespace}.{table.name}"]
        return Contender(name, command, 5 * table.rows, prepare, lake.check_changed)

    contenders = [contender("synced", synced), contender("fresh", fresh)]
    return Trial(contenders, [time_at_most(2, "synced", "fresh")])


def memory(lab: Lab) -> Trial:
    table = lineitem(lab.rows * 10)

    def contender(form: str) -> Contender:
        lake, fill = Lake(lab, "rowhaul", form, lab.source(table), table), partial(lab.fill, table)
        command = lake.command("copy")
        made = lake.contender(command, fill, lambda: check_batches(lake.batches(), fill()))
        return replace(made, name=f"rowhaul-{form}")

    contenders = [contender("parquet"), contender("iceberg")]
    return Trial(contenders, [memory_at_most(LIMIT_MIB, c.name) for c in contenders], rounds=1)

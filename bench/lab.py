"""The servers and source data of one benchmark run, each made when a case first asks for it."""

import hashlib
import json
import os
import socket
import tempfile
import time
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path

from bench import pipes
from bench.databases import (
    Contents,
    CsvFile,
    Database,
    DuckDbDatabase,
    MariaDatabase,
    PostgresDatabase,
    SqliteDatabase,
    execute_on,
)
from bench.measure import cpu_of_server, measure
from bench.tables import Table
from harness.clickhouse import ClickHouse, ClickHouse2611
from harness.iceberg import Catalog, IcebergSpark
from harness.servers import ROOT, MariaDb, MySql, MySqlFamily, Postgres, Server
from harness.stores import Minio

# Memory and log sizes fit for a bulk load. Durability stays at each server's default.
POSTGRES_SETTINGS = {
    "shared_buffers": "1GB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "8GB",
    "checkpoint_timeout": "30min",
}
MARIADB_SETTINGS = {"innodb-buffer-pool-size": "2G", "innodb-log-file-size": "1G"}
MYSQL_SETTINGS = {
    "innodb-buffer-pool-size": "2G",
    "innodb-redo-log-capacity": "1G",
    "local-infile": "ON",
    "skip-log-bin": "ON",
}
FLUSH_SECONDS = 60
GENERATED = ROOT / "build/bench-data"


class Lab:
    def __init__(self, cleanup: ExitStack, rows: int) -> None:
        self.rows = rows
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rowhaul-")))
        self._cleanup = cleanup
        self._servers: list[Server] = []
        self._sources: dict[Table, PostgresDatabase] = {}
        self._contents: dict[Table, Contents] = {}

    @cached_property
    def _postgres(self) -> Postgres:
        return self._start(Postgres(POSTGRES_SETTINGS))

    @cached_property
    def _mariadb(self) -> MariaDb:
        return self._start(MariaDb(MARIADB_SETTINGS))

    @cached_property
    def _mysql(self) -> MySql:
        return self._start(MySql(MYSQL_SETTINGS))

    @cached_property
    def _logged_postgres(self) -> Postgres:
        return self._start(Postgres(POSTGRES_SETTINGS | {"wal_level": "logical"}))

    @cached_property
    def _logged_mariadb(self) -> MariaDb:
        log = {"log-bin": "binlog", "server-id": "1", "binlog-format": "ROW"}
        return self._start(MariaDb(MARIADB_SETTINGS | log))

    @cached_property
    def catalog(self) -> Catalog:
        """Of Iceberg, with its S3 server."""
        return self._start(Catalog(self._start(Minio())))

    @cached_property
    def clickhouse(self) -> ClickHouse:
        return self._start(ClickHouse())

    @cached_property
    def clickhouse2611(self) -> ClickHouse:
        return self._start(ClickHouse2611())

    @cached_property
    def spark(self) -> IcebergSpark:
        return self.keep(IcebergSpark(self.catalog))

    @cached_property
    def dead_end(self) -> str:
        """An address on loopback that refuses every connection."""
        bound = self.keep(socket.socket())
        bound.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{bound.getsockname()[1]}"

    def keep[T](self, resource: AbstractContextManager[T]) -> T:
        """Until the run ends."""
        return self._cleanup.enter_context(resource)

    def _start[S: Server](self, server: S) -> S:
        self.keep(server)
        self._servers.append(server)
        return server

    def postgres(self, name: str) -> PostgresDatabase:
        return PostgresDatabase(self._postgres, name)

    def mariadb(self, name: str) -> MariaDatabase:
        return MariaDatabase(self._mariadb, name)

    def mysql(self, name: str) -> MariaDatabase:
        return MariaDatabase(self._mysql, name)

    def logged_postgres(self, name: str) -> PostgresDatabase:
        """On a second server, whose log can be followed."""
        return PostgresDatabase(self._logged_postgres, name)

    def logged_mariadb(self, name: str) -> MariaDatabase:
        return MariaDatabase(self._logged_mariadb, name)

    def sqlite(self, name: str) -> SqliteDatabase:
        return SqliteDatabase(self.folder / f"{name}.db")

    def duckdb(self, name: str) -> DuckDbDatabase:
        return DuckDbDatabase(self.folder / f"{name}.duckdb")

    def csv(self, table: Table) -> CsvFile:
        return CsvFile(self.folder / f"{table.name}-{table.rows}.csv")

    def source(self, table: Table) -> PostgresDatabase:
        """The database that holds `table`; it stays empty until `fill` is called."""
        return self._sources.setdefault(table, self.postgres(f"source{len(self._sources)}"))

    def fill(self, table: Table) -> Contents:
        """Loads the table's source, once for all cases, and returns what a copy must hold."""
        if table not in self._contents:
            source = self.source(table)
            source.create()
            rows = generated(source, table)
            load = f"\\copy {table.name} FROM '{rows}' (FORMAT binary, FREEZE)"
            steps = [table.create(with_key=False), load, table.add_key()]
            measure(source.psql("--single-transaction", *(f"--command={sql}" for sql in steps)))
            # Otherwise the first reader would set the hint bits for the others.
            source.execute(f"VACUUM (FREEZE, ANALYZE) {table.name}")
            if not (sums := rows.with_suffix(".json")).exists():
                sums.write_text(json.dumps(source.contents(table)))
            self._contents[table] = Contents(*json.loads(sums.read_text()))
        return self._contents[table]

    def mirror(self, table: Table, database: Database | CsvFile) -> None:
        """Makes `database`, of any engine, a source of `table`."""
        self.fill(table)
        if isinstance(database, MariaDatabase):
            database.drop()
            database.create()
            measure(pipes.pg_mariadb(self.source(table), database, table))
            database.execute(f"ANALYZE TABLE {table.name}")
        elif isinstance(database, SqliteDatabase):
            database.drop()
            measure(pipes.pg_sqlite(self.source(table), database, table))
        elif isinstance(database, CsvFile) and not database.path.exists():
            export = f"\\copy {table.name} TO '{database.path}' CSV HEADER"
            measure(self.source(table).psql("-c", export))

    def server_cpu_seconds(self) -> float:
        """So far. It includes this process, where the delaying proxy runs."""
        servers = [server.process.pid for server in self._servers if server.process]
        return time.process_time() + sum(map(cpu_of_server, servers))

    def settle(self) -> None:
        """Finishes earlier writes, so that the next contender does not pay for them."""
        for server in self._servers:
            if isinstance(server, Postgres):
                execute_on(server, "CHECKPOINT")
            elif isinstance(server, MySqlFamily):
                flush_innodb(server)
        os.sync()


def generated(generator: PostgresDatabase, table: Table) -> Path:
    """The rows in COPY's binary format, kept for later runs under a hash of their query."""
    path = GENERATED / f"{hashlib.sha256(table.generate().encode()).hexdigest()[:16]}.copy"
    if not path.exists():
        GENERATED.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        export = f"COPY ({table.generate()}) TO STDOUT (FORMAT binary)"
        measure(generator.psql(f"--output={partial}", f"--command={export}"))
        partial.rename(path)
    return path


def flush_innodb(server: Server) -> None:
    # InnoDB has no CHECKPOINT statement, but it hurries to meet a limit of no dirty pages.
    execute_on(server, "SET GLOBAL innodb_max_dirty_pages_pct = 0")
    deadline = time.monotonic() + FLUSH_SECONDS
    while time.monotonic() < deadline:
        [(_, dirty)] = execute_on(server, "SHOW STATUS LIKE 'Innodb_buffer_pool_pages_dirty'")
        if int(dirty) == 0:
            break
        time.sleep(0.1)
    execute_on(server, "SET GLOBAL innodb_max_dirty_pages_pct = DEFAULT")

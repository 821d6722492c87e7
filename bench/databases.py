"""One database of each engine, seen through clients that share no code with rowhaul's."""

import shlex
import sqlite3
import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import duckdb
import psycopg
import pymysql
from duckdb.func import PythonUDFType
from duckdb.sqltypes import BIGINT, BLOB

from bench.tables import DECIMAL, Table
from harness.clickhouse import ClickHouseError
from harness.servers import PASSWORD, MySqlFamily, Postgres, Server

DATABASE_ERRORS = (psycopg.Error, pymysql.Error, sqlite3.Error, duckdb.Error, ClickHouseError)


class Contents(NamedTuple):
    """The same on every engine: `checksum` sums the CRC-32 of each row's text."""

    rows: int
    checksum: int


class Database(ABC):
    engine: ClassVar[str]

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def drop(self) -> None: ...

    @abstractmethod
    def execute(self, sql: str) -> list[Any]: ...

    @abstractmethod
    def shell(self, *statements: str) -> str:
        """The command line that runs statements in the engine's own client."""

    @abstractmethod
    def primary_key(self, table: Table) -> tuple[str, ...]: ...

    @abstractmethod
    def row_checksum(self, table: Table) -> str: ...

    def contents(self, table: Table, where: str = "true") -> Contents:
        return self.contents_of([table], where)[0]

    def contents_of(self, tables: Sequence[Table], where: str = "true") -> list[Contents]:
        selects = (
            f"SELECT {i}, count(*), coalesce(sum({self.row_checksum(table)}), 0) "
            f"FROM {table.name} WHERE {where}"
            for i, table in enumerate(tables)
        )
        rows = sorted(self.execute(" UNION ALL ".join(selects)))
        return [Contents(int(count), int(checksum)) for _, count, checksum in rows]


def execute_on(server: Server, sql: str, database: str | None = None) -> list[Any]:
    with server.connect(database) as connection, connection.cursor() as cursor:
        cursor.execute(sql)
        return list(cursor.fetchall()) if cursor.description else []


@dataclass(frozen=True)
class PostgresDatabase(Database):
    engine = "pg"
    server: Postgres
    name: str

    @property
    def url(self) -> str:
        return self.server.url(self.name)

    def create(self, template: "PostgresDatabase | None" = None) -> None:
        copied = f"TEMPLATE {template.name} STRATEGY FILE_COPY" if template else ""
        execute_on(self.server, f"CREATE DATABASE {self.name} {copied}")

    def drop(self) -> None:
        execute_on(self.server, f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")

    def execute(self, sql: str) -> list[Any]:
        return execute_on(self.server, sql, self.name)

    def psql(self, *options: str) -> list[str]:
        return [str(self.server.bin / "psql"), "-Xq", "-vON_ERROR_STOP=1", *options, self.url]

    def shell(self, *statements: str) -> str:
        return shlex.join(self.psql(*(f"--command={sql}" for sql in statements)))

    def primary_key(self, table: Table) -> tuple[str, ...]:
        rows = self.execute(
            "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indexrelid "
            f"WHERE indrelid = '{table.name}'::regclass AND indisprimary ORDER BY attnum"
        )
        return tuple(name for (name,) in rows)

    def row_checksum(self, table: Table) -> str:
        # A function takes at most 100 arguments.
        groups = batched((column.name for column in table.columns), 99)
        line = " || '|' || ".join(f"concat_ws('|', {', '.join(names)})" for names in groups)
        return f"crc32(convert_to({line}, 'UTF8'))"


@dataclass(frozen=True)
class MariaDatabase(Database):
    engine = "mariadb"
    server: MySqlFamily
    name: str

    @property
    def url(self) -> str:
        return self.server.url(self.name)

    def create(self) -> None:
        execute_on(self.server, f"CREATE DATABASE {self.name} CHARACTER SET utf8mb4")

    def drop(self) -> None:
        execute_on(self.server, f"DROP DATABASE IF EXISTS {self.name}")

    def execute(self, sql: str) -> list[Any]:
        return execute_on(self.server, sql, self.name)

    def shell(self, *statements: str) -> str:
        address = ["--host=127.0.0.1", f"--port={self.server.port}", "--skip-ssl"]
        account = [f"--user={self.server.user}", f"--password={PASSWORD}"]
        streaming = ["--batch", "--raw", "--quick", "--skip-column-names", "--local-infile"]
        options = ["--no-defaults", "--default-character-set=utf8mb4", *address, *account]
        return shlex.join(["mariadb", *options, *streaming, "-e", "; ".join(statements), self.name])

    def primary_key(self, table: Table) -> tuple[str, ...]:
        rows = self.execute(
            "SELECT column_name FROM information_schema.statistics WHERE table_schema = database() "
            f"AND table_name = '{table.name}' AND index_name = 'PRIMARY' ORDER BY seq_in_index"
        )
        return tuple(name for (name,) in rows)

    def row_checksum(self, table: Table) -> str:
        return f"crc32(concat_ws('|', {', '.join(column.name for column in table.columns)}))"


@dataclass(frozen=True)
class SqliteDatabase(Database):
    engine = "sqlite"
    path: Path

    @property
    def url(self) -> str:
        return str(self.path)

    def create(self) -> None:
        """The first writer makes the file."""

    def drop(self) -> None:
        for suffix in ("", "-journal", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def execute(self, sql: str) -> list[Any]:
        with closing(sqlite3.connect(self.path, autocommit=True)) as connection:
            connection.create_function("crc32", 1, zlib.crc32)
            return connection.execute(sql).fetchall()

    def shell(self, *statements: str) -> str:
        return shlex.join(["sqlite3", "-init", "/dev/null", "-bail", self.url, *statements])

    def primary_key(self, table: Table) -> tuple[str, ...]:
        rows = self.execute(
            f"SELECT name FROM pragma_table_info('{table.name}') WHERE pk ORDER BY pk"
        )
        return tuple(name for (name,) in rows)

    def row_checksum(self, table: Table) -> str:
        # SQLite keeps decimals as plain numbers, without their scale.
        layout = "|".join("%.2f" if column.type == DECIMAL else "%s" for column in table.columns)
        names = ", ".join(column.name for column in table.columns)
        return f"crc32(CAST(printf('{layout}', {names}) AS BLOB))"


@dataclass(frozen=True)
class DuckDbDatabase(Database):
    engine = "duckdb"
    path: Path

    @property
    def url(self) -> str:
        return str(self.path)

    def create(self) -> None:
        """The first writer makes the file."""

    def drop(self) -> None:
        for suffix in ("", ".wal"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def execute(self, sql: str) -> list[Any]:
        def crc32(lines: Any) -> list[int]:
            return [zlib.crc32(line) for line in lines.to_pylist()]

        with duckdb.connect(self.path) as connection:
            connection.create_function("crc32", crc32, [BLOB], BIGINT, type=PythonUDFType.ARROW)
            return connection.execute(sql).fetchall()

    def shell(self, *statements: str) -> str:
        program = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.argv[2])"
        return shlex.join([sys.executable, "-c", program, self.url, ";".join(statements)])

    def primary_key(self, table: Table) -> tuple[str, ...]:
        rows = self.execute(
            "SELECT unnest(constraint_column_names) FROM duckdb_constraints() "
            f"WHERE table_name = '{table.name}' AND constraint_type = 'PRIMARY KEY'"
        )
        return tuple(name for (name,) in rows)

    def row_checksum(self, table: Table) -> str:
        names = ", ".join(column.name for column in table.columns)
        return f"crc32(encode(concat_ws('|', {names})))"


@dataclass(frozen=True)
class CsvFile:
    """A source of one table, with a header line."""

    engine = "csv"
    path: Path

    @property
    def url(self) -> str:
        return str(self.path)

"""What a peer is asked to do, and how it says what to run."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.databases import CsvFile, Database, MariaDatabase, PostgresDatabase
from bench.environments import Environment
from bench.tables import Table

type Target = PostgresDatabase | MariaDatabase

ALL_ROUTES = ("pg-pg", "mariadb-pg", "pg-mariadb", "sqlite-pg", "csv-pg")


@dataclass(frozen=True)
class Job:
    """Copy `tables`, which are all that `source` holds, with their keys into an empty database."""

    source: Database | CsvFile
    target: Target
    tables: tuple[Table, ...]
    is_repeated: bool = False  # the target has the tables and their keys from an earlier run

    @property
    def route(self) -> str:
        return f"{self.source.engine}-{self.target.engine}"

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)

    @property
    def split_column(self) -> str | None:
        """An integer column to read ranges of, for the peers that ask for one."""
        table, *others = self.tables
        [first] = (column for column in table.columns if column.name == table.key[0])
        return first.name if first.type == "bigint" and not others else None


@dataclass(frozen=True)
class Peer:
    name: str
    environment: Environment
    routes: tuple[str, ...]
    # Lines of shell, all timed. It may write files into the current folder, which it is given.
    steps: Callable[[Job, Path], list[str]]


def command(*words: object, **environment: object) -> str:
    settings = [f"{name}={shlex.quote(str(value))}" for name, value in environment.items()]
    return " ".join([*settings, shlex.join(map(str, words))])


def add_keys(job: Job) -> str:
    """For a peer that makes none: one transaction of the target's own client."""
    return job.target.shell(";".join(table.add_key() for table in job.tables))


def create_tables(job: Job, *, with_key: bool) -> str:
    return job.target.shell(";".join(table.create(with_key=with_key) for table in job.tables))


def url_of(database: Database | CsvFile, **schemes: str) -> str:
    """Its address under the scheme that a peer knows the engine by."""
    rest = database.url.rpartition("://")[2]
    return f"{schemes[database.engine]}://{rest}" if database.engine in schemes else database.url


def schema_of(database: Database) -> str:
    if isinstance(database, MariaDatabase):
        return database.name
    return "public" if isinstance(database, PostgresDatabase) else "main"

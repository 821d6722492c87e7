"""Fixtures of the end-to-end tests. Each pytest process has its own servers."""

import contextlib
import functools
import socket
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "conformance")

from harness.databases import SqliteDatabase, database_on, serial_numbers  # noqa: E402
from harness.runner import Copy, Rowhaul  # noqa: E402
from harness.servers import MariaDb, MySql, Postgres  # noqa: E402

FAST_POSTGRES = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off", "jit": "off"}
FAST_MYSQL = {
    "innodb-flush-log-at-trx-commit": "0",
    "innodb-doublewrite": "OFF",
    "innodb-flush-method": "nosync",
    "sync-binlog": "0",
    "local-infile": "ON",
}
SERVERS = {
    "postgres": lambda: Postgres(FAST_POSTGRES),
    "postgres15": lambda: Postgres(FAST_POSTGRES, Path("/usr/lib/postgresql/15/bin")),
    "mysql": lambda: MySql(FAST_MYSQL),
    "mariadb": lambda: MariaDb(FAST_MYSQL),
}


@pytest.fixture(scope="session")
def server():
    """Gives the server of an engine, started on first use."""
    with contextlib.ExitStack() as running:
        yield functools.cache(lambda engine: running.enter_context(SERVERS[engine]()))


@pytest.fixture(scope="session")
def dead_port():
    """A loopback port that refuses connections, held so that nothing else can take it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def new_database(server, tmp_path):
    """Makes empty databases that last for one test."""
    with contextlib.ExitStack() as made:

        def make(engine, *options):
            if engine == "sqlite":
                database = SqliteDatabase(tmp_path / f"db{next(serial_numbers)}.db")
            else:
                database = database_on(server(engine), *options)
            made.callback(database.drop)
            return database

        yield make


@pytest.fixture
def source(request, new_database):
    return new_database(getattr(request, "param", "sqlite"))


@pytest.fixture
def target(request, new_database):
    return new_database(getattr(request, "param", "sqlite"))


@pytest.fixture
def write():
    """The --write strategy of the `copy` fixture, unless a test is parametrized with one."""
    return None


@pytest.fixture
def rowhaul(tmp_path, dead_port, new_database):
    # Depends on new_database so that a stuck process dies before its databases are dropped.
    runner = Rowhaul(tmp_path, dead_port)
    yield runner
    runner.kill_all()


@pytest.fixture
def copy(rowhaul, source, target, write):
    return Copy(rowhaul, source, target, write)

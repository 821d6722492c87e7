"""Fixtures of the end-to-end tests. Each pytest process has its own servers."""

import contextlib
import functools
import itertools
import re
import socket
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "conformance", "loading.support", "refresh.support")

from harness.clickhouse import (  # noqa: E402
    ClickHouse18,
    ClickHouse2611,
    ClickHouseDatabase,
    current_clickhouse,
)
from harness.databases import SqliteDatabase, database_on, serial_numbers  # noqa: E402
from harness.duckdb_file import DuckDbDatabase  # noqa: E402
from harness.iceberg import Catalog, IcebergDatabase, IcebergSpark  # noqa: E402
from harness.matrix import OTHER_MYSQLS, OTHER_POSTGRES, is_able, on_fewer_routes  # noqa: E402
from harness.runner import Copy, Rowhaul  # noqa: E402
from harness.servers import TOOLCHAIN, MariaDb, MySql, Postgres  # noqa: E402
from harness.stores import Azurite, GcsStub, Minio, SeaweedFs  # noqa: E402

FAST_POSTGRES = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off", "jit": "off"}
FAST_MYSQL = {
    "innodb-flush-log-at-trx-commit": "0",
    "innodb-doublewrite": "OFF",
    "innodb-flush-method": "nosync",
    "sync-binlog": "0",
    "local-infile": "ON",
}


def other_versions(of_postgres, of_mysql):
    return {
        name: functools.partial(Postgres, of_postgres, TOOLCHAIN / name / "bin")
        for name in OTHER_POSTGRES
    } | {name: functools.partial(MySql, of_mysql, name) for name in OTHER_MYSQLS}


SERVERS = {
    "postgres": lambda: Postgres(FAST_POSTGRES),
    "postgres15": lambda: Postgres(FAST_POSTGRES, Path("/usr/lib/postgresql/15/bin")),
    "postgis": lambda: Postgres(FAST_POSTGRES, TOOLCHAIN / "postgis/bin"),
    "mysql": lambda: MySql(FAST_MYSQL),
    "mariadb": lambda: MariaDb(FAST_MYSQL),
    **other_versions(FAST_POSTGRES, FAST_MYSQL),
    "clickhouse": current_clickhouse,
    "clickhouse2611": ClickHouse2611,
    "clickhouse18": ClickHouse18,
    "s3": Minio,
    "azure": Azurite,
    "gcs": GcsStub,
    "seaweed": SeaweedFs,
}
FILES = {"sqlite": (SqliteDatabase, ".db"), "duckdb": (DuckDbDatabase, ".duckdb")}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="a few tests of each file")
    parser.addoption("--all-routes", action="store_true", help="each test on all its routes")


def quick_sample(tests):
    """The first case of every eighth test, without the servers that are slow to start."""
    fast = [test for test in tests if not re.search("mysql|postgres1|postgis", test.name)]
    functions = itertools.groupby(fast, lambda test: test.originalname)
    return [next(cases) for _, cases in functions][::8]


def pytest_collection_modifyitems(config, items):
    items[:] = filter(is_able, items)
    if config.getoption("quick"):
        files = itertools.groupby(items, lambda test: test.path)
        items[:] = [test for _, tests in files for test in quick_sample(tests)]
    elif not config.getoption("all_routes") and not config.getoption("keyword"):
        files = itertools.groupby(items, lambda test: test.path)
        items[:] = [test for _, tests in files for test in on_fewer_routes(list(tests))]


@pytest.fixture(scope="session")
def server():
    """Gives the server of an engine, started on first use."""
    with contextlib.ExitStack() as running:

        @functools.cache
        def started(engine):
            made = Catalog(started("s3")) if engine == "iceberg" else SERVERS[engine]()
            return running.enter_context(made)

        yield started


@pytest.fixture(scope="session")
def iceberg_spark(server):
    with IcebergSpark(server("iceberg")) as spark:
        yield spark


@pytest.fixture(scope="session")
def dead_port():
    """A loopback port that refuses connections, held so that nothing else can take it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def new_database(request, server, tmp_path):
    """Makes empty databases that last for one test."""
    with contextlib.ExitStack() as made:

        def make(engine, *options):
            if engine in FILES:
                kind, ending = FILES[engine]
                database = kind(tmp_path / f"db{next(serial_numbers)}{ending}")
            elif engine == "iceberg":
                database = IcebergDatabase(server(engine))
                request.getfixturevalue("rowhaul").environment |= database.bucket.environment
            elif engine.startswith("clickhouse"):
                database = ClickHouseDatabase(server(engine), *options)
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
def bucket(request, server, rowhaul):
    """An empty bucket, whose credentials rowhaul has."""
    made = server(getattr(request, "param", "s3")).new_bucket()
    rowhaul.environment |= made.environment
    return made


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

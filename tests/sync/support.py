import contextlib
import json
import signal
import sqlite3
import threading
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import psycopg
import pymysql

from harness.clickhouse import ClickHouseError
from harness.databases import Database
from harness.matrix import ENGINES, routes
from harness.runner import Rowhaul, wait_until

#: Each source once, and each target once.
ring = routes(
    [("postgres", "mysql"), ("postgres15", "postgres"), ("mysql", "sqlite"), ("mariadb", "mariadb")]
    + [("postgres", "duckdb")]
)
from_postgres = routes(("postgres", each) for each in ENGINES)
from_mysqls = routes(
    [("mysql", "postgres"), ("mysql", "mariadb"), ("mariadb", "sqlite"), ("mariadb", "mysql")]
    + [("mariadb", "duckdb")]
)
STALE_COLUMNS = (
    psycopg.ProgrammingError,
    pymysql.OperationalError,
    sqlite3.OperationalError,
    duckdb.BinderException,
    ClickHouseError,
)
ITEMS = "id int PRIMARY KEY, name varchar(40)"


def plain(value):
    """One spelling for what the engines' clients give for the same value."""
    match value:
        case bool():
            return str(int(value))
        case datetime():
            moment = value.astimezone(UTC) if value.tzinfo else value
            return moment.strftime("%Y-%m-%d %H:%M:%S.%f").rstrip("0").rstrip(".")
        case date():
            return value.isoformat()
        case int() | float() | Decimal():
            return format(Decimal(str(value)).normalize(), "f")
        case str() if value.startswith(('{"', "[")):
            return json.dumps(json.loads(value), sort_keys=True)
        case str() if value.endswith("+00:00"):
            return value.removesuffix("+00:00")
    return value


def contents(database, table, *columns):
    return Counter(tuple(map(plain, row)) for row in database.rows(table, *columns))


@dataclass
class Sync:
    rowhaul: Rowhaul
    source: Database
    target: Database

    def attempt(self, *options):
        return self.rowhaul.run("sync", self.source, self.target, "--json", *options)

    def catch_up(self, *options):
        return self.attempt("--until-caught-up", *options).ok()

    def matches(self, *options):
        """Catches up, and checks every table."""
        result = self.catch_up(*options)
        self.assert_equal(*result.tables)
        return result

    def stops(self, *options, naming):
        """Twice, since a stop must not be a skip."""
        for _ in range(2):
            result = self.attempt("--until-caught-up", *options).failed(*naming)
        return result

    def assert_equal(self, *tables):
        for table in tables:
            assert contents(self.target, table) == contents(self.source, table), table

    def wait_for(self, process, *tables):
        def is_equal():
            assert process.poll() is None, process.communicate()
            known = self.target.tables()
            try:
                return all(
                    table in known and contents(self.target, table) == contents(self.source, table)
                    for table in tables
                )
            except STALE_COLUMNS:
                # The sync has altered the table since its columns were listed.
                return False

        wait_until(is_equal, 40)

    def start(self, *options):
        return self.rowhaul.start("sync", self.source, self.target, "--json", *options)

    @contextlib.contextmanager
    def running(self, *options):
        process = self.start(*options)
        yield process
        process.send_signal(signal.SIGTERM)
        self.rowhaul.finish(process).failed(code=5, status="cancelled")

    def killed_at(self, point, *options):
        self.rowhaul.environment["ROWHAUL_FAIL_AT"] = f"{point}:kill"
        result = self.attempt(*options)
        del self.rowhaul.environment["ROWHAUL_FAIL_AT"]
        assert result.code == -signal.SIGKILL, result.stderr

    def kept_on_source(self):
        if self.source.family != "postgres":
            return []
        return self.source.query(
            "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"
            " UNION ALL SELECT pubname FROM pg_publication"
        )


def keyless(source, table, columns, rows=()):
    source.create(table, columns, rows)
    if source.family == "postgres":
        source.run(f"ALTER TABLE {table} REPLICA IDENTITY FULL")


def series(source, count):
    """A FROM item with the numbers from 1, as n."""
    if source.family == "postgres":
        return f"generate_series(1, {count}) s(n)"
    digits = "(" + " UNION ALL ".join(f"SELECT {digit} d" for digit in range(10)) + ")"
    places = range(len(str(count - 1)))
    number = " + ".join(f"d{place}.d * {10**place}" for place in places)
    tables = ", ".join(f"{digits} d{place}" for place in places)
    return f"(SELECT * FROM (SELECT 1 + {number} AS n FROM {tables}) a WHERE n <= {count}) s"


@contextlib.contextmanager
def writing(source, step):
    """Repeats `step(execute)` on another connection meanwhile."""
    done, faults = threading.Event(), []

    def write():
        with contextlib.closing(source.connect()) as connection:
            try:
                while not done.is_set():
                    step(connection.cursor().execute)
            except Exception as fault:
                faults.append(fault)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert faults == []

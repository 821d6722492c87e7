"""All tables and chunks of a run come from one moment, and the source's writers go on."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.matrix import MYSQLS, routes, sources
from harness.runner import wait_until

COUNT = 4000
TABLES = ("first", "second")


@contextlib.contextmanager
def writing(database):
    """Commits one version after another, and gives a list of those committed.

    Each stamps rows all over both tables, and moves one row between the ends of the key.
    """
    stop, committed = threading.Event(), []
    stamped = ", ".join(map(str, range(0, COUNT, 200)))

    def work():
        with contextlib.closing(database.connect()) as connection:
            cursor = connection.cursor()
            for version in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(1)):
                cursor.execute("BEGIN")
                for table in TABLES:
                    cursor.execute(
                        f"UPDATE {table} SET version = {version} WHERE id IN ({stamped})"
                    )
                    cursor.execute(f"UPDATE {table} SET id = -id WHERE id IN (99999, -99999)")
                cursor.execute("COMMIT")
                committed.append(version)

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(work)
        try:
            wait_until(lambda: committed or writer.done())
            yield committed
        finally:
            stop.set()
            writer.result()


@routes(
    [
        ("postgres", "postgres"),
        ("postgres15", "mariadb"),
        ("mysql", "postgres"),
        ("mariadb", "postgres"),
        ("mariadb", "sqlite"),
        ("sqlite", "postgres"),
    ]
)
@pytest.mark.parametrize("options", [(), ("--lock-source",)], ids=["unlocked", "locked"])
def test_concurrent_commits_are_seen_whole_or_not_at_all(copy, source, target, options):
    source.run(*source.pick(sqlite=["PRAGMA journal_mode = WAL"], default=[]))
    for table in TABLES:
        rows = [(n, None) for n in (*range(COUNT), 99999)]
        source.create(table, "id integer PRIMARY KEY, version integer", rows)
        source.run(f"ANALYZE {source.pick(mysql='TABLE', default='')} {table}")
    with writing(source) as committed:
        result = copy.ok("--jobs", 3, "--chunk-rows", 400, *options)
        last = committed[-1]
    first, second = (target.rows(table) for table in TABLES)
    assert result.tables["first"]["chunks"] > 1
    assert first == second
    assert len(first) == COUNT + 1
    [version] = {version for _, version in first} - {None}
    assert (first[0][0] < 0) == (version % 2 == 1)
    assert version < last, "nothing was committed while the copy ran"


@sources(["postgres", "mysql", "mariadb", "sqlite"])
def test_an_open_transaction_is_neither_seen_nor_waited_for(copy, source, target):
    source.run(*source.pick(sqlite=["PRAGMA journal_mode = WAL"], default=[]))
    source.create("items", "id integer PRIMARY KEY, n integer", [(1, 1), (2, 2)])
    source.run("BEGIN", "UPDATE items SET n = 0", "INSERT INTO items VALUES (3, 3)")
    copy.ok("--jobs", 2, "--chunk-rows", 1)
    assert target.rows("items") == [(1, 1), (2, 2)]


@sources(MYSQLS)
def test_the_plan_names_a_source_table_without_snapshots(copy, source, target):
    source.run("CREATE TABLE legacy (n int) ENGINE = MyISAM", "INSERT INTO legacy VALUES (1)")
    assert "legacy" in copy.ok("--dry-run").remarks
    copy.ok()
    assert target.rows("legacy") == [(1,)]


def test_the_plan_says_when_sqlite_writers_will_wait(copy, source):
    source.create("items", "n integer")
    assert "WAL" in copy.ok("--dry-run").remarks
    source.run("PRAGMA journal_mode = WAL")
    assert "WAL" not in copy.ok("--dry-run").remarks

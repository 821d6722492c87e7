"""`verify` beside a sync: changes that are on their way are no differences."""

import contextlib
import itertools
import os
import signal

import pytest

from harness.matrix import needs, routes
from harness.runner import wait_until
from sync.support import ITEMS, keyless, ring, series, writing
from verify.support import counts, listed

TABLES = ("items", "events")
two_sources = routes([("postgres", "postgres"), ("mariadb", "sqlite")])


@pytest.fixture
def verify(rowhaul, source, target):
    def run(*options, code=0):
        result = rowhaul.run("verify", source, target, "--json", *options)
        assert result.code == code, result.stdout[:1500]
        return result

    return run


def make_tables(source):
    source.create("items", ITEMS, [(n, f"item {n}") for n in range(1, 21)])
    keyless(source, "events", "n int, what varchar(20)", [(n, "old") for n in (1, 2, 2, 3)])


@contextlib.contextmanager
def steady_writes(source):
    """One row is updated all the time, and others come and go, from two sessions."""
    ticks, numbers = itertools.count(), itertools.count(1000)

    def tick(execute):
        execute(f"UPDATE items SET name = 'tick {next(ticks)}' WHERE id = 1")

    def churn(execute):
        n = next(numbers)
        execute(f"INSERT INTO items VALUES ({n}, 'new')")
        execute(f"INSERT INTO events VALUES ({n}, 'new'), ({n}, 'new')")
        execute(f"DELETE FROM items WHERE id = {n - 50}")
        execute(f"DELETE FROM events WHERE n = {n - 50}")

    with writing(source, tick), writing(source, churn):
        yield


@contextlib.contextmanager
def following(sync):
    sync.catch_up()
    with sync.running() as process:
        sync.source.run("UPDATE items SET name = 'begun' WHERE id = 20")
        sync.wait_for(process, "items")
        yield process


def assert_undisturbed(sync, process):
    sync.wait_for(process, *TABLES)
    process.send_signal(signal.SIGTERM)
    assert "copied again" not in sync.rowhaul.finish(process).remarks


@ring
@needs(target="sharing")
def test_only_real_differences_are_found_and_repaired(sync, verify, source, target):
    make_tables(source)
    with following(sync) as process:
        with steady_writes(source):
            verify()
            target.run(
                "DELETE FROM items WHERE id = 3",
                "UPDATE items SET name = 'bent' WHERE id = 5",
                "INSERT INTO items VALUES (99, 'stray')",
                "DELETE FROM events WHERE n = 1",
                "INSERT INTO events VALUES (2, 'old')",
            )
            found = verify(code=3).tables
            spoilt = [("changed", 5, ["name"]), ("extra", 99, []), ("missing", 3, [])]
            assert listed(found["items"]) == spoilt
            assert listed(found["events"]) == [("extra", 2, "old", []), ("missing", 1, "old", [])]

            repaired = verify("--repair", "--delete-extra").tables
            assert [counts(repaired[table]) for table in TABLES] == [(1, 1, 1), (1, 1, 0)]
            verify()
        source.run("DELETE FROM items WHERE id = 3", "DELETE FROM events WHERE n < 3")
        assert_undisturbed(sync, process)


@routes([("mysql", "postgres"), ("mariadb", "mariadb")])
def test_changes_that_the_log_lacks_are_found_and_repaired(sync, verify, source):
    make_tables(source)
    source.run("ALTER TABLE items ADD note varchar(9)")
    with following(sync) as process:
        # A new file of the log moves the sync on, with no transaction.
        source.run("FLUSH BINARY LOGS")
        verify()
        ticks = itertools.count()
        hot = "UPDATE items SET name = 'tick {}' WHERE id = 1"
        with writing(source, lambda execute: execute(hot.format(next(ticks)))):
            source.run(
                "SET sql_log_bin = 0",
                "UPDATE items SET note = 'unlogged' WHERE id = 2",
                "INSERT INTO items VALUES (50, 'unlogged', NULL)",
                "DELETE FROM events WHERE n = 2 LIMIT 1",
                "SET sql_log_bin = 1",
            )
            found = verify(code=3).tables
            assert listed(found["items"]) == [("changed", 2, ["note"]), ("missing", 50, [])]
            assert listed(found["events"]) == [("extra", 2, "old", [])]
            verify("--repair", "--delete-extra")
        sync.wait_for(process, *TABLES)
        # The row that the repair brought is the sync's own to delete.
        source.run("TRUNCATE items")
        assert_undisturbed(sync, process)


@routes([("postgres", "mariadb")])
def test_a_row_that_is_updated_all_the_time_is_compared_too(sync, verify, source, target):
    # The log leaves out a large value that stays, so no update mends it.
    source.create(
        "items", ITEMS + ", body text", [(20, "a", ""), (1, "hot", os.urandom(9000).hex())]
    )
    ticks = itertools.count()
    hot = "UPDATE items SET name = 'tick {}' WHERE id = 1"
    with following(sync) as process:
        with writing(source, lambda execute: execute(hot.format(next(ticks)))):
            target.run("UPDATE items SET body = 'bent' WHERE id = 1")
            assert listed(verify(code=3).tables["items"]) == [("changed", 1, ["body"])]
            verify("--repair")
        sync.wait_for(process, "items")


@routes([("postgres", "postgres")])
def test_a_sync_with_a_backlog_is_waited_for(sync, verify, rowhaul, source):
    make_tables(source)
    sync.catch_up()
    source.run(f"INSERT INTO items SELECT n + 100, 'backlog' FROM {series(source, 70_000)}")
    rowhaul.environment["ROWHAUL_FAIL_AT"] = "changes-applied:1:stop"
    process = sync.start()
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    os.waitpid(process.pid, os.WUNTRACED)
    waiting = rowhaul.start("verify", source, sync.target, "--json")
    wait_until(lambda: sync.target.query("SELECT 1 FROM _rowhaul_state WHERE kind = 'sync hold'"))
    process.send_signal(signal.SIGCONT)
    result = rowhaul.finish(waiting)
    assert (result.code, result.tables["items"]["target_rows"]) == (0, 70_020)


@two_sources
def test_a_killed_repair_lets_the_sync_go_on(sync, verify, rowhaul, source, target):
    make_tables(source)
    with following(sync) as process:
        rowhaul.environment["ROWHAUL_FAIL_AT"] = "sync-held:1:kill"
        verify("--repair", code=-signal.SIGKILL)
        source.run("INSERT INTO items VALUES (50, 'later')")
        sync.wait_for(process, "items")
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    sync.attempt("--drop").ok()
    assert target.leftovers() == []


@routes([("postgres", "mariadb")])
def test_the_sync_goes_on_while_rows_are_compared(sync, rowhaul, source, target):
    make_tables(source)
    with following(sync) as process:
        rowhaul.environment["ROWHAUL_FAIL_AT"] = "target-snapshot-taken:1:stop"
        comparing = rowhaul.start("verify", source, target, "--json")
        os.waitpid(comparing.pid, os.WUNTRACED)
        source.run("DELETE FROM items WHERE id > 10")
        sync.wait_for(process, "items")
        comparing.send_signal(signal.SIGCONT)
        result = rowhaul.finish(comparing)
        assert (result.code, result.tables["items"]["target_rows"]) == (0, 20)


@routes([("postgres", "postgres")])
def test_a_sync_that_starts_during_a_repair_waits_for_it(sync, rowhaul, source, target):
    make_tables(source)
    with following(sync):
        target.run("DELETE FROM items WHERE id = 3")
        rowhaul.environment["ROWHAUL_FAIL_AT"] = "staged:1:stop"
        repairing = rowhaul.start("verify", source, target, "--json", "--repair")
        del rowhaul.environment["ROWHAUL_FAIL_AT"]
        os.waitpid(repairing.pid, os.WUNTRACED)
    source.run("UPDATE items SET name = 'newer' WHERE id = 3")
    sessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    before = target.value(sessions)
    restarted = sync.start("--until-caught-up")
    wait_until(lambda: target.value(sessions) > before)
    repairing.send_signal(signal.SIGCONT)
    assert rowhaul.finish(repairing).code == 0
    assert "copied again" not in rowhaul.finish(restarted).ok().remarks
    sync.assert_equal(*TABLES)


@two_sources
def test_a_stopped_sync_is_repaired_only_once_it_has_caught_up(sync, verify, source, target):
    make_tables(source)
    sync.catch_up()
    target.run("DELETE FROM items WHERE id = 3")
    source.run("INSERT INTO events VALUES (7, 'waiting')")
    assert "is not running" in verify(code=3).report["notes"][0]
    before = target.state()
    verify("--repair", code=1).failed("events", "start the sync")
    assert target.state() == before

    verify("--repair", "-t", "items")
    assert "copied again" not in sync.matches().remarks


@routes([("mariadb", "postgres")])
def test_a_cascade_that_waits_for_a_stopped_sync_bars_a_repair(sync, verify, source):
    source.create("items", ITEMS, [(1, "a"), (2, "b")])
    child = "id int PRIMARY KEY, item int, FOREIGN KEY (item) REFERENCES items (id)"
    source.create("parts", child + " ON DELETE CASCADE", [(1, 1), (2, 2)])
    sync.catch_up("-t", "parts")
    source.run("DELETE FROM items WHERE id = 1")
    verify("-t", "parts", "--repair", "--delete-extra", code=1).failed("parts", "start the sync")


@routes([("postgres", "postgres")])
def test_a_user_who_cannot_hold_the_sync_is_told_of_no_difference(sync, rowhaul, source, target):
    make_tables(source)
    with following(sync):
        reader = target.url_as("SELECT ON items, events, _rowhaul_state")
        assert rowhaul.run("verify", source, reader).code == 0
        target.run("DELETE FROM items WHERE id = 3")
        result = rowhaul.run("verify", source, reader, "--json")
        assert result.failed("items", "cannot be told", "_rowhaul_state").report["tables"] == []


@routes([("postgres", "postgres")])
def test_the_rows_of_another_source_are_not_extra(sync, rowhaul, new_database, source, target):
    make_tables(source)
    sync.catch_up()
    other = new_database("sqlite")
    other.create("items", ITEMS, [(101, "other")])
    options = ("verify", other, target, "--json", "--repair", "--delete-extra")
    rowhaul.run(*options).failed("items", "another source", "--where")
    assert rowhaul.run(*options, "--where", "id > 100").code == 0
    assert len(target.rows("items")) == 21

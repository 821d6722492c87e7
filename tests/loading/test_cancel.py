"""Signals and --timeout take a load's statements off the servers, and its rows out."""

import signal

import pytest

from harness.matrix import SERVERS, SQLITE, both_writes, needs, sources, targets
from harness.runner import wait_until
from loading.support import (
    APPEND,
    CURSOR,
    ITEMS,
    UPSERT,
    add_trigger,
    at,
    create_stamped,
    ids,
    lock_waits,
    modes,
    numbered,
    sessions_of,
)

PROMISED_SECONDS = 2
stops = pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["int", "term"])


def assert_cancelled(result):
    result.failed(code=5, status="cancelled")


def sleepers(database):
    return database.value(
        database.pick(
            postgres="SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
            mysql="SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'",
        )
    )


@pytest.fixture
def application(source, target, session):
    """A session that has inserted the source's last key and not committed, so a load waits."""
    source.create("items", ITEMS, numbered(range(1, 10)))
    target.create("items", ITEMS, [(0, "old")])
    other = session(target)
    other.run("BEGIN", "INSERT INTO items VALUES (9, 'theirs')")
    return other


@targets(SERVERS)
@both_writes
@modes("append", "upsert", "replace")
@stops
def test_a_signal_ends_a_statement_that_waits_for_a_lock(load, target, application, mode, stop):
    own = sessions_of(target)
    process = load.start(*mode, "--write-batch-rows", 2)
    load.wait_for(process, lambda: lock_waits(target))
    process.send_signal(stop)
    wait_until(lambda: sessions_of(target) <= own, PROMISED_SECONDS)
    result = load.rowhaul.finish(process)
    assert_cancelled(result)
    application.run("ROLLBACK")
    assert target.rows("items") == [(0, "old")]
    if "leftovers" not in result.error:
        load.assert_tidy()


@targets()
@modes("append", "upsert")
@needs(target="sharing")
def test_a_timeout_ends_a_wait_for_a_lock(load, target, application, mode):
    own = None if target.engine == "sqlite" else sessions_of(target)
    result = load.attempt(*mode, "--timeout", "500ms").failed(code=5, status="timeout")
    assert result.report["seconds"] < 0.5 + PROMISED_SECONDS
    if own:
        wait_until(lambda: sessions_of(target) <= own, PROMISED_SECONDS)
    application.run("ROLLBACK")
    assert (target.tables(), ids(target)) == (["items"], [0])


@targets(SERVERS)
@both_writes
def test_a_cancelled_statement_is_not_a_rejected_row(load, source, target):
    source.create("items", ITEMS, numbered([1, 2]))
    target.create("items", ITEMS, [(0, "old")])
    nap = target.pick(postgres="PERFORM pg_sleep(50)", mysql="DO sleep(50)")
    add_trigger(target, "napping", "AFTER INSERT", nap)
    own = sessions_of(target)
    process = load.start(*UPSERT, "--max-rejects", 5, "--rejects", load.rejects_file)
    load.wait_for(process, lambda: sleepers(target))
    process.send_signal(signal.SIGINT)
    wait_until(lambda: sessions_of(target) <= own, PROMISED_SECONDS)
    assert_cancelled(load.rowhaul.finish(process))
    assert ids(target) == [0]
    assert not load.rejects_file.exists() or load.rejects() == []


@sources(SERVERS)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, None], ids=["int", "term", "time"])
def test_the_sources_statement_is_ended(load, source, target, stop):
    source.create("items", ITEMS, numbered([1]))
    target.create("items", ITEMS, [(0, "old")])
    nap = source.pick(postgres="length(pg_sleep(50)::text)", mysql="sleep(50)")
    own = sessions_of(source)
    limit = () if stop else ("--timeout", "1s")
    process = load.start(*UPSERT, "--where", f"id > {nap}", *limit)
    load.wait_for(process, lambda: sleepers(source))
    if stop:
        process.send_signal(stop)
    wait_until(lambda: sessions_of(source) <= own, PROMISED_SECONDS + (0 if stop else 1))
    load.rowhaul.finish(process).failed(code=5, status="cancelled" if stop else "timeout")
    assert ids(target) == [0]


@sources(SQLITE)
def test_a_timeout_ends_a_sqlite_query_that_yields_no_row(load, target):
    target.create("items", ITEMS, [(0, "old")])
    endless = "WITH RECURSIVE c(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM c) SELECT id FROM c"
    query = ("--query", f"{endless} WHERE id < 0", "--into", "items")
    result = load.attempt(*APPEND, *query, "--timeout", "300ms").failed(code=5, status="timeout")
    assert result.report["seconds"] < 0.3 + PROMISED_SECONDS


@targets()
@modes("append", "upsert", "replace")
@needs(target="triggers")
def test_a_signal_between_two_tables_undoes_the_first(load, source, target, mode):
    for table in ("items", "others"):
        source.create(table, ITEMS, numbered([1, 2]))
        target.create(table, ITEMS, [(0, "old")])
    slow = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT max(n) FROM c"
    nap = target.pick(
        postgres="PERFORM pg_sleep(50)", mysql="SELECT sleep(50) INTO @s", sqlite=f"SELECT ({slow})"
    )
    # Whichever table comes second never finishes, so the signal cannot come too late.
    for table, other in (("items", "others"), ("others", "items")):
        statement = f"{nap} FROM {other} WHERE id = 2"
        add_trigger(target, f"nap_{table}", "AFTER INSERT", statement, table)
    process = load.held("table-applied", *mode)
    process.send_signal(signal.SIGTERM)
    assert_cancelled(load.release(process))
    assert ids(target) == ids(target, "others") == [0]


@targets(SERVERS)
def test_a_cancelled_run_leaves_the_cursor(load, source, target, session):
    create_stamped(source, [(1, "a", at(0))])
    load.ok(*CURSOR)
    source.insert("items", [(2, "b", at(60)), (3, "c", at(120))])
    application = session(target)
    application.run("BEGIN", "INSERT INTO items VALUES (3, 'theirs', NULL)")
    process = load.start(*CURSOR)
    load.wait_for(process, lambda: lock_waits(target))
    process.send_signal(signal.SIGINT)
    assert_cancelled(load.rowhaul.finish(process))
    application.run("ROLLBACK")
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3]

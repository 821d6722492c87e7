"""A row that is stamped before a run and committed after it."""

import pytest

from harness.matrix import POSTGRES, SERVERS, both_writes, ring, sources
from loading.support import CURSOR, ITEMS, LOOSE, at, create_stamped, ids

NO_LOOKBACK = (*CURSOR, "--lookback", "0s")
first_run_or_later = pytest.mark.parametrize("earlier", [False, True], ids=["first", "later"])


def insert_now(database, number):
    now = database.pick(postgres="now()", mysql="now(6)")
    database.run(f"INSERT INTO items VALUES ({number}, 'a', {now})")


@ring
@both_writes
@pytest.mark.parametrize("columns", [ITEMS, LOOSE], ids=["keyed", "keyless"])
def test_a_row_within_the_default_lookback_is_found(load, source, target, columns):
    create_stamped(source, [(1, "a", at(0)), (3, "c", at(60))], columns)
    load.ok(*CURSOR)
    source.insert("items", [(2, "late", at(46))])
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3]


@sources(SERVERS)
@first_run_or_later
@pytest.mark.parametrize("columns", [ITEMS, LOOSE], ids=["keyed", "keyless"])
def test_a_visible_transaction_may_outlast_the_lookback_and_several_runs(
    load, source, target, session, earlier, columns
):
    create_stamped(source, [(1, "a", at(0))], columns)
    if earlier:
        load.ok(*NO_LOOKBACK)
    slow = session(source)
    slow.run("BEGIN")
    insert_now(slow, 2)
    for number in (3, 4):
        insert_now(source, number)
        load.ok(*NO_LOOKBACK)
    assert ids(target) == [1, 3, 4]
    slow.run("COMMIT")
    load.ok(*NO_LOOKBACK)
    assert ids(target) == [1, 2, 3, 4]
    assert load.ok(*NO_LOOKBACK).tables["items"]["read"] == 1


@sources(POSTGRES)
@first_run_or_later
def test_a_transaction_that_writes_only_after_the_run(load, source, target, session, earlier):
    create_stamped(source, [(1, "a", at(0))])
    if earlier:
        load.ok(*NO_LOOKBACK)
    slow = session(source)
    # now() is the time of this statement for the rest of the transaction.
    slow.run("BEGIN")
    insert_now(source, 3)
    load.ok(*NO_LOOKBACK)
    insert_now(slow, 2)
    slow.run("COMMIT")
    load.ok(*NO_LOOKBACK)
    assert ids(target) == [1, 2, 3]


@sources(SERVERS)
def test_a_transaction_that_commits_during_the_run(load, source, target, session):
    create_stamped(source, [(1, "a", at(0))])
    load.ok(*NO_LOOKBACK)
    slow = session(source)
    slow.run("BEGIN")
    insert_now(slow, 2)
    insert_now(source, 3)
    process = load.held("segment-written", *NO_LOOKBACK)
    slow.run("COMMIT")
    load.release(process).ok()
    load.ok(*NO_LOOKBACK)
    assert ids(target) == [1, 2, 3]


@sources(SERVERS)
def test_a_late_commit_behind_a_query(load, source, target, session):
    create_stamped(source, [(1, "a", at(0))])
    options = (*NO_LOOKBACK, "--query", "SELECT * FROM items", "--into", "items", "--key", "id")
    slow = session(source)
    slow.run("BEGIN")
    insert_now(slow, 2)
    insert_now(source, 3)
    load.ok(*options)
    slow.run("COMMIT")
    load.ok(*options)
    assert ids(target) == [1, 2, 3]


@sources(SERVERS)
@first_run_or_later
def test_an_integer_drawn_long_before_its_commit(load, source, target, session, earlier):
    source.create("items", ITEMS, [(1, "a")])
    if earlier:
        load.ok("--cursor", "id")
    slow = session(source)
    slow.run("BEGIN", "INSERT INTO items VALUES (2, 'late')")
    for number in (50_000, 100_000):
        source.insert("items", [(number, "b")])
        load.ok("--cursor", "id")
    slow.run("COMMIT")
    load.ok("--cursor", "id")
    assert ids(target) == [1, 2, 50_000, 100_000]


@sources(SERVERS)
def test_a_user_who_cannot_see_transactions_reads_back_and_is_told(load, source, target, session):
    create_stamped(source, [(1, "a", at(0))])
    slow = session(source)
    slow.run("BEGIN", f"INSERT INTO items VALUES (2, 'late', '{at(46)}')")
    source.insert("items", [(3, "c", at(60))])
    source.url = source.url_as("SELECT ON items")
    result = load.ok(*CURSOR)
    assert "15m" in result.remarks
    assert ids(target) == [1, 3]
    slow.run("COMMIT")
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3]


@sources(SERVERS)
@first_run_or_later
def test_a_user_with_only_select_misses_no_long_transaction_unwarned(
    load, source, target, session, earlier
):
    create_stamped(source, [(1, "a", at(0))])
    slow = session(source)
    source.url = source.url_as("SELECT ON items")
    if earlier:
        load.ok(*NO_LOOKBACK)
    slow.run("BEGIN")
    insert_now(source, 3)
    warned = "--lookback" in load.ok(*NO_LOOKBACK).remarks
    insert_now(slow, 2)
    insert_now(source, 4)
    load.ok(*NO_LOOKBACK)
    slow.run("COMMIT")
    load.ok(*NO_LOOKBACK)
    assert warned or ids(target) == [1, 2, 3, 4]


def test_a_run_does_not_wait_for_a_writer_of_sqlite(load, source, target, session):
    create_stamped(source, [(1, "a", at(0)), (3, "c", at(60))])
    source.query("PRAGMA journal_mode = WAL")
    slow = session(source)
    slow.run("BEGIN", f"INSERT INTO items VALUES (2, 'late', '{at(46)}')")
    assert "15m" in load.ok(*CURSOR).remarks
    assert ids(target) == [1, 3]
    slow.run("COMMIT")
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3]

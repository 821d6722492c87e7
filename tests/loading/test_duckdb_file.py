"""What sets DuckDB apart: one process at a time has the file, and a fault ends a transaction."""

import duckdb
import pytest

from harness.matrix import DUCKDB, targets
from loading.support import APPEND, ITEMS, UPSERT, assert_counts, ids, numbered

pytestmark = targets(DUCKDB)


def address(database, settings):
    return f"duckdb:///{database.address}?{settings}"


def test_a_load_waits_for_another_rowhaul(load, rowhaul, source, target):
    source.create("items", ITEMS, numbered([1]))
    source.create("others", ITEMS, numbered([2]))
    first = load.held("before-commit", "-t", "items")
    impatient = rowhaul.copy(source, address(target, "wait=0.2s"), "-t", "others")
    impatient.failed("another rowhaul", code=4, status="busy")
    second = load.start("-t", "others")
    load.release(first).ok()
    rowhaul.finish(second).ok()
    assert (ids(target), ids(target, "others")) == ([1], [2])


def test_another_program_is_named_and_may_read_beside_a_reader(rowhaul, source, target):
    target.create("items", ITEMS, numbered([1]))
    impatient = address(target, "wait=0.2s")
    with duckdb.connect(target.path, read_only=True):
        rowhaul.copy(impatient, source).ok()
        rowhaul.copy(source, impatient, *UPSERT).failed("another program", code=4, status="busy")
    assert ids(source) == [1]


def test_sql_reaches_files_only_where_the_address_allows_it(rowhaul, target):
    (rowhaul.folder / "secret.csv").write_text("word\nswordfish\n")
    query = "SELECT word FROM read_csv('secret.csv')"
    refused = rowhaul.run("select", target, query)
    assert (refused.code, refused.stdout) == (1, "")
    assert "enable_external_access=true" in refused.error
    allowed = rowhaul.run("select", address(target, "enable_external_access=true"), query)
    assert allowed.stdout == "word\nswordfish\n"


def test_a_dry_run_makes_no_file(rowhaul, source, target):
    source.create("items", ITEMS, numbered([1]))
    rowhaul.copy(source, "new.duckdb", "--dry-run").ok()
    assert list(rowhaul.folder.glob("new.*")) == []


def test_a_schema_may_have_the_name_of_the_file(load, source, target):
    source.create("items", ITEMS, numbered([1]))
    for mode in ("new", "upsert", "replace"):
        load.ok("--into-schema", target.path.stem, "--mode", mode)
    assert target.query(f"FROM {target.path.stem}.{target.path.stem}.items") == numbered([1])


def test_a_query_that_fails_late_loads_nothing(rowhaul, source, target):
    query = "SELECT CASE WHEN n = 500000 THEN error('late') ELSE n END AS n FROM range(600000) r(n)"
    rowhaul.copy(target, source, "--query", query, "--into", "items").failed("late")
    assert source.tables() == []


@pytest.mark.parametrize("mode", [APPEND, UPSERT], ids=["append", "upsert"])
def test_rejects_keep_what_the_transaction_did_before_them(load, source, target, mode):
    rows = [(n, "taken" if n == 77 else f"n{n}" if n % 10 else "bad") for n in range(2, 3000)]
    source.create("a_first", ITEMS, numbered([1, 2]))
    source.create("items", ITEMS, rows)
    target.create("a_first", ITEMS)
    target.create("items", f"{ITEMS} UNIQUE CHECK (name <> 'bad')", [(1, "taken")])
    assert_counts(load.rejecting(*mode, limit=1000), written=2698, rejected=300)
    assert load.rejected_ids() == sorted([77, *range(10, 3000, 10)])
    assert ids(target, "a_first") == [1, 2]
    assert ids(target) == [n for n in range(1, 3000) if n % 10 and n != 77]


def test_a_statement_gets_more_memory_when_it_needs_it(rowhaul, source, target):
    query = "SELECT len(list(n)) AS n FROM range(40000000) r(n)"
    rowhaul.copy(target, target, "--query", query, "--into", "counted").ok()
    assert target.rows("counted") == [(40_000_000,)]
    fixed = address(target, "memory_limit=64MB")
    rowhaul.copy(fixed, source, "--query", query, "--into", "counted").failed("Out of Memory")

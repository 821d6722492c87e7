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


@pytest.mark.parametrize(
    ("sql", "value", "expected"),
    [
        ("SELECT count(*) FROM t WHERE price > :p", "1.246", "1"),
        ("SELECT count(*) FROM t WHERE n >= :p AND code <> :p", "2.4", "0"),
        ("SELECT count(*) FROM t WHERE code = :p AND n * :p > 0", "5", "0"),
        ("SELECT count(*) FROM t WHERE code = :p", "05", "1"),
        ("SELECT n * :p FROM t", "1.5", "3.0"),
        ("SELECT n -:p FROM t", "-1", "3"),
        ("SELECT :p > 10", "9", "false"),
        ("SELECT :p", "007", "007"),
        ("SELECT {'k':n}.k || :p FROM t", "'$1", "2'$1"),
    ],
)
def test_parameters_are_not_rounded_and_codes_stay_text(rowhaul, target, sql, value, expected):
    target.create("t", "n integer, price decimal(10,2), code text", [(2, "1.25", "05")])
    result = rowhaul.run("select", target, sql, "--param", f"p={value}")
    assert result.stdout.splitlines()[1:] == [expected], result.stderr


@pytest.mark.parametrize(
    "declared", ["INTERVAL", "STRUCT(i INTERVAL)", "INTERVAL[]", "UNION(n INTEGER, i INTERVAL)"]
)
@pytest.mark.parametrize("rule", ["", "NOT NULL"])
def test_an_interval_replaces_one_that_duckdb_finds_equal(
    rowhaul, new_database, target, declared, rule
):
    source = new_database("duckdb")
    form = {"STRUCT(i INTERVAL)": "{{i: {}}}", "INTERVAL[]": "[{}]"}.get(declared, "{}")
    for database, span in ((source, "30 days"), (target, "1 month")):
        database.create("items", f"id integer PRIMARY KEY, span {declared} {rule}")
        database.run(f"INSERT INTO items VALUES (1, {form.format(f'INTERVAL {span}')})")
    assert_counts(rowhaul.copy(source, target, *UPSERT).ok(), written=1, unchanged=0)
    assert "30 days" in target.value("SELECT span::varchar FROM items")


def test_a_row_with_children_is_updated_in_place(load, source, target):
    columns = "id varchar(9) PRIMARY KEY, name varchar(9), code integer UNIQUE"
    source.create("items", columns, [("a", "new", 1), ("b", "old", 5), ("c", "old", 3)])
    target.create("items", columns, [("a", "old", 1), ("b", "old", 2), ("c", "old", 3)])
    target.create("children", "parent varchar REFERENCES items (id)", [("a",)])
    assert_counts(load.ok(*UPSERT), written=3, unchanged=1)
    assert target.rows("items") == source.rows("items")


def test_a_load_of_whole_row_groups_resumes(rowhaul, new_database, target):
    source = new_database("duckdb")
    source.run("CREATE TABLE items AS SELECT n, n * n AS square FROM range(2000000) r(n)")
    rowhaul.environment["ROWHAUL_FAIL_AT"] = "segment-committed:2:kill"
    assert rowhaul.copy(source, target, "--memory", "4MiB").code < 0
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    assert 0 < rowhaul.copy(source, target, "--memory", "4MiB").ok().tables["items"]["reused"] < 2e6
    sums = "SELECT count(*), count(DISTINCT n), sum(square) FROM items"
    assert target.query(sums) == source.query(sums)

"""Which rows `verify` reports, and how."""

import pytest

from harness.matrix import ENGINES, main_pairs, ring, routes
from verify.support import COLUMNS, SPOILT, counts, listed, make_items, spoil


@main_pairs
def test_rows_are_listed_by_key_and_nothing_is_written(copy, verify, source, target):
    make_items(source)
    copy.ok()
    spoil(target)
    before = source.state(), target.state()
    entry = verify.different().tables["items"]
    assert counts(entry) == (1, 1, 2)
    assert (entry["source_rows"], entry["target_rows"], entry["remaining"]) == (20, 20, 4)
    assert listed(entry) == SPOILT
    assert (source.state(), target.state()) == before


@main_pairs
def test_values_that_changed_places(copy, verify, source, target):
    tables = ("between_rows", "between_columns", "across_the_border")
    for table in tables:
        columns = "id integer PRIMARY KEY, a varchar(9), b varchar(9)"
        source.create(table, columns, [(1, "x,", "y"), (2, "z", None)])
    copy.ok()
    target.run(
        "UPDATE between_rows SET a = CASE id WHEN 1 THEN 'z' ELSE 'x,' END",
        "UPDATE between_columns SET a = NULL, b = 'z' WHERE id = 2",
        "UPDATE across_the_border SET a = 'x', b = ',y' WHERE id = 1",
    )
    assert {name: listed(entry) for name, entry in verify.different().tables.items()} == {
        "between_rows": [("changed", 1, ["a"]), ("changed", 2, ["a"])],
        "between_columns": [("changed", 2, ["a", "b"])],
        "across_the_border": [("changed", 1, ["a", "b"])],
    }


@main_pairs
def test_a_table_without_a_key_is_a_multiset(copy, verify, source, target):
    rows = [(1, "a"), (1, "a"), (2, "b"), (2, "b"), (3, None), (None, None)]
    source.create("log", "n integer, note varchar(9)", rows)
    copy.ok()
    verify.ok()
    # Pairs of equal rows, which would cancel out in a sum by XOR.
    target.run("UPDATE log SET n = 1, note = 'a' WHERE n = 2")
    assert counts(verify.different().tables["log"]) == (2, 2, 0)


@ring
def test_collation_and_row_order_do_not_matter(verify, source, target):
    rows = [(code, n) for n, code in enumerate(["a", "B", "_c", "é", "Z", "10", "9", "日本"])]
    loose = {"postgres": "", "mysql": "COLLATE utf8mb4_general_ci", "sqlite": "COLLATE NOCASE"}
    strict = {"postgres": 'COLLATE "C"', "mysql": "COLLATE utf8mb4_bin", "sqlite": ""}
    source.create("codes", f"code varchar(9) {source.pick(**strict)} PRIMARY KEY, n integer", rows)
    columns = f"n integer, code varchar(9) {target.pick(**loose)} PRIMARY KEY"
    target.create("codes", columns, [row[::-1] for row in reversed(rows)])
    verify.ok("--chunk-rows", 2)
    target.run("UPDATE codes SET code = 'A' WHERE n = 0")
    assert listed(verify.different().tables["codes"]) == [("extra", "A", []), ("missing", "a", [])]


@ring
def test_a_key_of_several_columns(copy, verify, source, target):
    columns = "region varchar(5), n integer, amount integer, PRIMARY KEY (region, n)"
    source.create("sales", columns, [("EU", 1, 5), ("EU", 2, 5), ("US", 1, 5)])
    copy.ok()
    target.run("UPDATE sales SET amount = 6 WHERE region = 'US'")
    assert verify.different().tables["sales"]["differences"] == [
        {"kind": "changed", "key": {"region": "US", "n": 1}, "columns": ["amount"]}
    ]


@routes([*((engine, engine) for engine in ENGINES), ("postgres", "mysql"), ("mariadb", "sqlite")])
def test_many_chunks_in_little_memory(copy, verify, source, target):
    make_items(source, 4000)
    copy.ok()
    options = ("--chunk-rows", 300, "--memory", "64KiB", "--jobs", 3)
    assert verify.ok(*options).tables["items"]["target_rows"] == 4000
    target.run("UPDATE items SET amount = -1 WHERE id % 2 = 0", "DELETE FROM items WHERE id > 3900")
    entry = verify.different(*options, "--max-listed", 3).tables["items"]
    assert counts(entry) == (100, 0, 1950)
    assert [kind for kind, *_ in listed(entry)] == ["changed"] * 3 + ["missing"] * 3


@ring
def test_where_applies_to_both_sides(copy, verify, source, target):
    make_items(source)
    copy.ok()
    spoil(target)
    entry = verify.ok("--where", "id BETWEEN 9 AND :top", "--param", "top=15").tables["items"]
    assert (entry["source_rows"], entry["target_rows"]) == (7, 7)
    assert listed(verify.different("--where", "id < 6").tables["items"]) == [SPOILT[0], SPOILT[3]]


@ring
def test_the_options_of_a_copy_mean_the_same(copy, verify, source, target):
    columns = '"OrderId" integer NOT NULL, "NetTotal" integer, secret integer'
    source.create("Orders", columns, [(1, 10, 0), (2, 20, 0), (3, 30, 0)])
    options = (
        *("-t", "Orders", "--into", "sales", "--names", "snake", "--key", "OrderId"),
        *("--columns", "OrderId,NetTotal", "--cast", "Orders.NetTotal=decimal(9,2)"),
        *("--where", source.pick(mysql="`OrderId` < 3", default='"OrderId" < 3')),
    )
    copy.ok(*options)
    verify.ok(*options)
    target.run("UPDATE sales SET net_total = 20.01 WHERE order_id = 2")
    assert listed(verify.different(*options).tables["sales"]) == [("changed", 2, ["net_total"])]


@ring
@pytest.mark.parametrize(("rule", "other"), [("skip", "overwrite"), ("overwrite", "skip")])
def test_the_duplicate_rule_says_which_row_of_a_query_counts(copy, verify, source, rule, other):
    source.create("items", COLUMNS, [(1, "first", 7), (2, "alone", 8), (3, "last", 7)])
    query = "SELECT amount, name FROM items ORDER BY id"
    options = ("--query", query, "--into", "latest", "--key", "amount", "--on-duplicate")
    copy.ok(*options, rule)
    verify.ok(*options, rule)
    assert listed(verify.different(*options, other).tables["latest"]) == [("changed", 7, ["name"])]


@ring
def test_absent_and_empty_tables(copy, verify, source, target):
    make_items(source)
    source.create("vacant", COLUMNS)
    source.create("absent_and_vacant", COLUMNS)
    copy.ok("-t", "vacant")
    tables = verify.different().tables
    assert (tables["items"]["exists"], counts(tables["items"])) == (False, (20, 0, 0))
    assert tables["vacant"]["exists"]
    verify.ok("-t", "vacant")
    verify.different("-t", "absent_and_vacant")
    assert target.tables() == ["vacant"]


@routes([("postgres", "mysql"), ("mariadb", "postgres")])
def test_the_right_to_select_is_enough(copy, rowhaul, source, target):
    make_items(source)
    copy.ok()
    spoil(target)
    readers = [database.url_as("SELECT ON items") for database in (source, target)]
    result = rowhaul.run("verify", *readers, "--json")
    assert result.code == 3, result.stderr
    assert listed(result.tables["items"]) == SPOILT


def test_a_column_that_the_target_lacks_is_named(verify, source, target):
    make_items(source)
    target.create("items", "id integer PRIMARY KEY, name varchar(20)")
    verify.attempt().failed("items", "amount")


def test_the_plain_report_names_rows_and_columns(copy, rowhaul, source, target):
    make_items(source)
    copy.ok()
    spoil(target)
    result = rowhaul.run("verify", source, target)
    assert result.code == 3
    for word in ("items", "missing", "extra", "changed", "99999", "amount"):
        assert word in result.stdout

"""Options that choose what is copied."""

from decimal import Decimal

import pytest

from harness.databases import Index
from harness.matrix import POSTGRES, SERVERS, ring, sources
from harness.values import assert_rows

TABLES = ["order_lines", "orderXlines", "orders", "people"]


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ((), TABLES),
        (("--table", "orders"), ["orders"]),
        (("-t", "orders", "-t", "people"), ["orders", "people"]),
        (("-t", "order_*"), ["order_lines"]),
        (("-t", "order?lines"), ["order_lines", "orderXlines"]),
        (("-t", "orders", "-t", "*rs"), ["orders"]),
        (("--exclude", "order*"), ["people"]),
        (("-t", "order*", "--exclude", "*_lines", "--exclude", "orders"), ["orderXlines"]),
    ],
    ids=lambda words: " ".join(words) or "all",
)
def test_tables_are_chosen_by_name_or_glob(copy, source, target, options, chosen):
    for table in TABLES:
        source.create(table, "n integer", [(1,)])
    result = copy.ok(*options)
    assert target.tables() == sorted(chosen)
    assert sorted(entry["table"] for entry in result.report["tables"]) == sorted(chosen)


@sources(POSTGRES)
def test_a_glob_over_one_schema(copy, source, target, items):
    source.run("CREATE SCHEMA sales", "CREATE TABLE sales.a AS SELECT 1 AS n")
    copy.ok("-t", "sales.*")
    assert target.tables() == ["a"]


@sources()
def test_a_view_can_be_chosen_by_name(copy, source, target, items):
    source.run("CREATE VIEW large AS SELECT id, total FROM items WHERE total > 25")
    copy.ok("-t", "large")
    assert target.rows("large") == [(3, 30), (4, 40)]


@sources()
@pytest.mark.parametrize("pattern", ["itmes", "nothing*"])
def test_a_pattern_that_matches_nothing_is_an_error(rowhaul, source, items, pattern):
    rowhaul.copy(source, "new.db", "-t", "items", "-t", pattern).failed(pattern)
    assert not (rowhaul.folder / "new.db").exists()


@ring
def test_columns_and_where(copy, target, items):
    result = copy.ok("-t", "items", "--columns", "id,total", "--where", "region LIKE 'E%'")
    assert target.rows("items") == [(1, 10), (3, 30)]
    assert target.primary_key("items") == ["id"]
    assert result.tables["items"]["read"] == 2


@ring
def test_keys_over_columns_left_out_are_not_made(copy, source, target):
    rows = [(1, 1, 5, 1), (1, 2, 5, 2)]
    source.create("items", "a int, b int, c int, d int, PRIMARY KEY (a, b), UNIQUE (c, d)", rows)
    copy.ok("-t", "items", "--columns", "a,c")
    assert target.rows("items") == [(1, 5), (1, 5)]
    assert target.primary_key("items") == []
    assert Index(("c",), True) not in target.indexes("items")


@sources()
def test_an_unknown_column_is_named(copy, items):
    copy.refused("-t", "items", "--columns", "id,colour", naming=("items", "colour"))


@sources()
def test_a_faulty_condition_gives_the_sources_complaint(copy, items):
    copy.refused("-t", "items", "--where", "colour = 1", naming=("colour",))


@sources()
def test_a_condition_may_end_in_a_comment(copy, target, items):
    copy.ok("-t", "items", "--where", "id > 2 -- the recent ones", "--chunk-rows", 1)
    assert target.rows("items") == items[2:]


@ring
def test_a_query_with_parameters(copy, target, items):
    query = (
        "SELECT id, total + 1 AS more FROM items"
        " WHERE region = :region AND total >= :least AND region = :region;"
    )
    parameters = ("--param", "region=EU", "--param", "least=20")
    result = copy.ok("--query", query, *parameters, "--into", "picked")
    assert target.rows("picked") == [(3, 31)]
    assert list(target.columns("picked")) == ["id", "more"]
    assert result.tables["picked"]["written"] == 1


@sources()
def test_a_parameter_is_bound_and_never_spliced(copy, source, target, items):
    odd = "'=\\ :r ?"
    source.insert("items", [(5, odd, 50)])
    query = "SELECT id FROM items WHERE region = :r"
    copy.ok("--query", query, "--param", f"r={odd}", "--into", "picked")
    assert target.rows("picked") == [(5,)]


@sources()
def test_colons_in_strings_names_comments_and_casts_are_no_parameters(copy, source, target, items):
    cast = source.pick(postgres="::integer", default="")
    name = source.pick(mysql="`a:b`", default='"a:b"')
    query = f"SELECT id{cast}, ':x ?' AS {name} /* :y */ FROM items WHERE id = :id -- :z"
    copy.ok("--query", query, "--param", "id=2", "--into", "picked")
    assert target.rows("picked", "id", "a:b") == [(2, ":x ?")]


@ring
def test_a_query_with_a_common_table_and_aggregates(copy, target, items):
    query = (
        "WITH known AS (SELECT * FROM items WHERE region IS NOT NULL)"
        " SELECT region, count(*) AS n, sum(total) AS total, NULL AS blank"
        " FROM known GROUP BY region ORDER BY 1"
    )
    copy.ok("--query", query, "--into", "sums")
    assert_rows(target, "sums", [("EU", 2, Decimal(40), None), ("US", 1, Decimal(20), None)])


@sources()
def test_an_outer_join_makes_required_columns_nullable(copy, target, items):
    query = "SELECT a.id, b.id AS later FROM items a LEFT JOIN items b ON b.id = a.id + 3"
    copy.ok("--query", query, "--into", "joined")
    assert target.rows("joined") == [(1, 4), (2, None), (3, None), (4, None)]


@ring
def test_a_query_without_rows_makes_its_table(copy, target, items):
    copy.ok("--query", "SELECT id, region FROM items WHERE id < 0", "--into", "picked")
    assert list(target.columns("picked")) == ["id", "region"]
    assert target.rows("picked") == []


@sources()
def test_a_query_with_two_columns_of_one_name_loses_neither(copy, source, target, items):
    query = "SELECT id AS twin, total AS twin FROM items WHERE id = 1"
    # These two give the second another name.
    renames = source.engine in ("sqlite", "duckdb")
    if copy.loads_if(renames, "--query", query, "--into", "picked", naming=("twin",)):
        assert target.rows("picked") == [(1, 10)]


@sources()
def test_a_query_cannot_change_the_source(copy, source, items):
    copy.refused("--query", "DELETE FROM items RETURNING id", "--into", "gone", naming=())
    assert source.rows("items") == items


@ring
@pytest.mark.parametrize("column", ["bucket", "label"])
@pytest.mark.parametrize(
    "subject",
    [("-t", "events"), ("--query", "SELECT * FROM events WHERE n >= :n", "--param", "n=0")],
    ids=["table", "query"],
)
def test_split_by_a_column_with_repeats_and_nulls(copy, source, target, subject, column):
    rows = [(n, n % 20 or None, f"l{n % 30}" if n % 7 else None) for n in range(400)]
    source.create("events", "n integer, bucket integer, label varchar(9)", rows)
    source.run(f"ANALYZE {source.pick(mysql='TABLE', default='')} events")
    options = ("--into", "events", "--split-by", column, "--chunk-rows", 50, "--jobs", 2)
    assert copy.ok(*subject, *options).tables["events"]["chunks"] > 1
    assert target.rows("events") == rows


@sources(SERVERS)
def test_split_by_an_unknown_column_is_an_error(copy, items):
    copy.refused("-t", "items", "--split-by", "colour", naming=("colour",))

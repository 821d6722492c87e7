"""Options that shape the target: names, types and keys."""

from decimal import Decimal

import pytest

from harness.databases import ForeignKey, Index
from harness.matrix import MYSQLS, POSTGRES, SERVERS, both_writes, needs, pairs, ring, targets
from harness.values import assert_rows


@ring
def test_into_renames_a_table(copy, target, items):
    copy.ok("-t", "items", "--into", "Other Name")
    assert target.tables() == ["Other Name"]
    assert target.rows("Other Name") == items


def test_into_takes_only_one_table(copy, source, target, items):
    source.create("items_too", "id integer")
    result = copy.attempt("-t", "items*", "--into", "merged")
    assert result.code in (1, 2)
    assert "--into" in result.error
    assert target.tables() == []


@pairs(["postgres", "mysql", "sqlite"], POSTGRES)
@pytest.mark.parametrize("schema_exists", [False, True])
def test_into_schema_in_postgres(copy, target, items, schema_exists):
    if schema_exists:
        target.run("CREATE SCHEMA landing")
    copy.ok("--into-schema", "landing")
    assert target.query("SELECT * FROM landing.items ORDER BY 1") == items
    assert target.tables() == []


@targets(MYSQLS)
def test_into_schema_names_another_mysql_database(copy, target, new_database, items):
    other = new_database(target.engine)
    copy.ok("--into-schema", other.name)
    assert other.rows("items") == items
    assert (other.leftovers(), target.tables()) == ([], [])


@ring
@pytest.mark.parametrize(
    ("style", "names"),
    [
        ("keep", ["OrderLine", "LineID", "HTTPStatus", "Unit Price"]),
        ("lower", ["orderline", "lineid", "httpstatus", "unit price"]),
        ("snake", ["order_line", "line_id", "http_status", "unit_price"]),
    ],
)
@needs(source="foreign_keys", target="foreign_keys")
def test_names(copy, source, target, style, names):
    source.create(
        "OrderLine",
        '"LineID" integer PRIMARY KEY, "HTTPStatus" integer UNIQUE, "Unit Price" integer,'
        ' FOREIGN KEY ("Unit Price") REFERENCES "OrderLine" ("LineID")',
        [(1, 2, 1)],
    )
    copy.ok("--names", style)
    table, key, status, price = names
    assert target.tables() == [table]
    assert list(target.columns(table)) == [key, status, price]
    assert target.primary_key(table) == [key]
    assert Index((status,), True) in target.indexes(table)
    assert target.foreign_keys(table) == {ForeignKey((price,), table, (key,))}


def test_columns_that_a_style_would_merge_are_refused(copy, source):
    source.create("items", "unitPrice integer, unit_price integer", [(1, 2)])
    copy.refused("--names", "snake", naming=("unitPrice", "unit_price"))


def test_tables_that_a_style_would_merge_are_refused(copy, source):
    source.create("OrderLine", "n integer", [(1,)])
    source.create("order_line", "n integer", [(2,)])
    copy.refused("--names", "snake", naming=("OrderLine", "order_line"))


@ring
@both_writes
def test_cast_of_a_column(copy, target, items):
    copy.ok("--cast", "items.total=decimal(7,2)", "--cast", "items.id=varchar(5)")
    assert target.columns("items")["total"].type.endswith("(7,2)")
    assert_rows(target, "items", [(str(n), region, Decimal(total)) for n, region, total in items])


@pairs(MYSQLS, POSTGRES)
def test_cast_of_a_source_type_yields_to_that_of_a_column(copy, source, target):
    source.create("flags", "a tinyint(1), b tinyint(1), c tinyint", [(1, 0, 1)])
    copy.ok("--cast", "flags.b=bigint", "--cast", "tinyint(1)=integer")
    types = [column.type for column in target.columns("flags").values()]
    assert types == ["integer", "bigint", "smallint"]
    assert target.rows("flags") == [(1, 0, 1)]


@targets(POSTGRES)
@both_writes
def test_cast_of_text_to_types_of_the_target(copy, source, target):
    row = ("123e4567-e89b-12d3-a456-426614174000", "[1]", "192.0.2.1")
    source.create("things", "a TEXT, b TEXT, c TEXT", [row])
    copy.ok("--cast", "things.a=uuid", "--cast", "things.b=jsonb", "--cast", "things.c=inet")
    assert [column.type for column in target.columns("things").values()] == [
        "uuid",
        "jsonb",
        "inet",
    ]
    assert target.rows("things") == [row]


@targets(SERVERS)
@both_writes
def test_a_cast_never_rounds(copy, source):
    source.create("prices", "id INTEGER PRIMARY KEY, price DECIMAL(6,3)", [(4711, "1.005")])
    copy.refused("--cast", "prices.price=decimal(6,2)", naming=("prices", "price", 4711))


def test_a_cast_of_an_unknown_column_is_an_error(copy, items):
    copy.refused("--cast", "items.colour=text", naming=("colour",))


@targets(SERVERS)
def test_a_cast_to_an_unknown_type_is_an_error(copy, items):
    copy.refused("--cast", "items.total=nonsense", naming=("nonsense",))


@ring
@pytest.mark.parametrize(
    "subject", [("-t", "items"), ("--query", "SELECT * FROM items")], ids=["table", "query"]
)
def test_key_becomes_the_primary_key(copy, target, items, subject):
    copy.ok(*subject, "--into", "items", "--key", "total,id")
    assert target.primary_key("items") == ["total", "id"]
    assert target.rows("items") == items


@ring
@both_writes
def test_null_in_a_key_column_is_refused(copy, items):
    copy.refused("-t", "items", "--key", "region,total", naming=("items", "region"))


@targets()
@both_writes
def test_null_in_a_lone_integer_key_is_not_given_an_id(copy, source):
    source.create("items", "code INTEGER", [(1,), (None,)])
    copy.refused("-t", "items", "--key", "code", naming=("items", "code"))


@ring
@both_writes
def test_a_repeated_key_is_refused_and_named(copy, source):
    source.create("items", "code integer", [(4711,), (1,), (4711,)])
    copy.refused("-t", "items", "--key", "code", naming=("items", 4711))


def test_an_unknown_key_column_is_an_error(copy, items):
    copy.refused("-t", "items", "--key", "colour", naming=("colour",))

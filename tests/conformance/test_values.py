"""Values that every engine can hold arrive exactly."""

import pytest

from conformance.portable import EVERYTHING, GROUPS
from conformance.samples import assert_arrived, assert_copied, load, types_of
from harness.matrix import ENGINES, SERVERS, both_writes, pairs, routes


@pairs()
@both_writes
@pytest.mark.parametrize("group", GROUPS)
def test_values_arrive_exactly(copy, write, group):
    result = assert_copied(copy, *GROUPS[group])
    assert result.tables["samples"]["write"] == (write or "bulk")


@pairs()
@both_writes
def test_values_fill_a_table_made_by_an_earlier_copy(copy, source, target):
    rows = load(source, EVERYTHING)
    copy.ok()
    target.run("DELETE FROM samples")
    copy.ok()
    assert_arrived(target, rows)


@pairs()
def test_values_of_a_query_arrive_exactly(copy, source, target):
    rows = load(source, EVERYTHING)
    copy.ok("--query", "SELECT * FROM samples", "--into", "samples")
    assert_arrived(target, rows)


@routes((engine, engine) for engine in ENGINES)
def test_types_stay_as_they_are_within_an_engine(copy, source, target):
    assert_copied(copy, *EVERYTHING)
    assert types_of(target) == types_of(source)


CLOSEST_TYPES = {
    "postgres": {
        "small": "smallint",
        "plain": "integer",
        "big": "bigint",
        "flag": "boolean",
        "single_float": "real",
        "double_float": "double precision",
        "price": "numeric(10,2)",
        "widest": "numeric(65,30)",
        "on_day": "date",
        "bounded": "character varying(20)",
        "bytes": "bytea",
    },
    "mysql": {
        "flag": "tinyint(1)",
        "single_float": "float",
        "double_float": "double",
        "price": "decimal(10,2)",
        "widest": "decimal(65,30)",
        "on_day": "date",
        "wall": "datetime(6)",
        "bounded": "varchar(20)",
    },
    "duckdb": {
        "plain": "integer",
        "flag": "boolean",
        "single_float": "float",
        "price": "decimal(10,2)",
        "widest": "varchar",
        "wall": "timestamp",
        "instant": "timestamp with time zone",
        "parsed": "json",
    },
    "iceberg": {
        "small": "int",
        "big": "long",
        "single_float": "float",
        "price": "decimal(10, 2)",
        "widest": "string",
        "clock": "string",
        "wall": "timestamp",
        "instant": "timestamptz",
        "bytes": "binary",
    },
    "clickhouse": {
        "small": "Int16",
        "big": "Int64",
        "single_float": "Float32",
        "price": "Decimal(10, 2)",
        "widest": "Decimal(65, 30)",
        "on_day": "Date32",
        "clock": "Time64(6)",
        "instant": "DateTime64(6, 'UTC')",
    },
    "sqlite": {
        "sixteen": "decimal_text(16,2)",
        "widest": "decimal_text(65,30)",
        "document": "json_text",
    },
}


@pairs(SERVERS)
def test_new_columns_get_the_closest_type(copy, source, target):
    load(source, EVERYTHING)
    copy.ok()
    wanted, found = CLOSEST_TYPES[target.family], types_of(target)
    assert {name: found[name] for name in wanted} == wanted


@pairs(SERVERS, ["sqlite"])
def test_sqlite_keeps_short_decimals_as_numbers_and_wide_ones_as_text(copy, source, target):
    load(source, GROUPS["numbers"])
    plan = copy.ok("--dry-run")
    assert "sixteen" in plan.remarks
    copy.ok()
    classes = target.query("SELECT typeof(fifteen), typeof(sixteen) FROM samples WHERE id = 1")
    assert classes == [("real", "text")]


@routes(
    [("postgres15", engine) for engine in (*ENGINES, "postgres15")]
    + [(engine, "postgres15") for engine in ENGINES]
)
@both_writes
def test_values_with_postgres_15(copy):
    assert_copied(copy, *EVERYTHING)

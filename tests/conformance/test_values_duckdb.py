"""DuckDB's own types."""

import json
import random
from decimal import Decimal

import pytest

from conformance.samples import PLANTED, assert_planted, plant, types_of
from harness.matrix import DUCKDB, pairs, routes
from harness.values import Json, assert_rows

within = pairs(DUCKDB, DUCKDB)
LARGEST = 2**127 - 1

#: Each type with values as SQL. A NULL is added.
OWN_VALUES = {
    "HUGEINT": [f"'{LARGEST}'", f"'{-LARGEST - 1}'"],
    "UHUGEINT": [f"'{2**128 - 1}'"],
    "UBIGINT": [f"{2**64 - 1}"],
    "UTINYINT": ["255"],
    "BIGNUM": [f"'-{'9' * 400}'"],
    "DECIMAL(4,1)": ["-999.9"],
    "DECIMAL(38,38)": [f"'0.{'9' * 38}'"],
    "DATE": ["'infinity'", "'-infinity'", "'0044-03-15 (BC)'", "'5881580-07-10'"],
    "TIMESTAMP": ["'infinity'", "'-infinity'", "'200000-01-01 (BC) 01:02:03.000004'"],
    "TIMESTAMPTZ": ["'infinity'", "'1500-03-01 00:00:00+00'", "'0001-01-01 (BC) 10:00:00+00'"],
    "TIMESTAMP_S": ["'2020-01-01 00:00:01'"],
    "TIMESTAMP_NS": ["'2020-01-01 00:00:01.123456789'", "'infinity'"],
    "TIME_NS": ["'23:59:59.999999999'"],
    "TIMETZ": ["'01:02:03.5-11:30'"],
    "INTERVAL": ["'-1 month 2 days -00:00:00.000001'", "'24 hours'", "'1 day'"],
    "BIT": ["'0010'"],
    "ENUM('b', 'it''s')": ["'it''s'"],
    "VARCHAR": ["'a' || chr(0) || 'b'"],
    "HUGEINT[]": [f"['{LARGEST}', NULL]", "[]"],
    "DECIMAL(38,10)[2]": [f"['{'9' * 28}.0000000001', '0']"],
    "DOUBLE[][]": ["[['nan', '-inf', '1e-320'], [], NULL]"],
    "FLOAT[]": ["[0.1, 16777216]"],
    "VARCHAR[]": ["['NULL', 'null', NULL, '', ' \"\\[a], b'' ', chr(0)]"],
    "BLOB[]": ["['\\x00\\xFF'::BLOB, ''::BLOB]"],
    "JSON[]": ["['null'::JSON, NULL, '{\"a\": 1.10}', '\"null\"']"],
    "DATE[]": ["['0001-02-29 (BC)', '12345-01-01', '-infinity']"],
    "TIMESTAMPTZ[]": ["['2020-01-01 00:00:00.5+02', '0002-01-01 (BC) 00:00:00+00']"],
    "TIMESTAMP_NS[]": ["['2020-01-01 00:00:01.123456789']"],
    'STRUCT("a ""b" UUID, "key" INTERVAL[], c STRUCT(d BOOLEAN))': [
        "ROW(uuid(), ['1 day'], ROW(true))",
        "ROW(NULL, NULL, ROW(NULL))",
    ],
    "MAP(DECIMAL(20,2), VARCHAR[])": ["MAP {123456789012345678.91: ['x'], 2: NULL}", "MAP {}"],
    "UNION(n INTEGER, t VARCHAR)": ["1", "'1'::VARCHAR", "union_value(t := NULL::VARCHAR)"],
}


def printed(database, column):
    """DuckDB's own two spellings together tell all of these values apart."""
    return database.query(f"SELECT {column}::VARCHAR, to_json({column}) FROM own ORDER BY id")


def create_own(database):
    columns = ", ".join(f"c{n} {declared}" for n, declared in enumerate(OWN_VALUES))
    database.create("own", f"id integer PRIMARY KEY, {columns}")
    for row in range(5):
        values = [f"({[*given, *['NULL'] * 5][row]})::{kind}" for kind, given in OWN_VALUES.items()]
        database.run(f"INSERT INTO own VALUES ({row}, {', '.join(values)})")


def assert_alike(source, target):
    assert types_of(target, "own") == types_of(source, "own")
    for number, declared in enumerate(OWN_VALUES):
        assert printed(target, f"c{number}") == printed(source, f"c{number}"), declared


@within
def test_all_types_arrive_compare_and_merge_exactly(copy, rowhaul, source, target):
    create_own(source)
    copy.ok()
    assert_alike(source, target)
    assert rowhaul.run("verify", source, target).code == 0
    assert copy.ok("--mode", "upsert").tables["own"]["unchanged"] == 5
    target.run("UPDATE own SET id = 9 - id", "UPDATE own SET id = (10 - id) % 5")
    assert copy.ok("--mode", "upsert").tables["own"]["unchanged"] == 0
    assert_alike(source, target)


@pairs(DUCKDB, ["postgres"])
def test_all_types_come_back_from_postgres(rowhaul, new_database, source, target):
    create_own(source)
    # PostgreSQL has no NUL in text, and its years are fewer.
    source.run("UPDATE own SET c7 = NULL WHERE id = 3", "UPDATE own SET c8 = NULL WHERE id = 2")
    # Nor does its JSON tell a JSON null within a list from NULL, or keep the order of keys.
    source.run("UPDATE own SET c17 = 'a', c24 = ['1.10'], c29 = MAP {1.5: ['x']}")
    rowhaul.copy(source, target).ok()
    assert rowhaul.run("verify", source, target).code == 0
    back = new_database("duckdb")
    create_own(back)
    back.run("DELETE FROM own")
    rowhaul.copy(target, back).ok()
    assert_alike(source, back)


@routes([("duckdb", "postgres"), ("duckdb", "sqlite")])
def test_wide_integers_and_nested_values_keep_their_digits(copy, source, target):
    source.create("t", "id integer PRIMARY KEY, n HUGEINT, s STRUCT(d DECIMAL(38,2), l UBIGINT[])")
    source.run(f"INSERT INTO t VALUES (1, '{LARGEST}', ROW('{'9' * 36}.01', [{2**64 - 1}]))")
    copy.ok()
    nested = Json(f'{{"d": {"9" * 36}.01, "l": [{2**64 - 1}]}}')
    assert_rows(target, "t", [(1, Decimal(LARGEST), nested)])


@pairs(["postgres"], DUCKDB)
def test_a_cast_makes_lists_of_arrays(copy, rowhaul, source, target):
    plant(source, "numeric(20,2)[]", "'{123456789012345678.91,NULL}'")
    copy.ok("--cast", "readings.tricky=DECIMAL(20,2)[]")
    assert_planted(target, [Decimal("123456789012345678.91"), None])
    assert rowhaul.run("verify", source, target).code == 0


@pairs(["sqlite"], DUCKDB)
@pytest.mark.parametrize(
    ("declared", "text"),
    [
        ("HUGEINT", str(LARGEST + 1)),
        ("UHUGEINT", "-1"),
        ("BIGNUM", "1.5"),
        ("TIMESTAMP_S", "2020-01-01 00:00:00.5"),
        ("TIMESTAMP_NS", "2020-01-01 00:00:00.1234567891"),
        ("TIME_NS", "10:00:00+02"),
        ("INTERVAL", "00:00:00.1234567"),
        ("INTERVAL", "soon"),
        ("JSON", '"\\ud800"'),
        ("INTEGER[]", "[1.5]"),
        ("INTERVAL[]", '["soon"]'),
        ("MAP(VARCHAR, HUGEINT)", f'{{"a": {LARGEST + 1}}}'),
        ("UNION(a INTERVAL)", '{"a": "soon"}'),
        ("INTEGER[]", "[[1]]"),
        ("INTEGER[2]", "[1]"),
        ("DECIMAL(4,1)[]", "[0.25]"),
        ("FLOAT[]", "[0.1234567891234]"),
        ("DOUBLE[]", "[-0.0]"),
        ("DATE[]", '["2020-01-01 10:00:00"]'),
        ("STRUCT(a INTEGER)", json.dumps({"a": 1, "b": 2})),
        ("STRUCT(a INTEGER)", '{"a": 1, "a": 2}'),
        ("MAP(INTEGER, INTEGER)", '{"1": 1, "1.0": 2}'),
    ],
)
def test_what_duckdb_would_round_or_drop_is_refused(copy, source, target, declared, text):
    plant(source, "TEXT", f"'{text}'")
    target.create("readings", f"id integer PRIMARY KEY, tricky {declared}")
    copy.refused(naming=PLANTED)


@pairs(DUCKDB, ["postgres"])
def test_nanoseconds_are_timestamps_unless_they_are_finer(copy, source, target):
    source.create("t", "whole TIMESTAMP_NS, fine TIMESTAMP_NS")
    source.run("INSERT INTO t VALUES ('2020-01-01 00:00:00.5', '2020-01-01 00:00:00.000000001')")
    copy.refused("--query", "SELECT fine FROM t", "--into", "t", naming=("fine", "microseconds"))
    copy.ok()
    assert types_of(target, "t") == {"whole": "timestamp without time zone", "fine": "text"}
    assert target.value("SELECT fine FROM t") == "2020-01-01 00:00:00.000000001"


@within
@pytest.mark.parametrize("value", ["1::VARIANT", "MAP {[1]: 2}", "ROW(1, 2)"])
def test_values_with_no_exact_form_are_refused(copy, value):
    copy.refused("--query", f"SELECT {value} AS odd", "--into", "t", naming=("odd",))


def any_nested(chance, depth):
    """A type, and what makes a value of it as SQL."""

    def or_null(make):
        return lambda: "NULL" if chance.random() < 0.2 else make()

    if depth == 0:
        leaves = {
            "HUGEINT": lambda: f"'{chance.randrange(-LARGEST, LARGEST)}'::HUGEINT",
            "DOUBLE": lambda: f"'{chance.random() * 10 ** chance.randrange(-300, 300)}'::DOUBLE",
            "VARCHAR": lambda: "'" + "".join(chance.choices('"\\[],:{}é ', k=4)) + "'",
        }
        declared = chance.choice(list(leaves))
        return declared, or_null(leaves[declared])
    inner, make = any_nested(chance, depth - 1)
    forms = {
        f"{inner}[]": lambda: f"[{', '.join(make() for _ in range(chance.randrange(3)))}]",
        f"{inner}[2]": lambda: f"[{make()}, {make()}]",
        f"STRUCT(a {inner}, b INTEGER)": lambda: f"{{a: {make()}, b: 1}}",
        f"MAP(VARCHAR, {inner})": lambda: f"MAP {{'k': {make()}}}",
    }
    declared = chance.choice(list(forms))
    return declared, or_null(lambda: f"({forms[declared]()})::{declared}")


@within
@pytest.mark.parametrize("seed", range(3))
def test_any_nested_values_arrive(copy, source, target, seed):
    chance = random.Random(seed)
    columns = [any_nested(chance, chance.randint(1, 3)) for _ in range(8)]
    declared = ", ".join(f"c{n} {kind}" for n, (kind, _) in enumerate(columns))
    source.create("own", f"id integer, {declared}")
    rows = (f"({n}, {', '.join(make() for _, make in columns)})" for n in range(40))
    source.run(f"INSERT INTO own VALUES {', '.join(rows)}")
    # More than one of DuckDB's chunks.
    source.run(
        "INSERT INTO own SELECT own.* REPLACE (id + 40 * n AS id) FROM own, range(1, 80) r(n)"
    )
    copy.ok()
    assert target.rows("own") == source.rows("own")

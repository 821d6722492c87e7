"""ClickHouse's own types, and the values that it would bend without a word."""

import json
from datetime import date

import pytest

from clickhouse.borrowing import from_clickhouse, into_clickhouse
from conformance.samples import types_of
from harness.http_front import Answer
from harness.matrix import routes

UUID = "00112233-4455-6677-8899-aabbccddeeff"
#: Each with a value in ClickHouse's SQL, and the text that PostgreSQL then has.
OWN = {
    "UInt64": ("18446744073709551615", "18446744073709551615"),
    "Int128": (f"'{-(2**127)}'", str(-(2**127))),
    "UInt256": (f"'{2**256 - 1}'", str(2**256 - 1)),
    "Decimal(76, 2)": (f"'-{'9' * 74}.01'", f"-{'9' * 74}.01"),
    "Float32": ("0.1", "0.1"),
    "Date": ("'2149-06-06'", "2149-06-06"),
    "DateTime('Asia/Tokyo')": ("4294967295", "2106-02-07 06:28:15+00"),
    "DateTime64(9, 'UTC')": (
        "'1969-12-31 23:59:59.00000001'",
        "1969-12-31 23:59:59.00000001+00:00",
    ),
    "Time64(3)": ("'-838:59:59.5'", "-838:59:59.5"),
    "FixedString(3)": ("'a'", r"\x610000"),
    "LowCardinality(Nullable(String))": ("'é'", "é"),
    "Enum16('it\\'s' = -300, '' = 7)": ("'it\\'s'", "it's"),
    "UUID": (f"'{UUID}'", UUID),
    "IPv6": ("'::ffff:1.2.3.4'", "::ffff:1.2.3.4"),
    "SimpleAggregateFunction(max, Int16)": ("-5", "-5"),
    "Array(Array(Nullable(Float64)))": ("[[nan, NULL], [], [1.5]]", '[["NaN",null],[],[1.5]]'),
    "Map(Int8, Array(LowCardinality(String)))": ("{1: ['a\"'], 2: []}", '{"1":["a\\""],"2":[]}'),
    "Tuple(a Date32, `b c` Decimal(50, 1))": (
        "('2020-02-29', 1.5)",
        '{"a":"2020-02-29","b c":1.5}',
    ),
    "Point": ("(1, 2.5)", "[1,2.5]"),
}
NAMES = [f"c{number}" for number in range(len(OWN))]


def create_own(database):
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(NAMES, OWN, strict=True))
    keys = "PARTITION BY id % 2 ORDER BY (id, c0)"
    database.run(f"CREATE TABLE t (id Int8, {columns}) ENGINE = MergeTree {keys}")
    values = ", ".join(value for value, _ in OWN.values())
    database.run(f"INSERT INTO t VALUES (1, {values})", "INSERT INTO t (id) VALUES (2)")


def printed(database, table="t"):
    return database.server.request(f"SELECT * FROM {database.name}.{table} ORDER BY id")


@routes([("clickhouse", "postgres")])
def test_each_type_is_read_exactly(copy, rowhaul, source, target):
    create_own(source)
    copy.ok()
    target.run("SET TimeZone = 'UTC'")
    [found] = target.query(f"SELECT {', '.join(n + '::text' for n in NAMES)} FROM t WHERE id = 1")
    for (kind, (_, meant)), text in zip(OWN.items(), found, strict=True):
        is_json = meant[0] in "[{"
        assert json.loads(text) == json.loads(meant) if is_json else text == meant, kind
    rowhaul.run("verify", source, target, "--json").ok_verified()


@routes([("clickhouse", "clickhouse")])
def test_types_keys_and_bytes_stay_within_clickhouse(copy, rowhaul, source, target):
    create_own(source)
    source.run("ALTER TABLE t ADD COLUMN s String DEFAULT unhex('FF00')")
    copy.ok()
    assert types_of(target, "t") == types_of(source, "t")
    assert printed(target) == printed(source)
    keys = "SELECT partition_key, sorting_key FROM system.tables WHERE database = currentDatabase()"
    assert target.query(keys) == source.query(keys)
    rowhaul.run("verify", source, target, "--json").ok_verified()


@routes([("postgres", "clickhouse")])
def test_enums_and_arrays_get_their_own_types(copy, rowhaul, source, target):
    source.run("CREATE TYPE mood AS ENUM ('so, so', 'it''s', '')")
    columns = (
        "id int PRIMARY KEY, m mood, n int[], t text[], d timestamptz[], gap int[], deep int[]"
    )
    rows = [
        (
            1,
            "it's",
            "{1,NULL}",
            '{"a\\"",NULL,""}',
            "{2020-01-01 00:00:00.5+00}",
            None,
            "{{1},{2}}",
        ),
        (2, None, "{}", "{NULL}", "{}", "{3}", "{}"),
    ]
    source.create("t", columns, rows)
    assert "t.gap may hold NULL" in copy.ok().remarks
    assert list(types_of(target, "t").values())[1:] == [
        "Enum8('so, so' = 1, 'it\\'s' = 2, '' = 3)",
        "Array(Nullable(Int32))",
        "Array(Nullable(String))",
        "Array(Nullable(DateTime64(6, 'UTC')))",
        "String",
        "String",
    ]
    assert target.rows("t", "id", "m", "n", "t", "gap", "deep") == [
        (1, "it's", [1, None], ['a"', None, ""], None, "[[1],[2]]"),
        (2, None, [], [None], "[3]", "[]"),
    ]
    rowhaul.run("verify", source, target, "--json").ok_verified()


@routes([("postgres", "clickhouse")])
def test_bytes_and_times_without_a_zone_come_back_as_such(copy, rowhaul, source, new_database):
    source.create("t", "id int PRIMARY KEY, b bytea, wall timestamp, at timestamptz")
    source.insert("t", [(1, b"\xff\x00", "2021-10-31 02:30", "2021-10-31 02:30+02")])
    copy.ok()
    back = new_database("postgres")
    rowhaul.copy(copy.target, back).ok()
    assert (types_of(back, "t"), back.rows("t")) == (types_of(source, "t"), source.rows("t"))


BENT = {
    "Date": "1969-12-31",
    "Date32": "infinity",
    "DateTime('UTC')": "2106-02-07 06:28:16+00",
    "DateTime64(3, 'UTC')": "2020-01-01 00:00:00.0001+00",
    "DateTime64(9, 'UTC')": "2262-04-12 00:00:00+00",
    "DateTime64(3, 'Europe/Berlin')": "2020-01-01 00:00:00",
    "UInt8": "256",
    "Int128": str(2**127),
    "UInt256": "-1",
    "Decimal(5, 2)": "0.001",
    "String NOT NULL": None,
    "Enum8('a' = 1)": "b",
    "FixedString(2)": "a",
    "IPv4": "1.2.3",
    "Array(UInt8)": "[1, 256]",
    "Array(Int8)": "[null]",
    "Array(String)": '[["a"]]',
    "Array(Int16)": None,
    "Map(String, Int8)": '{"a": 0.5}',
    "Tuple(a Int8, b Int8)": '{"a": 1}',
}


@into_clickhouse
def test_a_value_that_clickhouse_would_bend_is_refused(subtests, copy, source, target):
    for number, (kind, value) in enumerate(BENT.items()):
        with subtests.test(kind):
            table = f"t{number}"
            source.create(table, "id int PRIMARY KEY, v text", [(7, value)])
            target.run(f"CREATE TABLE {table} (id Int32, v {kind}) ENGINE = MergeTree ORDER BY id")
            copy.attempt("-t", table).failed("column v", "id=7")
            assert target.rows(table) == []


@into_clickhouse
@pytest.mark.parametrize("kind", ["JSON", "Dynamic"])
def test_a_column_that_would_change_values_is_refused(copy, source, target, kind):
    source.create("t", "id int, v text", [(1, '{"a": null}')])
    target.run(f"CREATE TABLE t (id Int32, v {kind}) ENGINE = MergeTree ORDER BY id")
    copy.refused(naming=("column v", kind, "make it a String"))


@routes([("postgres", "clickhouse")])
def test_a_server_that_clamps_years_gets_none_beyond_them(copy, source, target, front):
    clamped = Answer(200, body=b"1900-01-01\t2299-12-31 23:59:59\n")
    front.handle = lambda sent, forward: clamped if b"-719162" in sent.body else forward(sent)
    source.create("t", "id int PRIMARY KEY, d date", [(1, "1900-01-01"), (2, "2300-01-01")])
    copy.refused(naming=("column d", "id=2", "out of range"))
    source.run("DELETE FROM t WHERE id = 2")
    copy.ok()
    assert target.rows("t") == [(1, date(1900, 1, 1))]


@from_clickhouse
def test_times_within_values_of_any_type_keep_their_instants(copy, source, target):
    kind = "DateTime('America/New_York')"
    source.run(
        f"CREATE TABLE t (j JSON(t {kind}), v Variant({kind}, Int8), d Dynamic) ENGINE = Memory",
        f"INSERT INTO t SELECT '{{\"t\": 1699165800}}', 1699165800::{kind} AS t, t",
    )
    copy.ok()
    time = "2023-11-05T06:30:00Z"
    assert target.rows("t") == [(f'{{"t":"{time}"}}', time, time)]


@routes([("clickhouse", "clickhouse")])
def test_materialized_values_are_copied_and_not_computed(copy, source, target):
    columns = "raw String EPHEMERAL, u UUID MATERIALIZED generateUUIDv4(), h String DEFAULT raw"
    source.run(f"CREATE TABLE t (id Int8, {columns}) ENGINE = MergeTree ORDER BY id")
    source.run("INSERT INTO t (id, raw) VALUES (1, 'a')")
    copy.ok()
    assert target.rows("t") == source.rows("t", "id", "u", "h")


@from_clickhouse
def test_a_merging_table_is_read_as_it_will_end_up(copy, source, target):
    source.run("CREATE TABLE t (id Int32, s String) ENGINE = ReplacingMergeTree ORDER BY id")
    source.run("SYSTEM STOP MERGES t", *(f"INSERT INTO t VALUES (1, '{s}')" for s in "ab"))
    assert "FINAL" in copy.ok().remarks
    assert (target.rows("t"), target.primary_key("t")) == ([(1, "b")], ["id"])


@from_clickhouse
@pytest.mark.parametrize(
    "order", ["toInt64(number)", "toString(number)", "toDateTime(number * 60, 'Europe/Berlin')"]
)
def test_a_large_table_is_read_in_ranges_of_its_order(copy, source, target, order):
    rows = f"SELECT {order.replace('number', 'intDiv(number, 3)')} AS k, number FROM numbers(9000)"
    source.run(f"CREATE TABLE t ENGINE = MergeTree ORDER BY k AS {rows}")
    assert copy.ok("--chunk-rows", 1000).tables["t"]["chunks"] > 4
    assert target.rows("t", "number") == [(number,) for number in range(9000)]


@from_clickhouse
def test_a_query_has_parameters_and_only_reads(copy, rowhaul, source, target):
    source.create("t", "id int, price decimal(5, 1), s text", [(1, 1.5, "a'\\"), (2, 1.6, "a'\\")])
    query = "SELECT id FROM t WHERE price >= :price AND s = :s"
    copy.ok("--query", query, "--into", "t", "--param", "price=1.55", "--param", "s=a'\\")
    assert target.rows("t") == [(2,)]
    assert rowhaul.run("select", source, "DROP TABLE t").code != 0
    assert source.tables() == ["t"]

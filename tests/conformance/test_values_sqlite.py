"""SQLite as a source, where a declared type promises nothing."""

import math
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from conformance.samples import (
    PLANTED,
    Sample,
    Sql,
    assert_copied,
    assert_planted,
    literal,
    load,
    plant,
    types_of,
)
from harness.matrix import MYSQLS, POSTGRES, SERVERS, SQLITE, both_writes, pairs
from harness.values import AnyOf

to_servers = pairs(SQLITE, SERVERS)
NOON = datetime(2020, 1, 2, 12)


def number_or_text(text):
    return Sql(text, AnyOf(Decimal(text), float(text)))


MISFITS = [
    Sample("with_words", "INTEGER", [Sql("12", "12"), "n/a", ""]),
    Sample("with_fraction", "INTEGER", [number_or_text("1"), number_or_text("2.5")]),
    Sample("big_and_fraction", "INTEGER", [Decimal(2**53 + 1), number_or_text("0.5")]),
    Sample("past_declared", "SMALLINT", [2**40, -1]),
    Sample("too_long", "VARCHAR(3)", ["much longer than three"]),
    Sample("too_precise", "DECIMAL(4,2)", [number_or_text("1.239"), number_or_text("123456.5")]),
    Sample("no_flag", "BOOLEAN", [0, 1, 2]),
    Sample("worded_flag", "BOOLEAN", ["maybe", Sql("1", "1")]),
    Sample("bare_integers", "", [1, -(2**63)]),
    Sample("bare_floats", "", [0.1 + 0.2, 1e300]),
    Sample("bare_text", "", ["007", "é"]),
    Sample("bare_bytes", "", [b"\xff\0", b""]),
    Sample("bare_nothing", "", []),
    Sample("bare_mixed", "", [Sql("1", "1"), Sql("0.30000000000000004", repr(0.1 + 0.2)), "x"]),
    Sample("text_and_bytes", "TEXT", [literal("é", default="é".encode()), b"\xff\0"]),
    Sample("no_json", "JSON", ["{broken", "[1]"]),
    Sample("unknown_type", "WHATEVER", ["x"]),
]

DATES = [
    Sample("iso_day", "DATE", [date(2020, 1, 2)]),
    Sample(
        "with_t",
        "DATETIME",
        [literal("2020-01-02T12:00:00", default=AnyOf(NOON, NOON.isoformat()))],
    ),
    Sample("day_with_time", "DATE", [literal(str(NOON), default=AnyOf(NOON, str(NOON)))]),
    Sample("epoch", "DATETIME", [1577966400, 0]),
    Sample("julian", "DATETIME", [2458851.25]),
    Sample("text_and_epoch", "DATETIME", [str(NOON), Sql("1577966400", "1577966400")]),
    Sample("no_such_day", "DATE", ["2021-02-30", "2021-02-28"]),
    Sample("local_order", "DATE", ["03/04/2025"]),
    Sample("nanoseconds", "TIMESTAMP", ["2020-01-02 12:00:00.123456789"]),
    Sample("day_as_text", "TEXT", ["2020-01-02"]),
    Sample(
        "with_offset",
        "TIMESTAMP",
        [
            literal(
                "2020-01-02 14:00:00+02:00",
                default=AnyOf(NOON.replace(tzinfo=UTC), "2020-01-02 14:00:00+02:00"),
            )
        ],
    ),
]


@to_servers
@both_writes
def test_a_new_column_holds_values_that_ignore_their_declaration(copy):
    assert_copied(copy, *MISFITS)


@to_servers
@both_writes
def test_dates_as_text_or_numbers(copy):
    assert_copied(copy, *DATES)


@both_writes
def test_sqlite_to_sqlite_keeps_every_value_and_its_class(copy, source, target):
    extremes = Sample("extremes", "", [math.inf, "a\0b", 1, 1.0, "1", b"1"])
    load(source, [*MISFITS, *DATES, extremes])
    copy.ok()
    assert repr(target.rows("samples")) == repr(source.rows("samples"))
    assert types_of(target) == types_of(source)


@to_servers
def test_a_misfit_in_the_last_of_many_rows_decides_the_type(copy, source, target):
    rows = [(n, n) for n in range(12_000)] + [(12_000, "n/a")]
    source.create("readings", "id INTEGER PRIMARY KEY, level INTEGER", rows)
    copy.ok("--chunk-rows", 4000)
    assert target.rows("readings") == [(n, str(level)) for n, level in rows]


@to_servers
@both_writes
@pytest.mark.parametrize(
    "digits", ["61ff62", "eda080", "e282"], ids=["stray_byte", "surrogate", "cut_short"]
)
def test_invalid_utf8_is_refused(copy, source, digits):
    plant(source, "TEXT", f"CAST(x'{digits}' AS TEXT)", good="'fine'")
    copy.refused(naming=PLANTED)


@pairs(MYSQLS + SQLITE)
@both_writes
def test_a_nul_in_text_is_refused_only_by_postgres(copy, source, target):
    nul = source.pick(sqlite="CAST(x'610062' AS TEXT)", mysql="x'610062'")
    plant(source, "text", nul, good="'fine'")
    if target.engine in POSTGRES:
        copy.refused(naming=PLANTED)
    else:
        copy.ok()
        assert_planted(target, "a\0b", good="fine")


@to_servers
@both_writes
def test_infinity_is_refused_only_by_mysql(copy, source, target):
    plant(source, "REAL", "9e999", good="1.5")
    if target.engine in MYSQLS:
        copy.refused(naming=PLANTED)
    else:
        copy.ok()
        assert_planted(target, math.inf, good=1.5)


@pairs(SQLITE)
def test_a_utf16_database(copy, source):
    source.run("PRAGMA encoding = 'UTF-16le'")
    assert_copied(copy, Sample("words", "TEXT", ["é😀", ""]), Sample("bytes", "BLOB", [b"\xff"]))


@pairs(SQLITE)
def test_strict_tables_and_tables_without_rowid(copy, source, target):
    source.run(
        "CREATE TABLE strict_rows (id INTEGER PRIMARY KEY, anything ANY) STRICT",
        "INSERT INTO strict_rows VALUES (1, '007')",
        "CREATE TABLE clustered (code TEXT PRIMARY KEY, n INTEGER) WITHOUT ROWID",
        "INSERT INTO clustered VALUES ('a', 1), ('b', 2), ('c', 3)",
    )
    copy.ok("--chunk-rows", 2)
    assert target.rows("strict_rows") == [(1, "007")]
    assert target.rows("clustered") == source.rows("clustered")
    assert target.primary_key("clustered") == ["code"]

"""An existing column takes a value exactly or refuses it, whatever its server would allow."""

from datetime import date, datetime, time
from decimal import Decimal

import pytest

from conformance.samples import BAD_ID, PLANTED, Sample, assert_arrived, load, plant
from harness.matrix import (
    ENGINES,
    MYSQLS,
    POSTGRES,
    SERVERS,
    SQLITE,
    both_writes,
    main_pairs,
    pairs,
    routes,
)

#: The source's type and value, and the target's type. TIMESTAMP stands for the zoneless type.
MISFITS = {
    "too_long": ("varchar(10)", "'abcd'", "varchar(3)"),
    "too_long_by_spaces": ("varchar(10)", "'abc  '", "varchar(3)"),
    "integer_range": ("bigint", "32768", "smallint"),
    "decimal_scale": ("decimal(10,3)", "1.005", "decimal(10,2)"),
    "decimal_range": ("decimal(10,2)", "1000.00", "decimal(5,2)"),
    "fraction_in_integer": ("decimal(10,2)", "1.50", "integer"),
    "double_in_single": ("double precision", "0.1234567890123", "float4"),
    "integer_in_double": ("bigint", "9007199254740993", "double precision"),
    "seconds_scale": ("TIMESTAMP(6)", "'2020-01-01 00:00:00.5'", "TIMESTAMP(0)"),
    "clock_scale": ("time(6)", "'01:02:03.0004'", "time(3)"),
    "time_in_date": ("TIMESTAMP(6)", "'2020-01-01 12:00:00'", "date"),
    "word_in_integer": ("varchar(10)", "'12abc'", "integer"),
    "two_in_boolean": ("integer", "200", "boolean"),
}
#: Each server gets values from an engine like it and from an unlike one.
into_servers = routes(
    [
        ("postgres", "postgres"),
        ("mysql", "postgres"),
        ("sqlite", "postgres"),
        ("postgres", "mysql"),
        ("mariadb", "mysql"),
        ("mariadb", "mariadb"),
        ("sqlite", "mariadb"),
    ]
)


def spelt(database, declared):
    return declared.replace("TIMESTAMP", database.pick(postgres="timestamp", default="datetime"))


def prepare(copy, declared, value, existing, good="NULL"):
    plant(copy.source, spelt(copy.source, declared), value, good)
    copy.target.create("readings", f"id integer PRIMARY KEY, tricky {spelt(copy.target, existing)}")


@into_servers
@both_writes
@pytest.mark.parametrize("misfit", MISFITS)
def test_a_value_that_does_not_fit_is_refused(copy, misfit):
    prepare(copy, *MISFITS[misfit])
    copy.refused(naming=PLANTED)


@pairs(SERVERS, SQLITE)
@both_writes
@pytest.mark.parametrize(
    "misfit",
    [
        ("decimal(30,10)", "12345678901234567890.0123456789", "NUMERIC"),
        ("bigint", "9007199254740993", "REAL"),
        ("varchar(10)", "'00123'", "INTEGER"),
    ],
    ids=["decimal_in_numeric", "integer_in_real", "zeros_in_integer"],
)
def test_a_value_that_sqlite_affinity_would_alter_is_refused(copy, misfit):
    prepare(copy, *misfit)
    copy.refused(naming=PLANTED)


@pairs(POSTGRES, MYSQLS)
@both_writes
@pytest.mark.parametrize(
    "misfit",
    [
        ("text", "'😀'", "varchar(9) CHARACTER SET utf8mb3"),
        ("text", "'日本'", "varchar(9) CHARACTER SET latin1"),
        ("text", "repeat('é', 128)", "tinytext"),
        ("text", "'c'", "enum('a','b')"),
        ("text", "'a,c'", "set('a','b')"),
        ("text", "'ab '", "char(5)"),
        ("bytea", "'abc'", "varbinary(2)"),
        ("integer", "-1", "int unsigned"),
        ("timestamptz", "'1969-12-31 00:00:00+00'", "timestamp(6) NULL"),
    ],
    ids=lambda misfit: misfit[2].replace(" ", "_"),
)
def test_a_value_that_a_mysql_column_cannot_hold_is_refused(copy, misfit):
    prepare(copy, *misfit)
    copy.refused(naming=PLANTED)


@pairs(POSTGRES, ["mysql"])
@both_writes
def test_json_that_mysql_would_round_is_refused(copy):
    prepare(copy, "jsonb", "'[123456789012345678901234567890]'", "json")
    copy.refused(naming=PLANTED)


@pairs(ENGINES, POSTGRES)
@both_writes
@pytest.mark.parametrize("existing", ["uuid", "jsonb", "inet", "mood"])
def test_text_that_a_postgres_type_does_not_accept_is_refused(copy, target, existing):
    target.run("CREATE TYPE mood AS ENUM ('calm')")
    prepare(copy, "text", "'nonsense'", existing)
    copy.refused(naming=PLANTED)


@main_pairs
@both_writes
def test_null_is_refused_by_a_not_null_column_with_a_default(copy):
    prepare(copy, "integer", "NULL", "integer NOT NULL DEFAULT 3", good="1")
    copy.refused(naming=PLANTED)


@main_pairs
@both_writes
def test_values_that_fit_narrower_or_other_types_arrive(copy, source, target):
    columns = {
        Sample("short", "varchar(50)", ["é😀c"]): "varchar(3)",
        Sample("small", "bigint", [32767, -32768]): "smallint",
        Sample("wider", "smallint", [-7]): "bigint",
        Sample("cents", "decimal(12,4)", [Decimal("999.9900")]): "decimal(5,2)",
        Sample("whole", "decimal(12,2)", [Decimal("12.00")]): "integer",
        Sample("half", "double precision", [0.5]): "float4",
        Sample("on_day", "date", [date(2020, 1, 2)]): "date",
        Sample("wall", spelt(source, "TIMESTAMP(6)"), [datetime(2020, 1, 2, 3)]): "TIMESTAMP(0)",
        Sample("clock", "time(6)", [time(1, 2, 3, 4000)]): "time(3)",
    }
    rows = load(source, columns)
    declared = [f"{sample.name} {spelt(target, kind)}" for sample, kind in columns.items()]
    target.create("samples", ", ".join(["id integer PRIMARY KEY", *declared]))
    copy.ok()
    assert_arrived(target, rows)


@main_pairs
@both_writes
def test_a_row_without_a_key_is_named_by_its_position(copy, source, target):
    rows = [(None if n == 1234 else 1,) for n in range(1, 1500)]
    source.create("readings", "tricky integer", rows)
    target.create("readings", "tricky integer NOT NULL")
    error = copy.refused(naming=("readings", "tricky")).error
    assert "1234" in error.replace(",", "")


@pairs(SQLITE)
@both_writes
@pytest.mark.parametrize("rule", ["UNIQUE", "CHECK (tricky < 2)"], ids=["unique", "check"])
def test_a_row_that_breaks_a_constraint_is_refused(copy, source, target, rule):
    bad = 1 if rule == "UNIQUE" else 2
    source.create("readings", "id INTEGER PRIMARY KEY, tricky INTEGER", [(1, 1), (BAD_ID, bad)])
    target.create("readings", f"id integer PRIMARY KEY, tricky integer {rule}")
    copy.refused(naming=("readings", BAD_ID))

"""The types that text gets: inferred for a new table, or taken from an existing one."""

import datetime as dt
from decimal import Decimal

import pytest

from harness.matrix import POSTGRES, both_writes, targets

ID = "0a0b0c0d-0000-4000-8000-00000000000f"
#: A column's fields, its type in PostgreSQL, and its values as printed there if they differ.
INFERRED = {
    "integers": (["1", "-9223372036854775808"], "bigint"),
    "padded": (["00123", "45"], "text"),
    "long_ids": (["12345678901234567890", "1"], "numeric(38,0)"),
    "cents": (["1.50", "2"], "numeric(15,2)", ["1.50", "2.00"]),
    "versions": (["1.1", "1.10"], "text"),
    "diagnoses": (["250.00", "250.0"], "text"),
    "ragged": (["1.5", "3.10"], "numeric(15,2)", ["1.50", "3.10"]),
    "zeros": (["0", "0.00"], "numeric(15,2)", ["0.00", "0.00"]),
    "thousandths": (["1.234", "20.000"], "numeric(15,3)"),
    "wide": (["1" * 60 + ".5", "0.5"], "numeric(61,1)"),
    "doubles": (["0.30000000000000004", "1e-300"], "double precision"),
    "no_doubles": (
        ["0.12345678901234567891", "0.5"],
        "numeric(38,20)",
        ["0.12345678901234567891", "0.5" + "0" * 19],
    ),
    "specials": (["NaN", "1.5"], "double precision"),
    "phones": (["+4712345678", "1"], "text"),
    "genes": (["2310009E13", "1"], "text"),
    "hosts": (["192.168.100.200", "10.100.100.100"], "text"),
    "id_lists": (['"1,2"', '"10,20"'], "text", ["1,2", "10,20"]),
    "flags": (["TRUE", "false"], "boolean", ["true", "false"]),
    "letters": (["t", "f"], "text"),
    "days": (["2024-02-29", "0001-01-01"], "date"),
    "no_days": (["2025-02-30", "2025-01-01"], "text"),
    "short_years": (["25/03/25", "26/03/25"], "text"),
    "mixed_orders": (["25/03/2025", "03/25/2025"], "text"),
    "moments": (
        ["2025-03-04T10:00:00.000001", "3/25/2025 1:05 PM"],
        "timestamp without time zone",
        ["2025-03-04 10:00:00.000001", "2025-03-25 13:05:00"],
    ),
    "instants": (
        ["2025-03-04T10:00:00+05:30", "2025-03-04 10:00:00 UTC"],
        "timestamp with time zone",
        ["2025-03-04 04:30:00+00", "2025-03-04 10:00:00+00"],
    ),
    "half_zoned": (["2025-03-04T10:00:00Z", "2025-03-04T10:00:00"], "text"),
    "nanoseconds": (["2025-03-04 10:00:00.123456789", "2025-03-04 10:00:00"], "text"),
    "times": (["09:05:00", "23:59:59.5"], "time without time zone"),
    "scores": (["10:15", "11:30"], "text"),
    "ids": ([ID, ID], "uuid"),
    "bytes": (["\\x00ff", "\\x"], "bytea"),
    "empty_text": (['""', "1"], "text", ["", "1"]),
    "nothing": (["", ""], "text", [None, None]),
}


def table_of(columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join(",".join(row) for row in [list(columns), *rows]) + "\n"


EVERY_TYPE = table_of({name: case[0] for name, case in INFERRED.items()})


@targets(POSTGRES)
def test_the_type_holds_every_value(load, target):
    load("t.csv", EVERY_TYPE).ok()
    found = {
        name: (column.type, [v for (v,) in target.query(f"SELECT {name}::text FROM t")])
        for name, column in target.columns("t").items()
    }
    assert found == {
        name: (declared, printed[0] if printed else fields)
        for name, (fields, declared, *printed) in INFERRED.items()
    }


@targets()
@both_writes
def test_every_type_loads_and_verifies(load, rowhaul, target, write):
    columns = {name: case[0] for name, case in INFERRED.items() if name != "specials"}
    load("t.csv", table_of(columns), "--write", write, "--key", "padded").ok()
    assert target.rows("t", "padded", "no_days") == [("00123", "2025-02-30"), ("45", "2025-01-01")]
    assert [int(value) for (value,) in target.query("SELECT long_ids FROM t ORDER BY padded")] == [
        12345678901234567890,
        1,
    ]
    verified = rowhaul.run("verify", "t.csv", target, "--json")
    assert verified.code == 0, verified.stdout


def test_a_column_that_turns_to_text_late(load, target):
    result = load("t.csv", "n\n" + "1.50\n" * 499_999 + "n/a\n").ok()
    assert target.query("SELECT n, count(*) FROM t GROUP BY n") == [("1.50", 499_999), ("n/a", 1)]
    assert "'n/a' on line 500001 of t.csv" in result.remarks


def test_the_one_value_that_makes_a_column_text_is_named(load):
    remarks = load("t.csv", "n,name\nkg,Ann\n1,7\n2,Bo\n").ok().remarks
    assert "column n is read as text: it holds 'kg' on line 2" in remarks
    assert "column name" not in remarks


@targets(POSTGRES)
def test_an_existing_table_says_what_the_text_is(load, target):
    target.create(
        "t", "a text, b text, c numeric, d float8, e boolean, f date, g integer, h bytea, i int[]"
    )
    load(
        "t.csv",
        "a;b;c;d;e;f;g;h;i\n"
        '1.5;TRUE;1.234,5;-0;yes;infinity;"";plain;{1}\n'
        "1.25;false;2,25;0,1;f;31.01.2025; 7 ;\\x00;[2]\n",
    ).ok()
    assert target.query("SELECT a, b, c::text, d::text, e, f::text, g, h, i FROM t") == [
        ("1.5", "TRUE", "1234.5", "-0", True, "infinity", None, b"plain", [1]),
        ("1.25", "false", "2.25", "0.1", False, "2025-01-31", 7, b"\0", [2]),
    ]


@targets(POSTGRES)
def test_a_cast_says_what_the_text_is(load, target):
    load("t.csv", "a,b\n1.5,1\n1.25,0\n", "--cast", "t.a=text", "--cast", "integer=boolean").ok()
    assert target.rows("t") == [("1.25", False), ("1.5", True)]


@targets(POSTGRES)
def test_the_order_of_day_and_month_is_never_guessed(load, target):
    text = "day\n03/04/2025\n05/05/2025\n"
    assert "--date-order" in load("kept.csv", text).ok().remarks
    assert target.rows("kept") == [("03/04/2025",), ("05/05/2025",)]
    target.create("typed", "day date")
    load("typed.csv", text).failed("'03/04/2025' on line 2 of typed.csv", "--date-order")
    load("typed.csv", text, "--date-order", "dmy").ok()
    load("inferred.csv", text, "--date-order", "mdy").ok()
    assert target.rows("typed")[0] == (dt.date(2025, 4, 3),)
    assert target.rows("inferred")[0] == (dt.date(2025, 3, 4),)


@targets(POSTGRES)
@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        ("id;n\n1;1.234\n", "comma", 1234),
        ('id,n\n1,"1,234"\n', "point", 1234),
        ("id;n\n1;1,234\n", "comma", Decimal("1.234")),
    ],
)
def test_thousands_are_never_taken_for_a_fraction(load, target, text, mark, value):
    assert "--decimal-mark" in load("kept.csv", text).ok().remarks
    assert target.columns("kept")["n"].type == "text"
    target.create("typed", "id integer, n numeric")
    load("typed.csv", text).failed("line 2 of typed.csv", "--decimal-mark")
    load("typed.csv", text, "--decimal-mark", mark).ok()
    assert target.rows("typed") == [(1, value)]


@targets(POSTGRES)
@pytest.mark.parametrize(
    ("declared", "field", "reason"),
    [
        ("integer", "00123", "leading zeros"),
        ("integer", "1.5", "rounded"),
        ("smallint", "40000", "out of range"),
        ("numeric(5,1)", "1.25", "rounded"),
        ("date", "2025-02-30", "no such day"),
        ("timestamp", "2025-01-01 00:00:00.123456789", "microseconds"),
        ("varchar(2)", "abc", "too long"),
        ("text", "a\0b", "NUL"),
    ],
)
def test_a_value_that_would_be_bent_is_refused_by_line(load, target, declared, field, reason):
    target.create("t", f"id integer, v {declared}")
    load("t.csv", f"id,v\n1,\n\n2,{field}\n").failed("column v", "line 4 of t.csv", reason)
    assert target.rows("t") == []


def test_one_files_decimal_mark_says_nothing_of_anothers(rowhaul, target, tmp_path):
    (tmp_path / "k-1.csv").write_text("id;p\n1;1,5\n")
    (tmp_path / "k-2.csv").write_text("id,p\n2,1.500\n")
    assert "decimal marks" in rowhaul.copy("k-*.csv", target, "--into", "k").ok().remarks
    assert target.rows("k") == [(1, "1,5"), (2, "1.500")]
    target.create("typed", "id int, p decimal(9,3)")
    rowhaul.copy("k-*.csv", target, "--into", "typed").failed("decimal marks")


def test_quotes_that_a_number_would_not_need_make_it_text(rowhaul, target, tmp_path):
    (tmp_path / "sizes.csv").write_text('id;size\n1;"1,5"\n')
    rowhaul.copy("sizes.csv", target).ok()
    assert target.rows("sizes") == [(1, "1,5")]


@targets(POSTGRES)
def test_fractions_that_differ_in_trailing_zeros_stay_apart(rowhaul, target, tmp_path):
    (tmp_path / "v-1.csv").write_text("id;version;price\n1;1,1;1,5\n2;1,2;2,25\n")
    (tmp_path / "v-2.csv").write_text("price;id;version\n3,10;3;1,10\n")
    assert "'1,10' on line 2 of v-2.csv" in rowhaul.copy("v-*.csv", target).ok().remarks
    assert [row[1:] for row in target.rows("v")] == [
        ("1,1", Decimal("1.5")),
        ("1,2", Decimal("2.25")),
        ("1,10", Decimal("3.1")),
    ]
    cast = ("--into", "amounts", "--cast", "v.version=numeric(5,2)")
    rowhaul.copy("v-*.csv", target, *cast).ok()
    assert target.rows("amounts")[2][1] == Decimal("1.1")


@targets(POSTGRES)
def test_a_spreadsheets_decimal_commas_still_cast_doubt_on_points(load, target):
    target.create("t", "size numeric, stock numeric")
    load("t.csv", 'size,stock\n"1,5",1.250\n').failed("--decimal-mark")

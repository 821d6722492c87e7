"""Whatever `copy` made of a value, `verify` finds it equal, and notices when it changes."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest

from conformance import test_values_mysql as mysql
from conformance import test_values_postgres as postgres
from conformance import test_values_sqlite as sqlite
from conformance.portable import EVERYTHING
from conformance.samples import BAD_ID, Sample, literal, load, plant, single
from harness.matrix import ENGINES, MYSQLS, POSTGRES, SERVERS, SQLITE, pairs, routes
from harness.values import Json
from verify.support import counts, listed


def take_value(target, column, row, from_row):
    # MySQL reads the table that it updates only through a derived table with a LIMIT.
    other = f"SELECT {column} FROM samples WHERE id = {from_row} LIMIT 1"
    if target.family == "clickhouse":
        # In chdb a mutation cannot read a table.
        value = f"(SELECT {column} FROM samples WHERE id = {from_row}) AS {column}"
        target.run(f"CREATE TABLE moved ENGINE = Log AS SELECT * REPLACE ({value}) FROM samples")
        target.run(f"DELETE FROM samples WHERE id = {row}")
        target.run(f"INSERT INTO samples SELECT * FROM moved WHERE id = {row}", "DROP TABLE moved")
        return
    target.run(f"UPDATE samples SET {column} = (SELECT * FROM ({other}) other) WHERE id = {row}")


def stored(target):
    # Python has no form for some of PostgreSQL's values.
    return postgres.text_forms(target) if target.family == "postgres" else target.rows("samples")


def assert_verified(copy, verify, samples):
    """Equal after a copy; different in each column once the first row has the second's values."""
    rows = load(copy.source, samples)
    copy.ok()
    entry = verify.ok().tables["samples"]
    assert (entry["source_rows"], entry["target_rows"]) == (len(rows), len(rows))

    as_copied = stored(copy.target)
    names = list(copy.target.columns("samples"))[1:]
    for name in names:
        take_value(copy.target, name, 1, 2)
    filled = [name for name, value in zip(names, rows[0][1:], strict=True) if value is not None]
    assert listed(verify.different().tables["samples"]) == [("changed", 1, filled)]

    copy.target.run("DELETE FROM samples WHERE id > 2")
    verify.ok("--repair")
    assert stored(copy.target) == as_copied


@pairs()
def test_values_that_every_engine_holds(copy, verify):
    assert_verified(copy, verify, EVERYTHING)


@pairs(MYSQLS)
def test_types_of_mysql(copy, verify):
    assert_verified(copy, verify, mysql.INTEGERS + mysql.OTHERS)


@pairs(POSTGRES)
@pytest.mark.parametrize("group", ["scalars", "arrays", "others"])
def test_types_of_postgres(copy, verify, source, group):
    postgres.make_user_types(source)
    source.run("CREATE TYPE alike AS ENUM ('a', 'A', 'a ')")
    others = [
        Sample("span", "interval", map(literal, ["1 mon", "30 days", "-1 days +00:00:01"])),
        Sample("cash", "money", map(literal, ["-1234.56", "-1234.57"])),
        Sample("midnight", "time", map(literal, ["24:00:00", "00:00:00"])),
        Sample("label", "alike", ["a", "A", "a "]),
        Sample("repeated", "json", map(literal, ['{"a": 1, "a": 2}', '{"a": 3}', '"\\u0000"'])),
        Sample("deep", "json", [literal("[" * 150 + "]" * 150)]),
    ]
    groups = {"scalars": postgres.SCALARS, "arrays": postgres.ARRAYS, "others": others}
    assert_verified(copy, verify, groups[group])


@pairs(SQLITE)
@pytest.mark.parametrize("group", ["misfits", "dates"])
def test_values_of_sqlite_that_ignore_their_declaration(copy, verify, group):
    assert_verified(copy, verify, {"misfits": sqlite.MISFITS, "dates": sqlite.DATES}[group])


@routes((engine, ENGINES[place - 1]) for place, engine in enumerate(ENGINES))
def test_values_of_a_query(copy, verify, source):
    rows = load(source, EVERYTHING)
    options = ("--query", "SELECT * FROM samples", "--into", "samples")
    copy.ok(*options)
    assert verify.ok(*options).tables["samples"]["source_rows"] == len(rows)


@pairs(MYSQLS)
def test_zero_dates(copy, verify, source, target):
    mysql.make_zero_dates(source)
    copy.ok()
    verify.ok()
    target.run("UPDATE events SET on_day = '1970-01-01' WHERE id = 1")
    assert listed(verify.different().tables["events"]) == [("changed", 1, ["on_day"])]


@pairs(POSTGRES, POSTGRES)
def test_values_that_only_postgres_holds(copy, verify):
    texts = [*postgres.FAR_DATES, ("float8", "NaN"), ("float8", "-0"), ("numeric", "-Infinity")]
    samples = [Sample(f"c{n}", kind, [literal(text)]) for n, (kind, text) in enumerate(texts)]
    assert_verified(copy, verify, samples)


@pairs(MYSQLS + SQLITE, MYSQLS + SQLITE)
def test_text_is_compared_past_a_nul(copy, verify):
    assert_verified(copy, verify, [Sample("words", "text", ["a\0b", "a\0c"])])


@pairs(SQLITE)
def test_an_identity_of_zero_beside_a_binary_column(copy, verify, source, target):
    source.create("photos", "id integer PRIMARY KEY, image blob", [(n, b"x") for n in range(5)])
    copy.ok()
    verify.ok()
    assert target.rows("photos") == source.rows("photos")


def moments(*zone):
    return [datetime(2020, 1, 2, 3, 4, 5, micro, *zone) for micro in (6, 7)]


#: Each is a value and one that is as close to it as can be.
NEIGHBOURS = [
    Sample("big", "bigint", [2**53, 2**53 + 1]),
    Sample("flag", "boolean", [False, True]),
    Sample("single_float", "real", [1.0, single(1.0000001)], mysql="float"),
    Sample("double_float", "double precision", [0.3, 0.1 + 0.2]),
    Sample("price", "decimal(10,2)", [Decimal("19.98"), Decimal("19.99")]),
    Sample(
        "wide",
        "decimal(38,9)",
        [Decimal("9" * 29 + ".00000000" + digit) for digit in "12"],
        sqlite="DECIMAL_TEXT(38,9)",
    ),
    Sample("on_day", "date", [date(2020, 1, 2), date(2020, 1, 3)]),
    Sample("clock", "time(6)", [moment.time() for moment in moments()]),
    Sample("wall", "timestamp(6)", moments(), mysql="datetime(6)", sqlite="DATETIME"),
    Sample("instant", "timestamptz", moments(UTC), mysql="timestamp(6) NULL", sqlite=None),
    Sample("letter_case", "varchar(9)", ["a", "A"]),
    Sample("accent", "varchar(9)", ["é", "e\u0301"]),
    Sample("padding", "varchar(9)", ["a", "a "]),
    Sample("numeral", "text", ["1.0", "1.00"]),
    Sample("long_text", "text", ["x" * 5000 + "a", "x" * 5000 + "b"]),
    Sample("empty_text", "text", ["", None]),
    Sample("null_word", "text", [None, "NULL"]),
    Sample("zero", "integer", [None, 0]),
    Sample("start_of_day", "time(6)", [time.min, None]),
    Sample("bytes", "blob", [b"\xff", b"\xff\0"], postgres="bytea"),
    Sample("empty_bytes", "blob", [None, b""], postgres="bytea"),
    Sample("document", "json", [Json('{"a": 1}'), Json('{"a": "1"}')], sqlite="JSON_TEXT"),
    Sample("json_null", "json", [Json("null"), None], sqlite="JSON_TEXT"),
]


@pairs()
def test_the_smallest_change_in_each_kind_of_column(copy, verify, source, target):
    load(source, NEIGHBOURS)
    copy.ok()
    verify.ok()
    names = list(target.columns("samples"))[1:]
    for name in names:
        take_value(target, name, 1, 2)
    assert listed(verify.different().tables["samples"]) == [("changed", 1, names)]


@routes((engine, engine) for engine in SERVERS)
def test_a_servers_checksum_misses_no_kind_of_column(copy, verify, source, target):
    # A table for each, since one difference is enough to have all columns looked at.
    for sample in NEIGHBOURS:
        load(source, [sample])
        source.run(f"ALTER TABLE samples RENAME TO of_{sample.name}")
    copy.ok()
    for sample in NEIGHBOURS:
        target.run(f"ALTER TABLE of_{sample.name} RENAME TO samples")
        take_value(target, sample.name, 1, 2)
        target.run(f"ALTER TABLE samples RENAME TO of_{sample.name}")
    found = {table: listed(entry) for table, entry in verify.different().tables.items()}
    assert found == {f"of_{each.name}": [("changed", 1, [each.name])] for each in NEIGHBOURS}


@pairs(POSTGRES, SERVERS)
@pytest.mark.parametrize(
    ("declared", "exact", "narrower", "bent"),
    [
        ("decimal(10,3)", "1.234", "decimal(10,2)", "1.23"),
        ("time(6)", "'03:04:05.4'", "time(0)", "'03:04:05'"),
        ("timestamp", "'2020-01-02 03:00:00'", "date", "'2020-01-02'"),
        ("text", "'abcd'", "varchar(3)", "'abc'"),
        ("float8", "0.1", "float(24)", "0.1"),
    ],
    ids=["decimal", "time", "date", "text", "float"],
)
def test_a_value_that_its_column_bent_is_different(
    verify, source, target, declared, exact, narrower, bent
):
    plant(source, declared, exact)
    plant(target, narrower, bent)
    entry = verify.different().tables["readings"]
    assert counts(entry) == (0, 0, 1)
    assert listed(entry) == [("changed", BAD_ID, ["tricky"])]

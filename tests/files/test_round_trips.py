"""From a database to a file and back, and what other programs read in Parquet and Arrow."""

import csv
import datetime as dt
import subprocess
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.matrix import MYSQLS, POSTGRES, routes, sources

FORMATS = ["csv", "tsv.gz", "jsonl.zst", "json", "parquet", "arrow"]
ID = "0a0b0c0d-0000-4000-8000-00000000000f"
TEXTS = ["", " a ", "\\N", "NULL", "\\x41", 'a,b;c|d\t"e"\r\n\\.', "007", "1,5", "é😀", "sep=;"]
#: Each column's type, and SQL for its values.
COLUMNS = {
    "postgres": {
        "boolean": ["true", "false"],
        "bigint": ["-9223372036854775808"],
        "numeric(65,30)": ["-" + "9" * 35 + "." + "1" * 30, "1.5"],
        "numeric": ["1" * 100, "0.5"],
        "numeric(6,3)": ["1.234"],
        "real": ["0.1", "'NaN'"],
        "float8": ["0.30000000000000004", "'-0'", "'-Infinity'", "5e-324", "1e22"],
        "date": ["'0001-01-01'", "'0044-03-15 BC'", "'10000-01-01'"],
        "time": ["'23:59:59.999999'"],
        "timestamp": ["'1969-12-31 23:59:59.000001'"],
        "timestamptz": ["'2025-10-26 02:30:00+02'"],
        "interval": ["'1 mon 2 days 00:00:03'"],
        "bytea": ["''", "'\\x00ff5c78'"],
        "uuid": [f"'{ID}'"],
        "jsonb": ["""'{"n": 123456789012345678901234567890}'""", """'"text"'""", "'1'"],
        "json": ["'null'"],
        "bit(4)": ["'0101'", "'1000'"],
        "integer[]": ["'{}'", "'{1,NULL}'"],
        "text[]": ["""'{{"a,b",NULL},{"","NULL"}}'"""],
    },
    "mysql": {
        "tinyint(1)": ["5", "0"],
        "bigint unsigned": ["18446744073709551615"],
        "decimal(65,30)": ["-" + "9" * 35 + "." + "1" * 30],
        "float": ["0.1"],
        "double": ["0.30000000000000004", "1e300"],
        "time(6)": ["'-838:59:59'", "'00:00:00.000001'"],
        "datetime(6)": ["'9999-12-31 23:59:59.999999'"],
        "year": ["2155"],
        "bit(9)": ["b'000000101'"],
        "varbinary(9)": ["''", "x'00ff'"],
        "enum('a,b','1')": ["'a,b'", "'1'"],
        "set('1','5')": ["'1,5'", "''"],
        "json": ["""'{"a": [1, null]}'""", """'"text"'""", "'null'"],
    },
    "sqlite": {
        "INTEGER": ["-9223372036854775808", "1"],
        "REAL": ["0.30000000000000004", "1e300", "2.0"],
        "DECIMAL(10,2)": ["1.5"],
        "BOOLEAN": ["1", "0"],
        "DATE": ["'2025-01-31'"],
        "DATETIME": ["'2025-01-31 10:00:00.5'"],
        "BLOB": ["x''", "x'00ff'"],
        "JSON_TEXT": ["""'{"a":[1,null]}'""", """'"text"'""", "'null'"],
    },
}


def fill(source, target):
    """The same table in both, with rows in the source only, and one of them all NULL."""
    columns = COLUMNS[source.family]
    definition = ", ".join(
        ["n integer", "words text", *(f"c{i} {t}" for i, t in enumerate(columns))]
    )
    source.create("t", definition)
    target.create("t", definition)
    source.insert("t", [[n, text, *[None] * len(columns)] for n, text in enumerate(TEXTS)])
    for i, values in enumerate(columns.values()):
        source.run(*(f"UPDATE t SET c{i} = {sql} WHERE n = {n}" for n, sql in enumerate(values)))
    source.run("INSERT INTO t (n) VALUES (NULL)")


def contents(database):
    if database.engine == "postgres":
        return database.query("SELECT t::text FROM t ORDER BY n")
    return database.rows("t")


@routes((engine, engine) for engine in ("postgres", "mysql", "mariadb", "sqlite"))
def test_every_format_gives_a_table_back(rowhaul, source, target):
    fill(source, target)
    expected = contents(source)
    for ending in FORMATS:
        rowhaul.copy(source, f"t.{ending}").ok()
        target.run("DELETE FROM t")
        rowhaul.copy(f"t.{ending}", target).ok()
        found = contents(target)
        if target.engine == "postgres":
            # A decimal column in a file has one scale.
            found = [(row.replace("1" * 100 + ".0", "1" * 100),) for (row,) in found]
        assert found == expected, ending
        verified = rowhaul.run("verify", f"t.{ending}", target, "--json")
        assert verified.code == 0, (ending, verified.stdout)


@pytest.mark.parametrize("ending", FORMATS)
def test_a_folder_gives_its_tables_back_as_new_ones(rowhaul, source, target, ending):
    source.create("a/b", "id INTEGER, words TEXT", [(None, None), *enumerate(TEXTS)])
    source.create("100%", '"a;b" TEXT', [(None,), ("",), ("x;y",), ("z;w",)])
    rowhaul.copy(source, "out/", "--format", ending).ok()
    rowhaul.copy("out/", target).ok()
    for table in source.tables():
        assert target.rows(table) == source.rows(table)


def exported(rowhaul, source, ending):
    rowhaul.copy(source, f"t.{ending}", "--mode", "replace").ok()
    path = rowhaul.folder / f"t.{ending}"
    table = pq.read_table(path) if ending == "parquet" else pa.ipc.open_stream(path).read_all()
    table.validate(full=True)
    return table


@sources(POSTGRES)
@pytest.mark.parametrize("ending", ["parquet", "arrow"])
def test_arrow_reads_postgres_types(rowhaul, source, ending):
    wide = "-" + "1234567890" * 7 + ".123456"
    moment = dt.datetime(2025, 10, 26, 0, 30, tzinfo=dt.UTC)
    cases = [
        ("smallint", "-32768", pa.int16(), -32768),
        ("numeric(15,2)", "1.5", pa.decimal128(15, 2), Decimal("1.50")),
        ("numeric(3,-2)", "1200", pa.decimal128(5, 0), 1200),
        ("numeric", wide, pa.decimal256(76, 6), Decimal(wide)),
        ("numeric", "1" * 100, pa.string(), "1" * 100),
        ("numeric", "NaN", pa.string(), "NaN"),
        ("timestamptz", "2025-10-26 02:30+02", pa.timestamp("us", "UTC"), moment),
        ("timestamp", "2025-10-26 00:30", pa.timestamp("us"), moment.replace(tzinfo=None)),
        ("time", "10:00", pa.time64("us"), dt.time(10)),
        ("uuid", ID, pa.uuid(), uuid.UUID(ID)),
        ("jsonb", "null", pa.json_(), "null"),
        ("integer[]", "{1,NULL}", pa.list_(pa.int32()), [1, None]),
        ("text[]", '{"a,]",null}', pa.list_(pa.string()), ["a,]", None]),
        ("integer[]", "{{1},{2}}", pa.json_(), "[[1],[2]]"),
    ]
    definition = ", ".join(f"c{i} {case[0]}" for i, case in enumerate(cases))
    source.create("t", definition, [[None] * len(cases), [case[1] for case in cases]])
    found = [(c.type, c.to_pylist()) for c in exported(rowhaul, source, ending).columns]
    assert found == [(kind, [None, value]) for *_, kind, value in cases]


@sources(MYSQLS)
def test_parquet_keeps_unsigned_integers_and_long_times(rowhaul, source):
    row = (255, 2**32 - 1, 2**64 - 1, "-838:59:59", 1)
    source.create(
        "t", "a tinyint unsigned, b int unsigned, c bigint unsigned, d time, e bool", [row]
    )
    table = exported(rowhaul, source, "parquet")
    assert table.schema.types == [
        pa.uint8(),
        pa.uint32(),
        pa.uint64(),
        pa.duration("us"),
        pa.bool_(),
    ]
    span = -dt.timedelta(hours=838, minutes=59, seconds=59)
    assert list(table.to_pylist()[0].values()) == [*row[:3], span, True]


@sources(POSTGRES)
@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("date", "infinity"),
        ("timestamptz", "-infinity"),
        ("numeric(5,2)", "NaN"),
        ("date[]", "{infinity}"),
    ],
)
def test_what_parquet_lacks_is_refused(rowhaul, source, tmp_path, declared, value):
    source.create("t", f"v {declared}", [(value,)])
    rowhaul.copy(source, "t.parquet").failed("column v", "--cast")
    assert list(tmp_path.glob("*parquet*")) == []
    rowhaul.copy(source, "t.parquet", "--cast", "t.v=text").ok()
    assert value.strip("{}") in pq.read_table(tmp_path / "t.parquet")["v"][0].as_py()


@sources(MYSQLS)
def test_a_zero_date_is_null_even_where_null_was_not_allowed(rowhaul, source):
    source.run("SET sql_mode = 'ANSI_QUOTES'")
    source.create("t", "id int NOT NULL, day date NOT NULL", [(1, "0000-00-00")])
    table = exported(rowhaul, source, "parquet")
    assert table.to_pylist() == [{"id": 1, "day": None}]


def test_an_empty_table_keeps_its_columns(rowhaul, source):
    source.create("t", "id INTEGER, name TEXT")
    for ending in ("parquet", "arrow"):
        table = exported(rowhaul, source, ending)
        assert (table.num_rows, table.schema.types) == (0, [pa.int64(), pa.string()])


@sources(POSTGRES)
def test_a_failed_arrow_stream_does_not_look_whole(rowhaul, source, target, tmp_path):
    source.run("CREATE TABLE t AS SELECT current_date + n AS day FROM generate_series(1, 50000) n")
    source.run("INSERT INTO t VALUES ('infinity')")
    with (tmp_path / "t.arrow").open("wb") as out:
        options = ("--format", "arrow", "--memory", "64KiB")
        process = rowhaul.start(
            "copy", source, "-", *options, stdout=out, stderr=subprocess.DEVNULL
        )
        assert process.wait(60) == 1
    rowhaul.copy("t.arrow", target).failed("cut short")


@routes([("postgres", "postgres")])
@pytest.mark.parametrize("name", ["t.jsonl", "t.json"])
def test_json_null_comes_back_in_a_new_table(rowhaul, source, target, name):
    rows = [("null", "null", 1), ("null", None, 2), ("null", "7", 3)]
    source.create("t", "always jsonb, mixed jsonb, n integer", rows)
    rowhaul.copy(source, name).ok()
    rowhaul.copy(name, target).ok()
    assert list(target.columns("t")) == ["always", "mixed", "n"]
    assert target.query("SELECT always::text, mixed::text, n FROM t ORDER BY n") == rows


@routes([("postgres", "postgres")])
@pytest.mark.parametrize("delimiter", [",", ";"])
@pytest.mark.parametrize("text", ["1,5", "1,234", "1.234,5", "plain"])
def test_text_with_a_comma_casts_no_doubt_on_an_exports_numbers(
    rowhaul, source, target, tmp_path, text, delimiter
):
    definition, rows = "size text, price numeric(6,3)", [(text, Decimal("1.250"))]
    source.create("t", definition, rows)
    target.create("old", definition)
    rowhaul.copy(source, "t.csv", "--delimiter", delimiter).ok()
    with (tmp_path / "t.csv").open() as file:
        assert list(csv.reader(file, delimiter=delimiter)) == [["size", "price"], [text, "1.250"]]
    for table in ("old", "new"):
        rowhaul.copy("t.csv", target, "--into", table).ok()
        assert target.rows(table) == rows

"""What each value becomes in CSV and JSON."""

import json
import random
from decimal import Decimal

import pytest

from exports.support import csv_rows, json_lines, text_of
from harness.matrix import MYSQLS, POSTGRES, sources

TEXTS = [
    None,
    "",
    "NULL",
    "\\N",
    "\\.",
    "a,b",
    'q"q',
    "a\nb",
    "a\r\nb",
    "\t",
    " x ",
    "é😀",
    "\\x41",
]


def random_texts():
    chance = random.Random(7)
    alphabet = ',;|\t"\r\n \\N.x\x01é\u2028\ufeff'
    return ["".join(chance.choices(alphabet, k=chance.randrange(6))) for _ in range(300)]


@sources()
def test_postgres_reads_the_csv_as_the_same_text(source, export, new_database, tmp_path):
    rows = list(enumerate(TEXTS + random_texts()))
    source.create("t", "id integer PRIMARY KEY, v text", rows)
    export("t.csv").ok()
    judge = new_database("postgres")
    judge.create("t", "id integer, v text")
    with judge.connection.cursor().copy("COPY t FROM STDIN (FORMAT csv, HEADER match)") as copy:
        copy.write((tmp_path / "t.csv").read_bytes())
    assert judge.rows("t") == rows


def test_json_keeps_all_text(source, export, tmp_path):
    texts = [*TEXTS, "a\0b", *random_texts()]
    source.create("t", '"a""\n" text', [(text,) for text in texts])
    export("t.jsonl").ok()
    assert json_lines(text_of(tmp_path / "t.jsonl")) == [{'a"\n': text} for text in texts]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [("a", 'a\n\\N\n""\n"\\N"\n\\N\n'), ("a,b", 'a,b\n\\N,\n"",\n"\\N",\n,""\n')],
)
def test_a_row_of_only_nulls_has_a_form_of_its_own(source, export, tmp_path, columns, expected):
    source.create("t", "a text, b text", [(None, None), ("", None), ("\\N", None), (None, "")])
    export("t.csv", "--columns", columns).ok()
    assert text_of(tmp_path / "t.csv") == expected


@sources(POSTGRES)
def test_postgres_types(source, export, tmp_path):
    wide = "1" * 60 + "." + "2" * 40
    cases = [
        (f"{wide}::numeric", wide, Decimal(wide)),
        ("12.50::numeric(9,2)", "12.50", Decimal("12.50")),
        ("'NaN'::numeric", "NaN", "NaN"),
        ("'-9223372036854775808'::int8", "-9223372036854775808", -(2**63)),
        ("0.1::float4", "0.1", Decimal("0.1")),
        ("0.30000000000000004::float8", "0.30000000000000004", Decimal("0.30000000000000004")),
        ("'-Infinity'::float8", "-Infinity", "-Infinity"),
        ("true", "true", True),
        ("'\\x00ff'::bytea", "\\x00ff", "\\x00ff"),
        ("''::bytea", "\\x", "\\x"),
        ("'infinity'::date", "infinity", "infinity"),
        ("'0044-03-15 BC'::date", "-0043-03-15", "-0043-03-15"),
        ("'24:00'::time", "24:00:00", "24:00:00"),
        (
            "'2020-01-02 03:04:05.000006+02'::timestamptz",
            "2020-01-02 01:04:05.000006+00:00",
            "2020-01-02T01:04:05.000006+00:00",
        ),
        (f"'{{\"a\":\n{wide}}}'::json", f'{{"a":\n{wide}}}', {"a": Decimal(wide)}),
        ("ARRAY[1, NULL]", "[1,null]", [1, None]),
        ("'1 day'::interval", "1 day", "1 day"),
    ]
    query = "SELECT " + ", ".join(f"{sql} AS c{i}" for i, (sql, _, _) in enumerate(cases))
    export("t.csv", "--query", query).ok()
    export("t.jsonl", "--query", query).ok()
    assert csv_rows(text_of(tmp_path / "t.csv"))[1] == [text for _, text, _ in cases]
    [row] = json_lines(text_of(tmp_path / "t.jsonl"))
    assert list(row.values()) == [value for _, _, value in cases]


@sources(POSTGRES)
def test_json_null_is_told_from_sql_null(source, export, tmp_path):
    source.create("t", "v jsonb", [("null",), (None,), ('"null"',)])
    export("t.json").ok()
    own_null = {"_rowhaul_json_null:v": True}
    assert json.loads(text_of(tmp_path / "t.json")) == [own_null, {"v": None}, {"v": "null"}]
    export("u.json", "--map", "_rowhaul_json_null:v=v").failed("rename")


@sources(MYSQLS)
def test_mysql_types(source, export, tmp_path):
    source.run("SET sql_mode = 'ANSI_QUOTES'")
    row = (2**64 - 1, 5, "0000-00-00", "-838:59:59", Decimal("9" * 35 + "." + "1" * 30))
    source.create("t", "a bigint unsigned, b tinyint(1), c date, d time, e decimal(65,30)", [row])
    export("t.jsonl").ok()
    assert json_lines(text_of(tmp_path / "t.jsonl")) == [dict(zip("abcde", row, strict=True))]


def test_sqlite_values_have_their_declared_type_where_they_fit(source, export, tmp_path):
    rows = [(1, 1.5, '{"a": 1}', 7, "1.50"), (5, 1.234, "{oops", "n/a", "007")]
    source.create("t", "a boolean, b decimal(9,2), c json, d integer, e decimal_text", rows)
    export("t.jsonl").ok()
    assert text_of(tmp_path / "t.jsonl").splitlines() == [
        '{"a":true,"b":1.50,"c":{"a": 1},"d":7,"e":1.50}',
        '{"a":5,"b":1.234,"c":"{oops","d":"n/a","e":"007"}',
    ]


def test_text_that_is_not_utf8_is_refused(source, items, export, tmp_path):
    source.run("UPDATE items SET name = CAST(x'ff' AS text) WHERE id = 4")
    export("t.csv").failed("items", "name", "id=4", "UTF-8")
    assert not (tmp_path / "t.csv").exists()
    result = export("t.csv", "--max-rejects", 1, "--rejects", "bad.jsonl")
    assert (result.code, result.tables["items"]["written"]) == (3, 9)
    assert json_lines(text_of(tmp_path / "bad.jsonl"))[0]["row"]["id"] == 4
    assert len(csv_rows(text_of(tmp_path / "t.csv"))) == 10


def test_a_cast_converts_or_refuses(source, export, tmp_path):
    source.create("t", "a integer, b text", [(1, "x")])
    export("t.jsonl", "--cast", "t.a=text").ok()
    assert text_of(tmp_path / "t.jsonl") == '{"a":"1","b":"x"}\n'
    export("u.jsonl", "--cast", "t.b=integer").failed("column b", "not a number")
    export("u.jsonl", "--cast", "t.b=numbr").failed("numbr")


def test_spreadsheet_text_stays_text(source, export, tmp_path):
    guarded = ["=1+1", "+1", "-a", "@a", " =a", "\t=a", "\ra", "\uff1da", "'a"]
    guarded += ["00123", "1/2", "1e5", "SEPT2", "true", "12%"]
    plain = ["a=b", 'say "hi", ok', "room 12", ""]
    source.create("t", '"=name" text, n integer', [(text, -5) for text in guarded + plain])
    source.insert("t", [(None, 1234567890123456789)])
    export("t.csv", "--format", "spreadsheet-csv").ok()
    text = text_of(tmp_path / "t.csv")
    assert text.startswith("\ufeff")
    assert csv_rows(text[1:]) == [
        ["'=name", "n"],
        *(["'" + text, "-5"] for text in guarded),
        *([text, "-5"] for text in plain),
        ["", "'1234567890123456789"],
    ]
    export("exact.csv").ok()
    assert text_of(tmp_path / "exact.csv").startswith("=name,n\n=1+1,-5\n")


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.jsonl.zst", "t.json", "t.parquet"])
@pytest.mark.parametrize("columns", ["a", "a,b"])
def test_an_export_loads_again_as_it_was(rowhaul, source, target, export, name, columns):
    rows = [(text, None) for text in TEXTS + random_texts()] + [(None, ""), (None, "x")]
    source.create("t", "a text, b text", rows)
    export(name, "--columns", columns).ok()
    rowhaul.copy(name, target).ok()
    read = f"SELECT {columns} FROM t ORDER BY rowid"
    assert target.query(read) == source.query(read)


def test_from_one_file_to_another(rowhaul, tmp_path):
    (tmp_path / "in.csv").write_bytes("id|name\n1|café\n2\n".encode("latin-1"))
    options = ["--encoding", "latin1", "--delimiter", "|", "--max-rejects", 1]
    result = rowhaul.copy("in.csv", "out/", "--format", "csv", *options)
    assert (result.code, result.tables["in"]["written"]) == (3, 1)
    assert text_of(tmp_path / "out/in.csv") == "id,name\n1,café\n"
    rowhaul.copy("out/in.csv", "out/in.csv", "--mode", "append").failed("same")

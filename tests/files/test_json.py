"""JSON Lines, and arrays of objects."""

import json
import subprocess
from decimal import Decimal

import pytest

from harness.matrix import POSTGRES, targets

RECORDS = [{"id": 1, "name": 'Zoë "Z"\n😀', "tags": ["a"]}, {"tags": {"k": None}, "id": 2}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", LINES),
        ("t.NDJSON", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("t.jsonl", LINES.replace("\n", "\r").rstrip()),
        ("t.jsonl", json.dumps(RECORDS, indent=1)),
        ("t.json", json.dumps(RECORDS, ensure_ascii=False)),
        ("t.json", json.dumps(RECORDS, indent=2)),
        ("t.json", LINES),
        ("t.json", "\n".join(json.dumps(record, indent=2) for record in RECORDS)),
    ],
    ids=range(8),
)
def test_every_layout_gives_the_same_rows(load, target, name, content):
    load(name, content).ok()
    found = [(id_, text, json.loads(tags)) for id_, text, tags in target.rows("t")]
    assert found == [(r["id"], r.get("name"), r["tags"]) for r in RECORDS]


@targets(POSTGRES)
def test_types_keep_what_json_tells_apart(load, target):
    big = "1234567890" * 3
    load(
        "t.jsonl",
        f'{{"big":{big},"deep":{{"n":{big}.5}},"code":"12","either":1,'
        '"turns":1.50,"day":"2025-01-31","f":NaN}\n'
        '{"big":1,"deep":"x","code":"","either":"1","turns":"n/a","day":null,"f":0.1}\n',
    ).ok()
    types = [column.type for column in target.columns("t").values()]
    assert types == ["numeric(38,0)", "jsonb", "text", "jsonb", "text", "date", "double precision"]
    assert target.rows("t", "big", "deep", "code", "either", "turns") == [
        (1, '"x"', "", '"1"', "n/a"),
        (Decimal(big), f'{{"n": {big}.5}}', "12", "1", "1.50"),
    ]


@targets()
def test_long_numbers_within_nested_values_keep_their_digits(load, rowhaul, target):
    big = "1234567890" * 3
    load("t.jsonl", f'{{"id":1,"doc":{{"n":[{big}]}}}}\n').ok()
    assert json.loads(target.rows("t")[0][1]) == {"n": [int(big)]}
    assert rowhaul.run("verify", "t.jsonl", target).code == 0


@targets(POSTGRES)
def test_an_existing_table_says_what_a_value_is(load, target):
    target.create("t", "a numeric(6,2), b text, c jsonb, d integer[], e bytea")
    load("t.json", '[{"a":"1.50","b":1.50,"c":"text","d":[1,null],"e":"\\\\x00"}]').ok()
    assert target.rows("t") == [(Decimal("1.50"), "1.50", '"text"', [1, None], b"\0")]


@pytest.mark.parametrize("name", ["t.jsonl", "t.json"])
def test_a_key_that_appears_late(load, target, name):
    records = [{"id": n, "note": '"}\\' * (n % 5)} for n in range(40_000)]
    records[-1]["late"] = True
    lines = "\n".join(map(json.dumps, records))
    load(name, lines if name == "t.jsonl" else json.dumps(records, indent=1)).ok()
    assert target.rows("t") == [(r["id"], r["note"], r.get("late")) for r in records]


def test_a_nested_value_loses_only_the_indentation_of_its_file(load, target):
    load("t.json", json.dumps([{"doc": {"a b": ['" \\', 1]}}], indent=2)).ok()
    assert target.rows("t") == [(r'{"a b":["\" \\",1]}',)]


def test_a_file_with_no_rows_has_the_columns_of_its_target(load, target):
    load("t.json", "[]").failed("no rows", "columns")
    target.create("t", "id INTEGER", [(1,)])
    load("t.json", "[]", "--mode", "replace").ok()
    assert target.rows("t") == []


@pytest.mark.parametrize(
    ("name", "last", "reason"),
    [
        ("t.jsonl", '{"a":', "not valid JSON"),
        ("t.jsonl", '{"a":01}', "not valid JSON"),
        ("t.jsonl", '{"a":[1,]}', "not valid JSON"),
        ("t.jsonl", '{"a":"\\q"}', "not valid JSON"),
        ("t.jsonl", '{"a":1}{"a":2}', "goes on"),
        ("t.jsonl", "[1]", "not a JSON object"),
        ("t.jsonl", '{"a":null,"a":2}', "one key twice"),
        ("t.jsonl", '{"a":"\\ud800"}', "surrogate"),
        ("t.jsonl", '{"a":' + "[" * 100_000 + "]" * 100_000 + "}", "500 levels"),
        ("t.jsonl", json.dumps({f"k{n}": n for n in range(10_001)}), "10,000"),
        ("t.json", '{"a":2}', "never closed"),
        ("t.json", '{"a":2', "never closed"),
        ("t.json", '{"a":"x}\n]', "never closed"),
        ("t.json", '{"a":2} {"a":3}]', "comma"),
        ("t.json", '{"a":2}] 3', "goes on"),
        ("t.json", "7]", "not a JSON object"),
    ],
    ids=range(16),
)
def test_malformed_json_is_refused_by_line(load, target, name, last, reason):
    start = '{"a":1}\n\n' if name == "t.jsonl" else '[\n{"a":1},\n'
    load(name, start + last).failed(f"line 3 of {name}", reason)
    assert target.tables() == []


@pytest.mark.parametrize("content", ["", " \n", "\ufeff"])
@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "parquet", "arrow"])
def test_an_input_that_holds_nothing_replaces_no_rows(load, target, ending, content):
    target.create("t", "id INTEGER", [(1,)])
    load(f"t.{ending}", content, "--mode", "replace").failed()
    assert target.rows("t") == [(1,)]


def test_an_empty_pipe_appends_nothing_and_replaces_nothing(rowhaul, target):
    target.create("t", "id INTEGER", [(1,)])
    for mode, code in [("replace", 1), ("append", 0)]:
        options = ("--format", "jsonl", "--into", "t", "--mode", mode)
        process = rowhaul.start("copy", "-", target, *options, stdin=subprocess.PIPE)
        assert ("holds nothing" in process.communicate("")[1]) == (code == 1)
        assert (process.returncode, target.rows("t")) == (code, [(1,)])

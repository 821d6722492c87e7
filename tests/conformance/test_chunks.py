"""However a table is cut into chunks, each row arrives once."""

import uuid
from collections import Counter
from datetime import date, timedelta

import pytest

from harness.matrix import MYSQLS, POSTGRES, SQLITE, both_writes, pairs, ring, sources

COUNT = 600
IN_CHUNKS = ("--chunk-rows", 100, "--jobs", 3, "--read-batch-rows", 37, "--write-batch-rows", 11)
NUMBERS = range(COUNT)
STEMS = ["a", "B", "c'", "D\\", "é", "Z", "_", "%"]
#: Each has a distinct `n`, by which its rows are counted.
SHAPES = {
    "dense": ("k integer PRIMARY KEY", [(n - 300,) for n in NUMBERS]),
    "sparse": ("k bigint PRIMARY KEY", [(n + 1 + n % 2 * 10**15,) for n in NUMBERS]),
    "extreme": (
        "k bigint PRIMARY KEY",
        [(2**63 - 1 - n if n % 2 else n - 2**63,) for n in NUMBERS],
    ),
    "composite": (
        "a integer, b varchar(9), PRIMARY KEY (a, b)",
        [(n // 500, f"b{n}") for n in NUMBERS],
    ),
    "text": ("k varchar(20) PRIMARY KEY", [(f"{STEMS[n % 8]}{n}",) for n in NUMBERS]),
    "uuid": (
        "k UUID PRIMARY KEY",
        [(str(uuid.uuid5(uuid.NAMESPACE_OID, str(n))),) for n in NUMBERS],
    ),
    "bytes": ("k BYTES PRIMARY KEY", [((n * 109).to_bytes(2),) for n in NUMBERS]),
    "date": ("k date PRIMARY KEY", [(str(date(1969, 1, 1) + timedelta(n)),) for n in NUMBERS]),
    "keyless": ("k integer", [(n % 3 or None,) for n in NUMBERS]),
}


def make_shape(source, shape):
    columns, keys = SHAPES[shape]
    columns = columns.replace("UUID", source.pick(mysql="char(36)", mariadb="uuid", default="uuid"))
    columns = columns.replace(
        "BYTES", source.pick(postgres="bytea", mysql="binary(2)", sqlite="blob")
    )
    source.create(shape, f"n integer, {columns}", [(n, *key) for n, key in enumerate(keys)])
    analyse(source, shape)


def analyse(database, table):
    database.run(f'ANALYZE {database.pick(mysql="TABLE", default="")} "{table}"')


def numbers_in(database, table):
    return [n for (n,) in database.rows(table, "n")]


@ring
@both_writes
@pytest.mark.parametrize("shape", SHAPES)
def test_each_row_arrives_once(copy, source, target, shape):
    make_shape(source, shape)
    entry = copy.ok(*IN_CHUNKS).tables[shape]
    assert numbers_in(target, shape) == list(NUMBERS)
    assert entry["read"] == entry["written"] == COUNT
    if shape != "keyless":
        assert 3 <= entry["chunks"] <= 12


@pairs(POSTGRES + MYSQLS + SQLITE, POSTGRES)
@both_writes
def test_chunks_fill_an_existing_table(copy, source, target):
    make_shape(source, "dense")
    target.create("dense", "n integer, k integer PRIMARY KEY")
    copy.ok(*IN_CHUNKS)
    assert numbers_in(target, "dense") == list(NUMBERS)


@sources()
def test_a_text_key_under_a_case_insensitive_collation(copy, source, target):
    if source.engine == "postgres":
        source.run(
            "CREATE COLLATION nocase"
            " (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    collation = source.pick(mysql="utf8mb4_general_ci", default="nocase")
    rows = [(n, "aAbBzZ_"[n % 7] + "xX"[n % 2] + str(n)) for n in NUMBERS]
    source.create("words", f"n integer, k varchar(20) COLLATE {collation} PRIMARY KEY", rows)
    analyse(source, "words")
    assert copy.ok(*IN_CHUNKS).tables["words"]["chunks"] > 1
    assert target.rows("words") == rows


@sources(MYSQLS)
@pytest.mark.parametrize(
    ("declared", "key"),
    [
        ("bigint unsigned", lambda n: 2**64 - 1 - n),
        ("decimal(30,0)", lambda n: 10**29 + n),
        ("float", lambda n: n / 10),
        ("enum('z','m','a')", lambda n: "zma"[n % 3]),
        ("varchar(9) CHARACTER SET latin1", lambda n: "é€aZ"[n % 4] + str(n)),
    ],
    ids=["unsigned", "decimal", "float", "enum", "latin1"],
)
def test_mysql_keys_that_compare_unlike_their_text(copy, source, target, declared, key):
    source.create(
        "items", f"n int, k {declared}, PRIMARY KEY (k, n)", [(n, key(n)) for n in NUMBERS]
    )
    analyse(source, "items")
    copy.ok(*IN_CHUNKS)
    assert numbers_in(target, "items") == list(NUMBERS)


def test_a_sqlite_key_of_mixed_classes_and_nulls(copy, source, target):
    rows = [(n, [n, n + 0.5, str(n), n.to_bytes(2), None][n % 5]) for n in NUMBERS]
    source.create("items", "n INTEGER, k PRIMARY KEY", rows)
    copy.ok(*IN_CHUNKS)
    assert target.rows("items") == rows


def test_a_sqlite_column_named_rowid(copy, source, target):
    rows = [(n, n % 2 or None) for n in NUMBERS]
    source.create("items", "n INTEGER, rowid INTEGER", rows)
    copy.ok(*IN_CHUNKS)
    assert target.rows("items") == rows


@ring
def test_equal_rows_without_a_key_all_arrive(copy, source, target):
    rows = [(n % 2 or None,) for n in NUMBERS]
    source.create("items", "k integer", rows)
    analyse(source, "items")
    copy.ok(*IN_CHUNKS)
    assert Counter(target.rows("items")) == Counter(rows)


@ring
def test_a_condition_with_or_applies_to_every_chunk(copy, source, target):
    make_shape(source, "dense")
    copy.ok(*IN_CHUNKS, "--where", "n < 250 OR n >= 350")
    assert numbers_in(target, "dense") == [*range(250), *range(350, COUNT)]

"""What each mode does to the rows that a table has, and what it reports."""

import pytest

from harness.matrix import (
    MYSQLS,
    POSTGRES,
    SERVERS,
    both_writes,
    main_pairs,
    needs,
    pairs,
    ring,
    targets,
)
from loading.support import (
    APPEND,
    ITEMS,
    REPLACE,
    SKIP,
    UPSERT,
    assert_counts,
    audit_items,
    modes,
    numbered,
)

OLD = [(1, "only old"), (2, "same"), (3, "before")]
NEW = [(2, "same"), (3, "after"), (4, "only new")]


@main_pairs
@both_writes
def test_append_skip_upsert_and_replace_in_turn(load, source, target):
    source.create("items", ITEMS, NEW)
    target.create("items", ITEMS, OLD)
    assert_counts(load.ok(*APPEND, "--where", "id = 4"), written=1)
    assert target.rows("items") == [*OLD, NEW[2]]

    source.insert("items", [(5, "five")])
    assert_counts(load.ok(*SKIP), written=1, skipped=3)
    assert target.rows("items") == [*OLD, NEW[2], (5, "five")]

    source.insert("items", [(6, "six")])
    assert_counts(load.ok(*UPSERT), written=5, unchanged=3, deleted=0)
    assert target.rows("items") == [OLD[0], *source.rows("items")]

    assert_counts(load.ok(*REPLACE), written=5, deleted=1)
    assert target.rows("items") == source.rows("items")


@targets()
@both_writes
@modes()
def test_every_mode_creates_an_absent_table(load, source, target, mode):
    source.create("items", ITEMS, NEW)
    assert_counts(load.ok(*mode), written=3)
    assert target.rows("items") == NEW
    assert target.primary_key("items") == ["id"]


@targets()
@modes()
def test_an_empty_source(load, source, target, mode):
    source.create("items", ITEMS)
    target.create("items", ITEMS, OLD)
    assert_counts(load.ok(*mode), read=0)
    assert target.rows("items") == ([] if mode == REPLACE else OLD)


@targets()
@modes("upsert", "replace")
def test_a_dry_run_changes_nothing(load, source, target, mode):
    source.create("items", ITEMS, NEW)
    target.create("items", ITEMS, OLD)
    before = target.state()
    assert load.ok(*mode, "--dry-run").tables["items"]["mode"] == mode[1]
    assert target.state() == before


@targets(SERVERS)
def test_auto_is_bulk_unless_rows_meet_those_of_the_table(load, source, target):
    def strategy(*options):
        return load.ok(*options).tables["items"]["write"]

    source.create("items", ITEMS, NEW)
    target.create("items", ITEMS)
    assert strategy(*UPSERT) == "bulk"
    assert strategy(*UPSERT) == "batch"
    assert strategy(*SKIP) == "batch"
    assert strategy(*REPLACE) == "bulk"
    assert strategy(*UPSERT, "--write", "bulk") == "bulk"


@targets()
@both_writes
@modes()
@needs(target="identities")
def test_an_identity_keeps_bulk_on_and_advances(load, source, target, write, mode):
    identity = target.pick(
        postgres="integer GENERATED ALWAYS AS IDENTITY",
        mysql="int AUTO_INCREMENT",
        sqlite="INTEGER",
    )
    source.create("items", ITEMS, [(0, "zero"), (70, "far")])
    target.create("items", f"id {identity} PRIMARY KEY, name varchar(20)")
    target.run("INSERT INTO items (name) VALUES ('old')")
    result = load.ok(*mode)
    assert result.tables["items"]["write"] == write or target.engine == "sqlite"
    target.run("INSERT INTO items (name) VALUES ('next')")
    kept = [] if mode == REPLACE else [(1, "old")]
    assert target.rows("items") == [(0, "zero"), *kept, (70, "far"), (71, "next")]


@targets(MYSQLS)
@both_writes
@modes("append", "upsert")
def test_an_id_of_zero_is_kept_beside_a_binary_column(load, source, target, mode):
    rows = [(0, b"\xff"), (1, b"\0")]
    source.create("items", "id integer PRIMARY KEY, bytes blob", rows)
    target.create("items", "id int AUTO_INCREMENT PRIMARY KEY, bytes blob", [(50, b"")])
    load.ok(*mode)
    assert target.rows("items") == [*rows, (50, b"")]


@targets(SERVERS)
def test_an_identity_never_moves_back(load, source, target):
    source.create("items", ITEMS, [(1, "changed")])
    target.create("items", "id serial PRIMARY KEY, name varchar(20)")
    target.run("INSERT INTO items (name) VALUES ('a'), ('b'), ('c')")
    target.run("DELETE FROM items WHERE id > 1")
    load.ok(*UPSERT)
    target.run("INSERT INTO items (name) VALUES ('next')")
    assert target.value("SELECT id FROM items WHERE name = 'next'") > 3


@targets()
@both_writes
@needs(target="triggers")
def test_an_upsert_writes_only_the_rows_that_differ(load, source, target):
    changes = [
        ("same", "same"),
        (None, None),
        ("case", "CASE"),
        ("space", "space "),
        ("e", "é"),
        (None, ""),
        ("gone", None),
    ]
    source.create("items", ITEMS, [*enumerate(new for _, new in changes), (9, "added")])
    collation = target.pick(sqlite="COLLATE NOCASE", default="")
    target.create("items", f"{ITEMS} {collation}", enumerate(old for old, _ in changes))
    audit_items(target)
    assert_counts(load.ok(*UPSERT), written=8, unchanged=2)
    assert target.rows("items") == source.rows("items")
    assert target.rows("audit") == [*numbered(range(2, 7), "update"), (9, "insert")]


@targets(POSTGRES)
@both_writes
def test_an_equal_row_gets_no_new_version(load, source, target):
    source.create("items", ITEMS, NEW)
    target.create("items", ITEMS, OLD)
    version = "SELECT xmin::text, ctid::text FROM items WHERE id = 2"
    before = target.query(version)
    load.ok(*UPSERT)
    assert target.query(version) == before


@main_pairs
@both_writes
def test_values_of_every_kind_are_compared_exactly(load, source, target):
    kinds = {
        "big": ("bigint", "9007199254740992", "9007199254740993"),
        "ratio": ("double precision", "0.3e0", "0.30000000000000004e0"),
        "single": (source.pick(mysql="float", default="real"), "1.0000001", "1.0000002"),
        "price": ("decimal(10,2)", "1.10", "1.11"),
        "flag": ("boolean", "true", "false"),
        "on_day": ("date", "'2020-01-01'", "'2020-01-02'"),
        "wall": (
            source.pick(postgres="timestamp", mysql="datetime(6)", sqlite="DATETIME"),
            "'2020-01-01 10:00:00.000001'",
            "'2020-01-01 10:00:00.000002'",
        ),
        "bytes": source.pick(
            postgres=("bytea", r"'\xff'", r"'\xff00'"), default=("blob", "x'ff'", "x'ff00'")
        ),
        "document": ("json", """'{"a": "x"}'""", """'{"a": "X"}'"""),
    }
    columns = ", ".join(f"{name} {declared}" for name, (declared, _, _) in kinds.items())
    values = ", ".join(before for _, before, _ in kinds.values())
    source.create("items", f"id integer PRIMARY KEY, {columns}")
    rows = len(kinds) + 1
    source.run("INSERT INTO items VALUES " + ", ".join(f"({n}, {values})" for n in range(rows)))
    load.ok()
    assert_counts(load.ok(*UPSERT), written=rows, unchanged=rows)
    for number, (name, (_, _, after)) in enumerate(kinds.items()):
        source.run(f"UPDATE items SET {name} = {after} WHERE id = {number}")
    assert_counts(load.ok(*UPSERT), written=rows, unchanged=1)
    load.ok("-t", "items", "--into", "fresh")
    assert target.rows("items") == target.rows("fresh")


@targets()
@both_writes
def test_an_upsert_matches_columns_by_name_and_leaves_the_others_alone(load, source, target):
    source.create("items", ITEMS, NEW)
    target.create(
        "items",
        "name varchar(20), note varchar(9) NOT NULL DEFAULT 'default', id integer PRIMARY KEY,"
        " size integer GENERATED ALWAYS AS (length(name)) STORED",
    )
    target.run("INSERT INTO items (name, note, id) VALUES ('before', 'mine', 3)")
    load.ok(*UPSERT)
    assert target.rows("items", "id", "name", "note", "size") == [
        (2, "same", "default", 4),
        (3, "after", "mine", 5),
        (4, "only new", "default", 8),
    ]


@targets()
@both_writes
def test_an_upsert_of_some_columns_need_not_supply_required_ones(load, source, target):
    source.create("items", f"{ITEMS}, level integer", [(1, "after", 9)])
    target.create("items", f"{ITEMS}, level integer NOT NULL", [(1, "before", 5)])
    load.ok(*UPSERT, "-t", "items", "--columns", "id,name")
    assert target.rows("items") == [(1, "after", 5)]


@targets()
@both_writes
@modes("upsert", "replace")
def test_awkward_names(load, source, target, mode):
    columns = '"order" integer PRIMARY KEY, "a ""b"" %s?" varchar(20), "_s" integer, "_n" integer'
    rows = [(*row, 7, 8) for row in NEW]
    source.create("my.Täble", columns, rows)
    target.create("my.Täble", columns, [(3, "before", 0, 0)])
    load.ok(*mode)
    assert target.rows("my.Täble") == rows


@pairs(["sqlite"], POSTGRES)
@both_writes
@modes("upsert", "replace")
def test_a_partitioned_target(load, source, target, mode):
    source.create("items", ITEMS, NEW)
    target.run(
        f"CREATE TABLE items ({ITEMS}) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (3)",
        "CREATE TABLE high PARTITION OF items DEFAULT",
    )
    target.insert("items", OLD)
    load.ok(*mode)
    assert target.rows("items") == (NEW if mode == REPLACE else [OLD[0], *NEW])


@ring
@both_writes
@modes("upsert", "replace")
def test_many_batches_and_chunks(load, source, target, mode):
    source.create("items", ITEMS, [(n, "new" if n % 10 == 0 else "old") for n in range(500, 2500)])
    target.create("items", ITEMS, numbered(range(1500), "old"))
    sizes = ("--read-batch-rows", 170, "--write-batch-rows", 60, "--chunk-rows", 400, "--jobs", 2)
    result = load.ok(*mode, *sizes, "--split-by", "id")
    assert_counts(result, written=2000, unchanged=900, deleted=500 if mode == REPLACE else 0)
    kept = [] if mode == REPLACE else numbered(range(500), "old")
    assert target.rows("items") == kept + source.rows("items")


@pytest.mark.parametrize("options", [("--mode", "merge"), ("--on-duplicate", "ignore")], ids=str)
def test_an_unknown_mode_or_rule_is_a_usage_error(load, options):
    load.attempt(*options).misused(options[0])


@ring
def test_a_new_row_may_take_a_unique_value_that_a_later_row_gives_up(load, source, target):
    source.create("items", ITEMS, [(1, "wanted"), (2, "other")])
    target.create("items", f"{ITEMS} UNIQUE", [(2, "wanted")])
    assert_counts(load.ok(*UPSERT), written=2, unchanged=0)
    assert target.rows("items") == source.rows("items")

"""Rows that share a key, with each other or with the table."""

import pytest

from harness.matrix import MYSQLS, POSTGRES, SQLITE, both_writes, sources, targets
from loading.support import (
    APPEND,
    ITEMS,
    LOOSE,
    REPLACE,
    SKIP,
    UPSERT,
    add_trigger,
    assert_counts,
    modes,
    numbered,
)

#: With batches of two rows, 701 repeats within one and 702 across three.
REPEATS = [(701, "first"), (701, "last"), (702, "first"), (703, "only")]
REPEATS += [(702, "middle"), (704, "only"), (702, "last")]
SMALL_BATCHES = ("--read-batch-rows", 2, "--write-batch-rows", 2)
tables = pytest.mark.parametrize("table", ["absent", "empty", "filled"])


def prepare(target, table):
    old = [(1, "old")] if table == "filled" else []
    if table != "absent":
        target.create("items", ITEMS, old)
    return old


def winners(name):
    return [(701, name), (702, name), (703, "only"), (704, "only")]


@targets()
@both_writes
@tables
@pytest.mark.parametrize(("rule", "winner"), [("skip", "first"), ("overwrite", "last")])
def test_one_row_of_each_key_wins(load, source, target, table, rule, winner):
    source.create("items", LOOSE, REPEATS)
    old = prepare(target, table)
    result = load.ok(*APPEND, "--key", "id", "--on-duplicate", rule, *SMALL_BATCHES)
    assert_counts(result, written=4, skipped=3)
    assert target.rows("items") == old + winners(winner)


@targets()
@both_writes
@tables
def test_a_repeated_key_is_an_error_by_default(load, source, target, table):
    source.create("items", LOOSE, REPEATS[1:])
    prepare(target, table)
    load.refused(*APPEND, "--key", "id", *SMALL_BATCHES, naming=("items", 702))


@targets()
@both_writes
def test_a_key_that_the_table_has_is_an_error_by_default(load, source, target):
    source.create("items", ITEMS, numbered(range(700, 710)))
    target.create("items", ITEMS, [(707, "new")])
    load.refused(*APPEND, *SMALL_BATCHES, naming=("items", 707, "--on-duplicate"))


@targets()
@both_writes
def test_repeats_of_a_key_that_the_table_has(load, source, target):
    source.create("items", LOOSE, [(1, "first"), (1, "old"), (2, "old"), (2, "last")])
    target.create("items", ITEMS, [(1, "old"), (2, "old")])
    assert_counts(load.ok(*SKIP), skipped=4)
    assert target.rows("items") == [(1, "old"), (2, "old")]
    assert_counts(load.ok(*UPSERT), written=2, skipped=2, unchanged=1)
    assert target.rows("items") == [(1, "old"), (2, "last")]


@targets()
@both_writes
def test_the_rule_of_a_replace_settles_only_incoming_rows(load, source, target):
    source.create("items", LOOSE, REPEATS)
    target.create("items", ITEMS, [(1, "old"), (701, "old")])
    load.refused(*REPLACE, naming=("items", 701))
    for rule, winner in (("skip", "first"), ("overwrite", "last")):
        assert_counts(load.ok(*REPLACE, "--on-duplicate", rule), written=4, skipped=3)
        assert target.rows("items") == winners(winner)


@sources()
@both_writes
def test_the_order_of_a_query_decides(load, source, target):
    source.create("history", "id integer, version integer", [(1, 2), (1, 3), (1, 1)])
    for order, last in (("ASC", 3), ("DESC", 1)):
        query = f"SELECT id, version FROM history ORDER BY version {order}"
        load.ok(*UPSERT, "--query", query, "--into", "items", "--key", "id")
        assert target.rows("items") == [(1, last)]


@targets()
@both_writes
@pytest.mark.parametrize("table", ["absent", "filled"])
def test_the_order_of_chunks_decides(load, source, target, table):
    source.create("items", "n integer PRIMARY KEY, id integer", [(n, n % 5) for n in range(600)])
    if table == "filled":
        target.create("items", "n integer, id integer PRIMARY KEY", [(-1, 0)])
    result = load.ok(*UPSERT, "--key", "id", "--split-by", "n", "--chunk-rows", 50, "--jobs", 3)
    assert_counts(result, written=5, skipped=595)
    assert target.rows("items") == [(n, n % 5) for n in range(595, 600)]


@targets()
@both_writes
@modes("append", "skip", "upsert")
def test_a_collision_on_a_second_unique_index_is_refused(load, source, target, mode):
    source.create("items", ITEMS, [(706, "free"), (707, "taken")])
    target.create("items", f"{ITEMS} UNIQUE", [(1, "taken")])
    load.refused(*mode, naming=("items", 707))


@targets()
@both_writes
def test_an_update_that_collides_on_a_second_unique_index_is_refused(load, source, target):
    source.create("items", ITEMS, [(707, "taken")])
    target.create("items", f"{ITEMS} UNIQUE", [(1, "taken"), (707, "mine")])
    load.refused(*UPSERT, naming=("items", 707))


@targets(SQLITE)
@modes("append", "skip", "upsert")
@pytest.mark.parametrize("clause", ["REPLACE", "IGNORE"])
def test_a_tables_own_conflict_clause_loses_no_row(load, source, target, mode, clause):
    source.create("items", ITEMS, [(707, "taken")])
    target.create("items", f"{ITEMS} UNIQUE ON CONFLICT {clause}", [(1, "taken")])
    load.refused(*mode, naming=("items", 707))


@targets()
@both_writes
def test_skip_does_not_excuse_a_null(load, source, target):
    source.create("items", ITEMS, [(1, "known"), (707, None)])
    target.create("items", f"{ITEMS} NOT NULL DEFAULT 'default'", [(1, "old")])
    load.refused(*SKIP, naming=("items", "name", 707))


def blind_key(target):
    collation = target.pick(mysql="utf8mb4_general_ci", sqlite="NOCASE")
    return f"code varchar(9) COLLATE {collation} PRIMARY KEY, n integer"


@targets(MYSQLS + SQLITE)
@both_writes
@modes()
def test_incoming_keys_that_the_collation_would_merge_are_refused(load, source, target, mode):
    source.create("items", "code text PRIMARY KEY, n integer", [("abc", 1), ("ABC", 2)])
    target.create("items", blind_key(target), [("old", 0)])
    result = load.refused(*mode, naming=("items",))
    assert "abc" in result.error.lower()


@targets()
@both_writes
def test_keys_that_differ_in_case_or_padding_stay_apart_in_a_table_rowhaul_made(
    load, source, target
):
    source.create("items", "code varchar(9) PRIMARY KEY, n integer", [("a", 1), ("A", 2)])
    load.ok()
    source.run("UPDATE items SET n = 5 WHERE code = 'A'", "INSERT INTO items VALUES ('a ', 9)")
    assert_counts(load.ok(*UPSERT), written=3, unchanged=1)
    assert target.rows("items", "n", "code") == [(1, "a"), (5, "A"), (9, "a ")]


def drop_silently(target, event):
    statement = target.pick(
        postgres="IF NEW.id = 707 THEN RETURN NULL; END IF",
        sqlite="SELECT RAISE(IGNORE) WHERE NEW.id = 707",
    )
    add_trigger(target, "dropping", f"BEFORE {event}", statement)


@targets(POSTGRES + SQLITE)
@both_writes
@modes()
def test_a_row_that_a_trigger_drops_is_refused(load, source, target, mode):
    source.create("items", ITEMS, numbered([706, 707, 708]))
    target.create("items", ITEMS, [(1, "old")])
    drop_silently(target, "INSERT")
    load.refused(*mode, naming=("items", 707))


@targets(POSTGRES + SQLITE)
@modes("upsert", "replace")
def test_a_change_that_a_trigger_drops_is_refused(load, source, target, mode):
    source.create("items", ITEMS, numbered([706, 707, 708]))
    target.create("items", ITEMS, numbered([706, 707], "old"))
    drop_silently(target, "UPDATE")
    load.refused(*mode, naming=("items", 707))

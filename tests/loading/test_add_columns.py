"""Source columns that the target lacks."""

from harness.matrix import POSTGRES, SQLITE, both_writes, ring, targets
from loading.support import (
    APPEND,
    CURSOR,
    ITEMS,
    LOOSE,
    REPLACE,
    UPSERT,
    assert_counts,
    at,
    create_stamped,
    modes,
)

WIDER = f"{ITEMS}, level bigint NOT NULL, note text"
ROWS = [(2, "b", 2**40, "é😀"), (3, "c", 3, None)]


@targets()
@modes()
def test_missing_columns_are_named_unless_asked_for(load, source, target, mode):
    source.create("items", WIDER, ROWS)
    target.create("items", ITEMS, [(1, "a")])
    load.refused(*mode, naming=("items", "level", "note", "--add-columns"))


@ring
@both_writes
@modes()
def test_columns_are_added_and_filled(load, source, target, mode):
    source.create("items", WIDER, ROWS)
    target.create("items", ITEMS, [(1, "a")])
    assert "level" in load.ok(*mode, "--add-columns").remarks
    assert target.rows("items") == (ROWS if mode == REPLACE else [(1, "a", None, None), *ROWS])


@targets()
@both_writes
def test_an_upsert_fills_the_new_column_of_known_rows(load, source, target):
    source.create("items", f"{ITEMS}, level integer", [(1, "a", 5), (2, "b", None)])
    target.create("items", ITEMS, [(1, "a"), (2, "b")])
    assert_counts(load.ok(*UPSERT, "--add-columns"), written=2, unchanged=1)
    assert target.rows("items") == source.rows("items")


@targets()
@both_writes
@modes("append", "upsert", "replace")
def test_a_failed_load_adds_no_column(load, source, target, mode):
    source.create("items", WIDER, [*ROWS, (707, "bad", 0, None)])
    target.create("items", f"{ITEMS} CHECK (name <> 'bad')", [(1, "a")])
    load.refused(*mode, "--add-columns", naming=("items", 707))


@targets(POSTGRES + SQLITE)
def test_a_killed_load_adds_no_column(load, source, target):
    source.create("items", WIDER, ROWS)
    target.create("items", ITEMS, [(1, "a")])
    before = target.state()
    process = load.held("before-commit", *APPEND, "--add-columns")
    process.kill()
    process.communicate()
    assert target.state() == before


@targets()
def test_a_dry_run_shows_the_statement(load, source, target):
    source.create("items", WIDER, ROWS)
    target.create("items", ITEMS, [(1, "a")])
    before = target.state()
    plan = load.ok(*UPSERT, "--add-columns", "--dry-run").tables["items"]
    assert any("ADD" in statement and "level" in statement for statement in plan["ddl"])
    assert target.state() == before


@targets()
def test_a_name_in_another_case_is_not_a_new_column(load, source, target):
    source.create("items", 'id integer PRIMARY KEY, "NAME" text', [(1, "after")])
    target.create("items", ITEMS, [(1, "before")])
    load.ok(*UPSERT, "--add-columns")
    assert target.rows("items") == [(1, "after")]


@ring
def test_a_column_added_between_incremental_runs_is_filled_for_old_rows(load, source, target):
    create_stamped(source, [(1, "a", at(0)), (2, "b", at(60))])
    load.ok(*CURSOR)
    source.run("ALTER TABLE items ADD level integer DEFAULT 7")
    load.refused(*CURSOR, naming=("items", "level"))
    load.ok(*CURSOR, "--add-columns")
    assert target.rows("items", "id", "level") == [(1, 7), (2, 7)]


@ring
def test_a_column_added_to_a_keyless_table_doubles_no_row(load, source, target):
    create_stamped(source, [(1, "a", at(0))], LOOSE)
    load.ok(*CURSOR)
    source.run("ALTER TABLE items ADD level integer DEFAULT 7")
    source.insert("items", [(2, "b", at(1), 8)])
    assert_counts(load.ok(*CURSOR, "--add-columns"), written=1, skipped=1)
    assert_counts(load.ok(*CURSOR, "--add-columns"), skipped=2)
    assert target.rows("items", "id", "level")[1:] == [(2, 8)]

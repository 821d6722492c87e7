"""Which columns identify a row, tables where none do, and users who may do little."""

from harness.matrix import SERVERS, both_writes, ring, targets
from loading.support import (
    APPEND,
    ITEMS,
    LOOSE,
    REPLACE,
    SKIP,
    UPSERT,
    assert_counts,
    lock_waits,
    modes,
    numbered,
)


@targets()
@both_writes
def test_the_key_is_the_targets_before_the_sources(load, source, target):
    source.create("items", ITEMS, [(1, "a"), (2, "b")])
    target.create("items", "id integer, name varchar(20) PRIMARY KEY", [(1, "c"), (9, "a")])
    load.ok(*UPSERT)
    assert target.rows("items", "name", "id") == [("a", 1), ("b", 2), ("c", 1)]


@targets()
@both_writes
def test_the_sources_key_serves_a_target_without_one(load, source, target):
    source.create("items", ITEMS, [(1, "after"), (2, "new")])
    target.create("items", LOOSE, [(1, "before")])
    assert_counts(load.ok(*UPSERT), written=2)
    assert target.rows("items") == [(1, "after"), (2, "new")]


@targets()
@both_writes
def test_a_key_that_is_not_the_primary_key(load, source, target):
    identity = target.pick(sqlite="INTEGER", default="serial")
    source.create("items", "code varchar(9), n integer", [("a", 10), ("b", 20)])
    target.create("items", f"id {identity} PRIMARY KEY, code varchar(9) UNIQUE, n integer")
    target.run("INSERT INTO items (code, n) VALUES ('a', 1)")
    load.ok(*UPSERT, "--key", "code")
    assert target.rows("items", "code", "n") == [("a", 10), ("b", 20)]
    assert target.value("SELECT id FROM items WHERE code = 'a'") == 1


@targets()
@both_writes
def test_a_key_that_no_index_enforces(load, source, target):
    source.create("items", LOOSE, [(707, "after"), (708, "new")])
    target.create("items", LOOSE, [(707, "before")])
    load.refused(*APPEND, "--key", "id", naming=("items", 707))
    assert_counts(load.ok(*SKIP, "--key", "id"), written=1, skipped=1)
    assert_counts(load.ok(*UPSERT, "--key", "id"), written=2, unchanged=1)
    assert target.rows("items") == source.rows("items")


@ring
@both_writes
def test_a_composite_key_becomes_the_primary_key_of_a_new_table(load, source, target):
    source.create("items", f"n integer, {LOOSE}", [(1, 1, "a"), (2, 1, "b"), (3, 2, "a")])
    load.ok(*UPSERT, "--key", "name,id")
    assert target.primary_key("items") == ["name", "id"]
    source.run("UPDATE items SET n = 5 WHERE n = 2", "INSERT INTO items VALUES (6, 2, 'b')")
    assert_counts(load.ok(*UPSERT), written=4, unchanged=2)
    assert target.rows("items") == source.rows("items")


@targets()
@both_writes
@modes()
def test_null_in_a_key_is_refused(load, source, target, mode):
    source.create("items", LOOSE, [(2, "fine"), (None, "no key")])
    target.create("items", "id integer UNIQUE, name varchar(20)", [(1, "old")])
    load.refused(*mode, "--key", "id", naming=("items", "id"))


@targets()
@both_writes
def test_null_does_not_draw_an_id_from_the_targets_identity(load, source, target):
    identity = target.pick(sqlite="INTEGER", default="serial")
    source.create("items", LOOSE, [(None, "no key")])
    target.create("items", f"id {identity} PRIMARY KEY, name varchar(20)", [(5, "old")])
    load.refused(*APPEND, naming=("items", "id"))


@targets()
@both_writes
def test_a_table_that_is_all_key(load, source, target):
    columns = "a integer, b varchar(9), PRIMARY KEY (a, b)"
    source.create("items", columns, [(1, "x"), (2, "y")])
    target.create("items", columns, [(0, "x"), (1, "x")])
    assert_counts(load.ok(*UPSERT), written=2, unchanged=1)
    assert_counts(load.ok(*SKIP), skipped=2)
    assert target.rows("items") == [(0, "x"), (1, "x"), (2, "y")]
    assert_counts(load.ok(*REPLACE), written=2, deleted=1)
    assert target.rows("items") == [(1, "x"), (2, "y")]


@targets()
def test_a_key_must_be_among_the_loaded_columns(load, source, target):
    source.create("items", ITEMS, [(1, "new")])
    target.create("items", ITEMS, [(1, "old")])
    load.refused(*UPSERT, "--key", "absent", naming=("absent",))
    load.refused(*UPSERT, "-t", "items", "--columns", "name", naming=("items", "key"))


@targets()
@both_writes
def test_a_keyless_append_keeps_equal_rows_and_warns_of_a_rerun(load, source, target):
    rows = [(1, "a"), (1, "a"), (2, None)]
    source.create("items", LOOSE, rows)
    target.create("items", LOOSE)
    assert "doubles" not in load.ok(*APPEND).remarks
    result = load.ok(*APPEND)
    assert "doubles" in result.remarks
    assert_counts(result, written=3)
    assert target.rows("items") == sorted(rows * 2)


@targets()
@modes("skip", "upsert")
def test_matching_rows_needs_a_key(load, source, target, mode):
    source.create("items", LOOSE, [(1, "new")])
    load.refused(*mode, naming=("items", "--key"))
    target.create("items", LOOSE, [(1, "old")])
    load.refused(*mode, naming=("items", "--key"))


@targets(SERVERS)
@both_writes
def test_a_user_with_only_insert_appends(load, source, target):
    source.create("items", ITEMS, numbered([5, 6]))
    source.create("logs", LOOSE, numbered([5, 5]))
    target.create("items", "id serial PRIMARY KEY, name varchar(20)", [(1, "old")])
    target.create("logs", LOOSE, [(1, "old")])
    if target.engine == "postgres":
        target.run(f"REVOKE TEMPORARY ON DATABASE {target.name} FROM PUBLIC")
    target.url = target.url_as("INSERT ON items", "INSERT ON logs")
    result = load.ok(*APPEND)
    assert target.rows("items") == [(1, "old"), *numbered([5, 6])]
    assert target.rows("logs") == [(1, "old"), *numbered([5, 5])]
    assert ("items_id_seq" in result.remarks) == (target.engine == "postgres")


@targets(SERVERS)
@both_writes
def test_a_user_with_only_insert_is_told_of_a_duplicate_and_can_set_it_aside(load, source, target):
    source.create("items", ITEMS, numbered([706, 707, 708]))
    target.create("items", ITEMS, [(707, "old")])
    target.url = target.url_as("INSERT ON items")
    load.refused(*APPEND, naming=("items", 707))
    assert_counts(load.rejecting(*APPEND), written=2, rejected=1)
    assert target.rows("items") == [(706, "new"), (707, "old"), (708, "new")]


@targets(SERVERS)
@modes("upsert", "replace")
def test_a_user_with_only_insert_cannot_change_rows(load, source, target, mode):
    source.create("items", ITEMS, numbered([1, 2]))
    target.create("items", ITEMS, [(1, "old")])
    target.url = target.url_as("INSERT ON items")
    load.refused(*mode, naming=("items",))


@targets(SERVERS)
@both_writes
@modes("skip", "upsert")
def test_a_key_that_another_session_inserts_meanwhile(load, source, target, session, mode):
    source.create("items", ITEMS, numbered([2, 3, 4]))
    target.create("items", ITEMS, [(1, "old")])
    application = session(target)
    application.run("BEGIN", "INSERT INTO items VALUES (3, 'theirs')")
    process = load.start(*mode)
    load.wait_for(process, lambda: lock_waits(target))
    application.run("COMMIT")
    load.rowhaul.finish(process).ok()
    third = "new" if mode == UPSERT else "theirs"
    assert target.rows("items") == [(1, "old"), (2, "new"), (3, third), (4, "new")]


@targets(SERVERS)
@both_writes
@modes("append", "skip", "upsert")
def test_a_load_does_not_wait_for_rows_that_it_does_not_touch(load, source, target, session, mode):
    known = [] if mode == APPEND else range(100)
    source.create("items", ITEMS, numbered([*known, *range(5000, 5100)]))
    target.create("items", ITEMS, numbered(range(3000), "old"))
    target.run(target.pick(postgres="ANALYZE items", mysql="ANALYZE TABLE items"))
    session(target).run("BEGIN", "UPDATE items SET name = 'theirs' WHERE id = 1500")
    load.ok(*mode, "--timeout", "5s")
    assert target.value("SELECT count(*) FROM items") == 3100


@targets(SERVERS)
@both_writes
def test_a_single_row_whose_key_another_session_inserts_meanwhile(load, source, target, session):
    source.create("items", ITEMS, [(3, "new")])
    target.create("items", ITEMS, [(1, "old")])
    application = session(target)
    application.run("BEGIN", "INSERT INTO items VALUES (3, 'theirs')")
    process = load.start(*UPSERT)
    load.wait_for(process, lambda: lock_waits(target))
    application.run("COMMIT")
    load.rowhaul.finish(process).ok()
    assert target.rows("items") == [(1, "old"), (3, "new")]

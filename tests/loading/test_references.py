"""Loads into tables whose foreign keys are enforced."""

import pytest

from conformance.staff import STAFF, STORES, assert_staff, make_staff
from harness.matrix import POSTGRES, both_writes, needs, targets
from loading.support import APPEND, REPLACE, UPSERT, assert_counts, ids, modes

PARENT = "id integer PRIMARY KEY"
CHILD = "id integer PRIMARY KEY, parent integer"


def child_of(table, rule=""):
    return f"{CHILD}, FOREIGN KEY (parent) REFERENCES {table} (id) {rule}"


@targets()
@both_writes
@modes()
@needs(target="foreign_keys")
def test_parents_load_first_whatever_their_names(load, source, target, mode):
    source.create("a", CHILD, [(2, 20)])
    source.create("m", CHILD, [(20, 200)])
    source.create("z", PARENT, [(200,)])
    target.create("z", PARENT, [(100,)])
    target.create("m", child_of("z"), [(10, 100)])
    target.create("a", child_of("m"), [(1, 10)])
    load.ok(*mode)
    expected = [[2], [20], [200]] if mode == REPLACE else [[1, 2], [10, 20], [100, 200]]
    assert [ids(target, table) for table in "amz"] == expected


@targets()
@both_writes
@modes()
@needs(target="foreign_keys")
def test_an_orphan_is_refused_and_its_parents_table_is_taken_back(load, source, target, mode):
    source.create("parents", PARENT, [(2,)])
    source.create("children", CHILD, [(706, 2), (707, 9)])
    target.create("parents", PARENT, [(1,)])
    target.create("children", child_of("parents"), [(1, 1)])
    load.refused(*mode, naming=("children", 707))


@targets()
@both_writes
def test_an_update_to_a_missing_parent_is_refused(load, source, target):
    source.create("items", CHILD, [(707, 9)])
    target.create("items", child_of("items"), [(707, None)])
    load.refused(*UPSERT, naming=("items", 707))


@targets()
@both_writes
@needs(target="foreign_keys")
def test_an_upsert_of_a_parent_does_not_cascade(load, source, target):
    source.create("parents", f"{PARENT}, n integer", [(1, 5)])
    target.create("parents", f"{PARENT}, n integer", [(1, 0)])
    target.create("children", child_of("parents", "ON DELETE CASCADE"), [(10, 1)])
    load.ok(*UPSERT)
    assert (target.rows("parents"), target.rows("children")) == ([(1, 5)], [(10, 1)])


@targets()
@both_writes
@needs(target="foreign_keys")
def test_a_new_child_of_an_existing_parent(load, source, target):
    source.create("parents", PARENT, [(1,), (2,)])
    source.create("children", child_of("parents"), [(10, 1), (20, 2)])
    target.create("parents", "id bigint PRIMARY KEY", [(1,)])
    load.ok(*UPSERT)
    assert target.rows("children") == [(10, 1), (20, 2)]
    assert target.foreign_keys("children") == source.foreign_keys("children")


@targets()
@both_writes
@modes()
@needs(target="foreign_keys")
def test_rows_that_refer_to_later_rows_of_their_table(load, source, target, mode):
    rows = [*((n, n + 1) for n in range(1, 9)), (9, 1), (10, 10)]
    source.create("items", CHILD, rows)
    target.create("items", child_of("items"), [(0, None)])
    assert_counts(load.ok(*mode, "--write-batch-rows", 2, "--read-batch-rows", 2), written=10)
    assert target.rows("items") == (rows if mode == REPLACE else [(0, None), *rows])


@targets()
@both_writes
@modes("upsert", "replace")
@needs(target="foreign_keys")
def test_a_cycle_with_changed_and_new_rows(load, source, target, mode):
    make_staff(source, filled=True)
    make_staff(target, filled=True)
    source.run(
        "INSERT INTO stores VALUES (3, 14)",
        "INSERT INTO staff VALUES (14, 3, 15), (15, 3, 11)",
        "UPDATE staff SET store = 3, boss = 14 WHERE id = 13",
        "UPDATE stores SET manager = 15 WHERE id = 1",
    )
    result = load.ok(*mode)
    assert_counts(result, "stores", written=3, unchanged=1)
    assert_counts(result, "staff", written=5, unchanged=2)
    for table in ("stores", "staff"):
        assert target.rows(table) == source.rows(table)
        assert target.foreign_keys(table) == source.foreign_keys(table)


@targets()
@both_writes
@modes("append", "skip")
@needs(target="foreign_keys")
def test_an_append_to_a_cycle(load, source, target, mode):
    source.create("stores", "id integer PRIMARY KEY, manager integer", [(3, 14)])
    source.create("staff", "id integer PRIMARY KEY, store integer, boss integer", [(14, 3, 11)])
    make_staff(target, filled=True)
    load.ok(*mode)
    assert target.rows("stores") == [*STORES, (3, 14)]
    assert target.rows("staff") == [*STAFF, (14, 3, 11)]


@targets()
@both_writes
@needs(target="foreign_keys")
def test_a_replace_of_a_cycle_by_other_rows(load, source, target):
    make_staff(source, filled=False)
    source.insert("stores", [(3, 14)])
    source.insert("staff", [(14, 3, 14)])
    make_staff(target, filled=True)
    result = load.ok(*REPLACE)
    assert_counts(result, "stores", written=1, deleted=2)
    assert_counts(result, "staff", written=1, deleted=3)
    assert (target.rows("stores"), target.rows("staff")) == ([(3, 14)], [(14, 3, 14)])


@targets()
@both_writes
@needs(target="foreign_keys")
def test_an_orphan_in_a_cycle_is_refused(load, source, target):
    make_staff(source, filled=True)
    make_staff(target, filled=True)
    source.insert("staff", [(707, 99, None)])
    load.refused(*UPSERT, naming=("staff", 707))


@targets()
@both_writes
@modes("append", "upsert")
def test_the_children_of_a_rejected_row_are_rejected(load, source, target, mode):
    source.create("parents", PARENT, [(2,), (707,)])
    source.create("children", CHILD, [(20, 2), (21, 707), (22, 1)])
    target.create("parents", f"{PARENT} CHECK (id < 700)", [(1,)])
    target.create("children", child_of("parents"), [(10, 1)])
    load.rejecting(*mode)
    assert (load.rejected_ids("parents"), load.rejected_ids("children")) == ([707], [21])
    assert (ids(target, "parents"), ids(target, "children")) == ([1, 2], [10, 20, 22])


@targets()
@both_writes
@modes("append", "upsert", "replace")
@needs(target="foreign_keys")
def test_rejects_pass_down_a_self_reference(load, source, target, mode):
    orphaned = [(1, 2), (2, 3), (3, 99)]
    unsound = [(4, 707), (707, None)]
    sound = [(5, 6), (6, 5), (7, 8), (8, None)]
    source.create("items", CHILD, orphaned + unsound + sound)
    target.create("items", f"{child_of('items')}, CHECK (id < 700)", [(0, None)])
    assert_counts(load.rejecting(*mode), written=4, rejected=5)
    assert load.rejected_ids() == [1, 2, 3, 4, 707]
    assert target.rows("items") == (sound if mode == REPLACE else [(0, None), *sound])


@targets()
@both_writes
@pytest.mark.parametrize("filled", [False, True], ids=["empty", "filled"])
@needs(target="foreign_keys")
def test_rejects_pass_round_a_cycle(load, source, target, filled):
    make_staff(source, filled=True)
    make_staff(target, filled)
    source.insert("stores", [(3, 14)])
    source.insert("staff", [(14, 3, 99), (15, 3, None)])
    load.rejecting(*UPSERT)
    assert (load.rejected_ids("stores"), load.rejected_ids("staff")) == ([3], [14, 15])
    assert_staff(target)


@targets(POSTGRES)
@both_writes
@modes("append", "upsert")
def test_a_deferred_key_names_its_orphan(load, source, target, mode):
    source.create("items", CHILD, [(706, 1), (707, 909)])
    target.create("parents", PARENT, [(1,)])
    target.create("items", child_of("parents", "DEFERRABLE INITIALLY DEFERRED"), [(1, 1)])
    load.refused(*mode, naming=("items", 707))
    load.rejecting(*mode)
    assert (load.rejected_ids(), ids(target)) == ([707], [1, 706])


@targets()
@needs(target="foreign_keys")
def test_a_self_reference_under_commit_batch(load, source, target):
    rows = [*((n, n + 1) for n in range(1, 9)), (9, None)]
    source.create("items", CHILD, rows)
    target.create("items", child_of("items"), [(0, None)])
    load.ok(*APPEND, "--commit", "batch", "--write-batch-rows", 2)
    assert target.rows("items") == [(0, None), *rows]

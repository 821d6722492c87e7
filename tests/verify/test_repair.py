"""`verify --repair` writes the rows that differ, and no others."""

from collections import Counter

import pytest

from harness.matrix import main_pairs, needs, ring, targets
from harness.runner import wait_until
from verify.support import COLUMNS, counts, listed, make_items, spoil

FULL_REPAIR = ("--repair", "--delete-extra")


def assert_unchanged(target, before):
    # PostgreSQL drops temporary tables a moment after their session has ended.
    wait_until(lambda: target.leftovers() == [], 5)
    assert target.state() == before


def record_writes(target):
    """Has the id of every row of `items` that is written or deleted added to `written`."""
    target.create("written", "id integer")
    for event, row in (("INSERT", "NEW"), ("UPDATE", "NEW"), ("DELETE", "OLD")):
        body = f"BEGIN INSERT INTO written VALUES ({row}.id); END"
        if target.family == "postgres":
            target.run(
                f"CREATE FUNCTION on_{event}() RETURNS trigger LANGUAGE plpgsql AS"
                f" 'BEGIN INSERT INTO public.written VALUES ({row}.id); RETURN NULL; END'"
            )
            body = f"EXECUTE FUNCTION on_{event}()"
        target.run(f"CREATE TRIGGER on_{event} AFTER {event} ON items FOR EACH ROW {body}")


@main_pairs
@needs(target="triggers")
def test_extra_rows_go_only_when_asked(copy, verify, source, target):
    make_items(source)
    copy.ok()
    spoil(target)
    record_writes(target)
    entry = verify.different("--repair").tables["items"]
    assert (counts(entry), entry["remaining"]) == ((1, 1, 2), 1)
    assert target.rows("items") == [*source.rows("items"), (99999, "stray", 0)]
    assert target.rows("written") == [(3,), (5,), (8,)]

    assert counts(verify.ok(*FULL_REPAIR).tables["items"]) == (0, 1, 0)
    assert target.rows("items") == source.rows("items")
    verify.ok(*FULL_REPAIR)
    assert target.rows("written") == [(3,), (5,), (8,), (99999,)]


def test_delete_extra_needs_repair(verify):
    verify.attempt("--delete-extra").misused("--repair")


@ring
def test_a_table_without_a_key_gets_the_right_number_of_each_row(copy, verify, source, target):
    rows = [(1, "a"), (1, "a"), (1, "a"), (2, "b"), (3, None), (None, None), (4, "d")]
    source.create("log", "n integer, note varchar(9)", rows)
    copy.ok()
    target.run("DELETE FROM log WHERE n = 1 OR n IS NULL")
    surplus = [(2, "b"), (3, ""), (4, "D"), (None, "x")]
    target.insert("log", [(1, "a"), *surplus])
    assert counts(verify.different("--repair").tables["log"]) == (3, 4, 0)
    assert Counter(target.rows("log")) == Counter(rows + surplus)
    verify.ok(*FULL_REPAIR)
    assert Counter(target.rows("log")) == Counter(rows)


@ring
def test_rows_outside_where_stay_as_they_are(copy, verify, source, target):
    make_items(source)
    copy.ok()
    spoil(target)
    target.insert("items", [(0, "stray", 0)])
    verify.ok(*FULL_REPAIR, "--where", "id < 6")
    assert target.rows("items")[:5] == source.rows("items")[:5]
    outside = [(8, None, 0), (99999, "stray", 0)]
    assert target.query("SELECT * FROM items WHERE id IN (8, 99999) ORDER BY id") == outside


@targets()
def test_a_row_that_drifted_out_of_where_is_brought_back(copy, verify, source, target):
    make_items(source)
    copy.ok()
    target.run("UPDATE items SET amount = 5000 WHERE id = 2")
    verify.ok("--repair", "--where", "amount < 100")
    assert target.rows("items") == source.rows("items")


@targets()
def test_columns_that_only_the_target_has_keep_their_values(copy, verify, source, target):
    make_items(source)
    copy.ok()
    spoil(target)
    target.run("ALTER TABLE items ADD COLUMN own integer DEFAULT 0", "UPDATE items SET own = 1")
    verify.ok(*FULL_REPAIR)
    assert target.rows("items") == [(*row, int(row[0] != 3)) for row in source.rows("items")]


def make_family(database, on_delete):
    make_items(database, 3)
    reference = f"FOREIGN KEY (item) REFERENCES items (id) ON DELETE {on_delete}"
    database.create("parts", f"id integer PRIMARY KEY, item integer, {reference}", [(1, 1), (2, 2)])


@targets()
@pytest.mark.parametrize("on_delete", ["CASCADE", "SET NULL", "NO ACTION"])
@needs(target="foreign_keys")
def test_nothing_is_deleted_by_cascade(verify, source, target, on_delete):
    make_items(source, 1)
    source.run("UPDATE items SET amount = 0")
    make_family(target, on_delete)
    before = target.state()
    verify.attempt(*FULL_REPAIR).failed("items", "parts")
    assert_unchanged(target, before)


@targets()
@needs(target="foreign_keys")
def test_parents_and_children_are_repaired_together(verify, source, target):
    for database in (source, target):
        make_family(database, "CASCADE")
    source.run(
        "INSERT INTO items VALUES (4, 'new', 0)",
        "UPDATE parts SET item = 4 WHERE id = 1",
        "DELETE FROM parts WHERE id = 2",
        "DELETE FROM items WHERE id < 3",
    )
    verify.ok(*FULL_REPAIR)
    assert target.rows("items") == source.rows("items")
    assert target.rows("parts") == [(1, 4)]


@targets()
def test_an_extra_row_gives_way_to_one_with_its_unique_value(verify, source, target):
    source.create("items", COLUMNS, [(1, "same", 0)])
    target.create("items", COLUMNS + ", UNIQUE (name)", [(2, "same", 0)])
    verify.attempt("--repair").failed("items")
    assert target.rows("items") == [(2, "same", 0)]
    verify.ok(*FULL_REPAIR)
    assert target.rows("items") == [(1, "same", 0)]


@targets()
def test_a_key_that_differs_only_in_case(verify, source, target):
    source.create("codes", "code varchar(9) PRIMARY KEY, n integer", [("a", 1), ("b", 2)])
    loose = target.pick(sqlite="COLLATE NOCASE", default="")
    target.create("codes", f"code varchar(9) {loose} PRIMARY KEY, n integer", [("A", 1), ("b", 2)])
    verify.ok(*FULL_REPAIR)
    assert target.rows("codes") == [("a", 1), ("b", 2)]


@targets()
def test_a_refused_row_undoes_the_whole_repair(verify, source, target):
    make_items(source)
    make_items(target, 10, COLUMNS + ", CHECK (amount < 200)")
    spoil(target)
    before = target.state()
    verify.attempt(*FULL_REPAIR).failed("items", 20)
    assert_unchanged(target, before)


@targets()
@pytest.mark.parametrize("point", ["staged", "table-applied"])
def test_a_killed_repair_changes_nothing(copy, verify, rowhaul, source, target, point):
    make_items(source)
    copy.ok()
    spoil(target)
    before = target.state()
    rowhaul.environment["ROWHAUL_FAIL_AT"] = f"{point}:1:kill"
    assert verify.attempt(*FULL_REPAIR).code == -9
    assert_unchanged(target, before)
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    verify.ok(*FULL_REPAIR)
    assert target.rows("items") == source.rows("items")


@ring
def test_a_query_is_repaired_in_many_batches(copy, verify, source, target):
    make_items(source, 3000)
    query = "SELECT id, name, amount FROM items WHERE id > :low"
    options = ("--query", query, "--param", "low=0", "--into", "items", "--key", "id")
    copy.ok(*options)
    target.run("UPDATE items SET id = -id WHERE id % 3 = 0", "UPDATE items SET amount = 0")
    result = verify.ok(*options, *FULL_REPAIR, "--memory", "64KiB", "--max-listed", 1)
    assert counts(result.tables["items"]) == (1000, 1000, 2000)
    assert len(listed(result.tables["items"])) == 3
    assert target.rows("items") == source.rows("items")


def test_an_absent_table_is_not_created(verify, source, target):
    make_items(source)
    verify.attempt("--repair").failed("items", "rowhaul copy")
    assert target.tables() == []

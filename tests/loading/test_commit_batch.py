"""--commit batch trades all-or-nothing for short transactions."""

import pytest

from harness.matrix import SERVERS, both_writes, targets
from loading.support import (
    CURSOR,
    ITEMS,
    LOOSE,
    REPLACE,
    UPSERT,
    assert_counts,
    at,
    create_stamped,
    ids,
    lock_waits,
    modes,
    numbered,
)

IN_TENS = ("--commit", "batch", "--write-batch-rows", 10)
CHECK = "CHECK (name <> 'bad')"


@targets()
@both_writes
def test_rows_and_counts_are_those_of_one_transaction(load, source, target):
    source.create("items", LOOSE, numbered(range(35), "first") + numbered(range(5, 40)))
    target.create("items", ITEMS, numbered(range(30, 45)))
    assert_counts(load.ok(*UPSERT, *IN_TENS), written=40, skipped=30, unchanged=10)
    assert target.rows("items") == numbered(range(5), "first") + numbered(range(5, 45))


@targets(SERVERS)
@both_writes
@modes("append", "upsert")
@pytest.mark.parametrize(("commit", "visible"), [("load", 0), ("batch", 30)])
def test_what_others_see_during_the_load(load, source, target, session, mode, commit, visible):
    source.create("items", ITEMS, numbered(range(1, 41)))
    # Enough rows that no server would rather scan the table than look a batch up.
    old = range(-2000, 1)
    target.create("items", ITEMS, numbered(old, "old"))
    target.run(target.pick(postgres="ANALYZE items", mysql="ANALYZE TABLE items"))
    application = session(target)
    application.run("BEGIN", "INSERT INTO items VALUES (35, 'theirs')")
    process = load.start(*mode, "--commit", commit, "--write-batch-rows", 10)
    load.wait_for(process, lambda: lock_waits(target))
    assert ids(target)[len(old) :] == list(range(1, visible + 1))
    application.run("ROLLBACK")
    assert_counts(load.rowhaul.finish(process).ok(), written=40)


@targets()
@both_writes
@modes("append", "upsert")
def test_a_failure_keeps_the_batches_before_it_and_counts_them(load, source, target, mode):
    source.create("items", ITEMS, [(n, "bad" if n == 35 else "new") for n in range(1, 41)])
    target.create("items", f"{ITEMS} {CHECK}", [(0, "old")])
    result = load.attempt(*mode, *IN_TENS).failed("items", 35)
    assert ids(target) == list(range(31))
    assert result.tables["items"]["written"] == 30
    load.assert_tidy()


@targets()
@both_writes
def test_a_replace_is_still_all_or_nothing(load, source, target):
    source.create("items", ITEMS, [(n, "bad" if n == 35 else "new") for n in range(1, 41)])
    target.create("items", f"{ITEMS} {CHECK}", [(0, "old")])
    load.refused(*REPLACE, *IN_TENS, naming=("items", 35))


@targets()
@both_writes
@pytest.mark.parametrize("columns", [ITEMS, LOOSE], ids=["keyed", "keyless"])
@pytest.mark.parametrize("earlier", [False, True], ids=["first", "later"])
def test_the_run_after_a_partial_one_loses_and_doubles_nothing(
    load, source, target, columns, earlier
):
    create_stamped(source, [(0, "old", at(0))], columns)
    create_stamped(target, columns=f"{columns} {CHECK}")
    if earlier:
        load.ok(*CURSOR)
    # The latest stamps come first, so a cursor that moved with a batch would pass the rest.
    rows = [(n, "bad" if n == 35 else "new", at(9000 - 60 * n)) for n in range(1, 41)]
    source.insert("items", rows)
    load.attempt(*CURSOR, *IN_TENS).failed("items")
    assert len(ids(target)) > 1
    source.run("UPDATE items SET name = 'new' WHERE id = 35")
    load.ok(*CURSOR, *IN_TENS)
    assert ids(target) == list(range(41))

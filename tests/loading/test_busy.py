"""One load for each table, across processes."""

import pytest

from harness.matrix import MYSQLS, POSTGRES, SERVERS, SQLITE, needs, targets
from loading.support import APPEND, ITEMS, LOOSE, REPLACE, UPSERT, ids, numbered

ONLY_ITEMS = ("-t", "items")


def assert_busy(result):
    result.failed("items", code=4, status="busy")


@targets()
@pytest.mark.parametrize(
    ("existing", "step", "mode"),
    [(False, "loaded", APPEND), (True, "before-commit", APPEND), (True, "loaded", REPLACE)],
    ids=["new", "append", "replace"],
)
@needs(target="sharing")
def test_the_second_load_does_nothing(load, source, target, new_database, existing, step, mode):
    source.create("items", LOOSE, numbered([1, 2]))
    if existing:
        target.create("items", LOOSE)
    first = load.held(step, *mode)
    load.source = new_database("sqlite")
    for table in ("aside", "items"):
        load.source.create(table, LOOSE, numbered([9]))
    assert_busy(load.attempt(*APPEND))
    load.release(first).ok()
    assert (target.tables(), ids(target)) == (["items"], [1, 2])


@targets()
@needs(target="sharing")
def test_the_same_command_twice_leaves_the_firsts_work_alone(load, source, target):
    source.create("items", ITEMS, numbered([1, 2]))
    first = load.held("loaded")
    assert_busy(load.attempt())
    load.release(first).ok()
    assert ids(target) == [1, 2]


@targets()
@needs(target="sharing")
def test_other_tables_and_dry_runs_go_on(load, source, target):
    for table in ("items", "others"):
        source.create(table, ITEMS, numbered([1, 2]))
        target.create(table, ITEMS, [(1, "old")])
    # SQLite has one writer at a time, so there the first is held before it writes.
    step = target.pick(sqlite="staged", default="before-commit")
    first = load.held(step, *UPSERT, *ONLY_ITEMS)
    load.attempt(*UPSERT, "-t", "others").ok()
    load.attempt(*UPSERT, *ONLY_ITEMS, "--dry-run").ok()
    assert (ids(target), ids(target, "others")) == ([1], [1, 2])
    load.release(first).ok()
    assert ids(target) == [1, 2]


@targets()
def test_a_table_of_that_name_in_another_database_is_free(load, source, target, new_database):
    source.create("items", ITEMS, numbered([1]))
    first = load.held("before-commit")
    load.target = new_database(target.engine)
    load.ok()
    load.release(first).ok()
    assert ids(target) == ids(load.target) == [1]


@targets(SERVERS)
def test_another_user_and_another_spelling_meet_the_same_lock(load, source, target):
    source.create("items", ITEMS, numbered([1]))
    target.create("items", ITEMS)
    first = load.held("before-commit")
    target.url = target.url_as("SELECT, INSERT ON items")
    schema = target.pick(postgres="public", mysql=target.name)
    assert_busy(load.attempt(*APPEND, *ONLY_ITEMS, "--into", "ITEMS", "--into-schema", schema))
    load.release(first).ok()


@targets(SQLITE)
def test_a_link_to_a_sqlite_file_meets_the_same_lock(load, source, target, tmp_path):
    source.create("items", ITEMS, numbered([1]))
    target.create("items", ITEMS, numbered([0]))
    first = load.held("staged", *UPSERT)
    link = tmp_path / "elsewhere" / "link.db"
    link.parent.mkdir()
    link.symlink_to(target.path)
    assert_busy(load.rowhaul.copy(source, link, *UPSERT))
    load.release(first).ok()


@targets(POSTGRES + MYSQLS[:1])
def test_a_busy_load_leaves_the_rejects_file_of_the_first(load, source, target):
    source.create("items", ITEMS, [(1, "fine"), (2, None)])
    target.create("items", f"{ITEMS} NOT NULL")
    options = ("--max-rejects", 1, "--rejects", load.rejects_file)
    first = load.held("before-commit", *options)
    assert_busy(load.attempt(*options))
    assert load.release(first).code == 3
    assert load.rejected_ids() == [2]


@targets()
def test_a_killed_load_frees_the_table(load, source, target):
    source.create("items", LOOSE, numbered([1, 2]))
    target.create("items", LOOSE, [(0, "old")])
    first = load.held("before-commit", *APPEND)
    first.kill()
    first.communicate()
    load.ok(*APPEND)
    assert ids(target) == [0, 1, 2]

"""Rows that the target has lost, and rows in it that are someone else's."""

import contextlib

import pytest

from faults.proxy import Proxy
from harness.databases import database_on
from harness.matrix import pairs, routes
from sync.support import ITEMS, Sync, keyless, ring

ROWS = [(number, "old") for number in range(1, 6)]


@routes([("postgres", "mariadb"), ("mariadb", "postgres")])
@pytest.mark.parametrize(
    "change",
    ["SELECT 1", "UPDATE items SET name = 'x' WHERE id = 1", "INSERT INTO items VALUES (9, '')"],
)
def test_a_target_that_is_emptied_under_a_running_sync_is_filled_again(
    source, target, sync, change
):
    source.create("items", ITEMS, ROWS)
    with sync.running() as process:
        sync.wait_for(process, "items")
        source.run("DELETE FROM items WHERE id = 5")
        sync.wait_for(process, "items")
        target.run("TRUNCATE TABLE items")
        source.run(change)
        sync.wait_for(process, "items")


@ring
def test_a_change_that_finds_no_row_brings_all_lost_rows_back(source, target, sync):
    source.create("items", ITEMS, ROWS)
    keyless(source, "events", "id int, name varchar(9)", ROWS)
    sync.catch_up()
    for change in ("UPDATE {} SET name = 'new' WHERE id = 1", "DELETE FROM {} WHERE id = 1"):
        for table in ("items", "events"):
            target.run(f"DELETE FROM {table} WHERE id < 4")
            source.run(change.format(table))
            assert f"{table} was compared with" in sync.matches().remarks


def test_a_target_that_is_emptied_after_a_run_with_deletes(source, target, sync):
    source.create("items", ITEMS, ROWS)
    sync.catch_up()
    source.run("DELETE FROM items WHERE id = 1")
    sync.catch_up()
    target.run("DELETE FROM items")
    sync.matches()
    source.run("DELETE FROM items")
    assert "compared with" not in sync.matches().remarks + sync.matches().remarks


@pairs(["mariadb"], ["postgres"])
def test_a_rejected_row_is_no_sign_of_loss(source, sync):
    source.create("items", ITEMS, [(1, "a"), (2, "nul\0")])
    assert sync.attempt("--until-caught-up", "--max-rejects", 1).code == 3
    source.insert("items", [(3, "nul\0")])
    assert sync.attempt("--until-caught-up", "--max-rejects", 1).code == 3
    source.run("UPDATE items SET name = 'mended' WHERE id = 2", "DELETE FROM items WHERE id = 3")
    assert "compared with" not in sync.matches().remarks


@pairs(["postgres", "mariadb"], ["postgres"])
@pytest.mark.parametrize("change", ["TRUNCATE TABLE items", "DROP TABLE items"])
@pytest.mark.parametrize("second_by", ["sync", "copy", "hand"])
def test_rows_of_a_second_source_are_not_deleted(rowhaul, source, target, sync, change, second_by):
    source.create("items", ITEMS, ROWS)
    sync.catch_up()
    second = database_on(source.server)
    second.create("items", ITEMS, [(10, "second's")])
    if second_by == "sync":
        Sync(rowhaul, second, target).catch_up("--mode", "append")
    elif second_by == "copy":
        rowhaul.copy(second, target, "--mode", "append").ok()
    else:
        target.insert("items", second.rows("items"))
    source.run(change)
    if change.startswith("DROP"):
        source.create("items", ITEMS, ROWS)
    sync.stops("--add-columns", naming=("table items", "copy would delete", "--recopy items"))
    assert target.rows("items") == [*ROWS, (10, "second's")]
    sync.matches("--add-columns", "--recopy", "items")
    if second_by == "sync":
        Sync(rowhaul, second, target).catch_up("--mode", "append")
        assert target.rows("items", "id") == [*source.rows("items", "id"), (10,)]
    second.drop()


@ring
def test_rows_that_the_sync_has_put_there_are_its_own(source, target, sync):
    source.create("parents", ITEMS, ROWS)
    child = "id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES parents (id) ON DELETE CASCADE"
    source.create("items", child, [(1, 1), (2, 1), (3, 2)])
    target.create("items", "id int PRIMARY KEY, p int", [(1, 0), (3, 2)])
    sync.catch_up("--mode", "upsert")
    source.run("DELETE FROM parents WHERE id = 1", "INSERT INTO items VALUES (4, 3), (5, 3)")
    source.run("UPDATE items SET id = 6 WHERE id = 5")
    sync.matches("--mode", "upsert")
    target.insert("items", [(99, 2)])
    source.run("TRUNCATE TABLE items")
    sync.stops("--mode", "upsert", naming=("more rows than the sync has counted",))
    target.run("DELETE FROM items WHERE id = 99")
    assert sync.matches("--mode", "upsert").tables["items"]["changes"]["truncates"] == 1


def test_a_replace_by_another_load_stops_it(rowhaul, source, target, sync, new_database):
    source.create("items", ITEMS, ROWS)
    sync.catch_up()
    other = new_database("sqlite")
    other.create("items", ITEMS, [(10, "other")])
    rowhaul.copy(other, target, "--mode", "replace").ok()
    sync.stops(naming=("table items", "another load", "--recopy items"))
    sync.matches("--recopy", "items")
    sync.matches()


@pairs(["mariadb"], ["postgres"])
@pytest.mark.parametrize("lost", ["request", "answer"])
def test_a_reject_counts_once_across_a_retry(rowhaul, source, target, sync, tmp_path, lost):
    source.create("items", ITEMS, [(1, "a")])
    sync.catch_up()
    sync.catch_up()
    source.insert("items", [(2, "fine"), (3, "nul\0")])
    with contextlib.closing(Proxy(target)) as proxy:
        proxy.lose_next_commit(lost)
        options = ("--until-caught-up", "--max-rejects", 1, "--rejects", "bad.jsonl")
        result = rowhaul.run("sync", source, proxy.url, "--json", *options)
        assert proxy.faults == 1
    counts = result.tables["items"]
    assert (result.code, counts["written"], counts["rejected"]) == (3, 1, 1)
    assert len((tmp_path / "bad.jsonl").read_text().splitlines()) == 1
    assert target.rows("items") == [(1, "a"), (2, "fine")]


@pairs(["postgres"], ["mariadb"])
def test_keys_that_only_the_target_finds_equal_are_not_made_one(source, target, sync):
    source.create("codes", "code varchar(9) PRIMARY KEY, n int", [("a", 1)])
    target.create("codes", "code varchar(9) COLLATE utf8mb4_general_ci PRIMARY KEY, n int")
    sync.catch_up("--mode", "upsert")
    source.run("INSERT INTO codes VALUES ('A', 2)")
    sync.stops("--mode", "upsert", naming=("table codes", "code='A'", "collation"))
    assert sync.attempt("--until-caught-up", "--mode", "upsert", "--max-rejects", 1).code == 3
    source.run("DELETE FROM codes WHERE n = 2")
    assert "compared with" not in sync.matches("--mode", "upsert").remarks
    source.run("UPDATE codes SET code = 'A'")
    sync.matches("--mode", "upsert")

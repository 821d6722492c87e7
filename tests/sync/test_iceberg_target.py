"""A part of this suite into Iceberg, and what a sync does only there."""

from decimal import Decimal

import pytest

from harness.http_front import Answer
from harness.matrix import targets
from harness.runner import wait_until
from lake.borrowing import borrow, into_iceberg
from lake.conftest import catalog  # noqa: F401
from sync.support import ITEMS, keyless, series

BORROWED = {
    "sync.test_changes": """
        inserts_updates_and_deletes_arrive_and_are_counted
        text_and_composite_keys_and_a_table_that_is_all_key
        truncate_is_applied_in_order
        without_a_key_one_of_two_equal_rows_goes
        a_large_value_that_the_log_leaves_out_is_kept""",
    "sync.test_cascades": "cascades_reach_every_level",
    "sync.test_kept_rows": "truncation_a_new_column_and_a_new_copy_lose_nothing",
    "sync.test_lifecycle": "drop_removes_all_but_the_tables it_keeps_other_runs_out",
    "sync.test_schema_changes": "migrations_under_a_running_sync a_number_becomes_text",
    "sync.test_table_changes": "a_renamed_table_is_renamed",
    "sync.test_values": "values_of_postgres",
    "sync.test_workload": "a_kill_around_a_commit_of_changes",
}
for module, names in BORROWED.items():
    borrow(globals(), module, *names.split())


@into_iceberg
def test_it_merges_files_and_expires_only_its_own_snapshots(source, target, sync, iceberg_spark):
    source.create("items", ITEMS)
    source.run(f"INSERT INTO items SELECT n, 'first' FROM {series(source, 200)}")
    target.url += "&commit_interval=1ms&keep_files=1ms"
    sync.catch_up()
    target.insert("items", [(-1, "theirs")])
    theirs = target.table("items").current_snapshot().snapshot_id
    with sync.running():
        for turn in range(45):
            source.run(f"UPDATE items SET name = '{turn}' WHERE id % 45 = {turn}")
            wait_for_name(target, str(turn))
    table = target.table("items")
    assert target.rows("items") == [(-1, "theirs"), *source.rows("items")]
    in_spark = iceberg_spark.sql(f"SELECT * FROM lake.{target.namespace}.items ORDER BY id")
    assert in_spark == target.rows("items")
    assert len(table.snapshots()) <= 32
    assert len(table.scan(snapshot_id=theirs).to_arrow()) == 201
    tasks = table.scan().plan_files()
    assert len(tasks) <= 4
    assert len({file.file_path for task in tasks for file in task.delete_files}) <= 4
    assert len(target.bucket.keys("items/data/")) < 90


def without_transactions(request, forward):
    return Answer(404) if "transactions" in request.path else forward(request)


def wait_for_name(target, name):
    wait_until(lambda: len(target.table("items").scan(f"name = '{name}'").to_arrow()))


@into_iceberg
def test_a_group_that_reached_only_some_tables_is_taken_back(source, target, sync, catalog):  # noqa: F811
    catalog.handle = without_transactions
    for table in ("a", "b"):
        keyless(source, table, "n int", [(1,)])
    sync.catch_up()
    source.run("BEGIN", "INSERT INTO a VALUES (2)", "INSERT INTO b VALUES (2)", "COMMIT")
    sync.killed_at("table-committed:1")
    assert (target.rows("a"), target.rows("b")) == ([(1,), (2,)], [(1,)])
    sync.matches()


@targets(["iceberg", "duckdb"])
def test_an_unbounded_decimal_that_outgrows_its_column_becomes_text(source, target, sync):
    source.create("t", "id int PRIMARY KEY, n numeric", [(1, 1.5)])
    sync.catch_up()
    source.run("INSERT INTO t VALUES (2, 1 / 3.0), (3, 1e30)")
    sync.catch_up()
    assert [(key, Decimal(text)) for key, text in target.rows("t")] == source.rows("t")


@into_iceberg
@pytest.mark.parametrize(
    ("change", "cause"), [("ADD made_day int", "cannot be named"), ("DROP made", "be dropped")]
)
def test_a_change_that_the_partitions_forbid_names_the_way_out(source, target, sync, change, cause):
    options = ("--partition-by", "day(made)", "--on-schema-change", "mirror")
    source.create("t", "id int PRIMARY KEY, made date", [(1, "2025-01-31")])
    sync.catch_up(*options)
    source.run(f"ALTER TABLE t {change}", "INSERT INTO t VALUES (2)")
    sync.stops(*options, "--until-caught-up", naming=(cause, "load it again"))


@into_iceberg
def test_a_table_that_is_restored_from_a_backup_is_compared(source, target, sync):
    source.create("t", ITEMS, [(1, "old")])
    sync.catch_up()
    source.run("UPDATE t SET name = 'new'")
    sync.catch_up()
    target.run("DROP TABLE t")
    target.create("t", "id bigint PRIMARY KEY, name text", [(1, "old")])
    sync.matches()


def renew_name(target):
    from pyiceberg.types import StringType

    with target.table("t").update_schema() as update:
        update.delete_column("name")
    with target.table("t").update_schema() as update:
        update.add_column("name", StringType())


@into_iceberg
def test_a_column_that_another_writer_adds_anew_is_filled_again(source, target, sync):
    source.create("t", ITEMS, [(1, "a"), (2, "b")])
    sync.catch_up()
    renew_name(target)
    assert "replaced the target's column name" in sync.catch_up().remarks
    sync.assert_equal()
    with sync.running() as process:
        source.insert("t", [(3, "c")])
        sync.wait_for(process)
        renew_name(target)
        source.insert("t", [(4, "d")])
        sync.wait_for(process)


@into_iceberg
def test_a_column_that_is_added_anew_during_a_commit(source, target, sync, catalog):  # noqa: F811
    source.create("t", ITEMS, [(1, "a")])
    sync.catch_up()
    source.insert("t", [(2, "b")])

    def overtake(request, forward):
        if b"add-snapshot" in request.body:
            catalog.handle = lambda request, forward: forward(request)
            renew_name(target)
        return forward(request)

    catalog.handle = overtake
    sync.catch_up()
    source.insert("t", [(3, "c")])
    sync.matches()


@into_iceberg
def test_a_refill_that_is_not_confirmed_is_not_taken_back(source, target, sync, catalog):  # noqa: F811
    catalog.handle = without_transactions
    source.create("t", ITEMS, [(1, "a")])
    sync.catch_up()
    renew_name(target)
    sync.killed_at("table-committed:1")
    sync.matches()


@into_iceberg
def test_a_column_that_the_sync_itself_renews_is_not_compared(source, target, sync):
    source.create("t", "id int PRIMARY KEY, n numeric", [(1, 1.5)])
    sync.catch_up()
    source.run("INSERT INTO t VALUES (2, 1 / 3.0), (3, 1e30)")
    assert "another writer" not in sync.catch_up().remarks + sync.catch_up().remarks
    assert target.table("t").schema().find_field("n").field_id == 3


@into_iceberg
def test_rows_that_a_rollback_brings_back_wait_for_a_recopy(source, target, sync):
    source.create("t", ITEMS, [(1, "a"), (2, "b")])
    sync.catch_up()
    first = target.table("t").current_snapshot().snapshot_id
    source.run("DELETE FROM t WHERE id = 2")
    sync.catch_up()
    target.table("t").manage_snapshots().rollback_to_snapshot(first).commit()
    sync.stops(naming=("rolled back", "more rows than the sync has counted", "--recopy t"))
    sync.matches("--recopy", "t")

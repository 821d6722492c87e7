"""A part of this suite into ClickHouse, and what a sync does only there."""

import time

from clickhouse.borrowing import borrow
from harness.matrix import routes
from sync.support import ITEMS, series, writing

from_postgres = routes([("postgres", "clickhouse")])
BORROWED = {
    "sync.test_changes": """
        inserts_updates_and_deletes_arrive_and_are_counted
        text_and_composite_keys_and_a_table_that_is_all_key
        truncate_is_applied_in_order
        without_a_key_one_of_two_equal_rows_goes
        a_large_value_that_the_log_leaves_out_is_kept""",
    "sync.test_cascades": "cascades_reach_every_level",
    "sync.test_kept_rows": "against_a_model truncation_a_new_column_and_a_new_copy_lose_nothing",
    "sync.test_lifecycle": "it_keeps_other_runs_out",
    "sync.test_schema_changes": """
        migrations_under_a_running_sync
        a_number_becomes_text
        a_rewrite_writes_only_what_differs""",
    "sync.test_table_changes": "a_renamed_table_is_renamed",
    "sync.test_values": "values_of_postgres",
    "sync.test_workload": "a_kill_around_a_commit_of_changes a_random_workload_with_random_kills",
}
for module, names in BORROWED.items():
    borrow(globals(), module, *names.split())


@from_postgres
def test_a_plain_select_never_has_a_row_twice_or_lacks_one(source, target, sync):
    source.create("t", "id int PRIMARY KEY, part int NOT NULL, turn int DEFAULT 0")
    source.run(f"INSERT INTO t SELECT n, n % 2 FROM {series(source, 300)}")
    target.url += "?commit_interval=1ms"
    options = ("--partition-by", "part")
    sync.catch_up(*options)

    def step(execute):
        execute("UPDATE t SET part = 1 - part, id = -id, turn = turn + 1 WHERE id % 7 = 0")
        time.sleep(0.01)

    seen = set()
    with sync.running(*options), writing(source, step):
        while len(seen) < 6:
            [(*rows, turns)] = target.query("SELECT count(), uniqExact(abs(id)), sum(turn) FROM t")
            assert rows == [300, 300]
            seen.add(turns)
    sync.matches(*options)


@from_postgres
def test_a_key_is_widened_and_renamed(source, target, sync):
    source.create("t", "id int PRIMARY KEY, day date", [(1, "2024-01-01")])
    sync.catch_up()
    source.run(
        "ALTER TABLE t RENAME id TO number",
        "ALTER TABLE t ALTER number TYPE bigint, ALTER day TYPE timestamp",
        "INSERT INTO t VALUES (5000000000, '2024-01-01 12:00')",
    )
    sync.matches()
    assert (target.primary_key("t"), target.columns("t")["number"].type) == (["number"], "Int64")


@from_postgres
def test_the_targets_own_columns_and_views_go_on(source, target, sync):
    source.create("items", ITEMS, [(1, "a"), (2, "b")])
    own = "id Int32, name Nullable(String), twice Int64 DEFAULT id * 2, tags Map(String, Int8)"
    target.run(f"CREATE TABLE items ({own} DEFAULT map()) ENGINE = ReplacingMergeTree ORDER BY id")
    target.run("CREATE MATERIALIZED VIEW seen ENGINE = Log AS SELECT name FROM items")
    sync.catch_up()
    target.run("ALTER TABLE items UPDATE twice = 0, tags = map('k', 1) WHERE id = 1")
    source.run("UPDATE items SET name = 'A' WHERE id = 1", "DELETE FROM items WHERE id = 2")
    source.insert("items", [(3, "c")])
    sync.catch_up()
    assert target.rows("items") == [(1, "A", 0, "{'k':1}"), (3, "c", 6, "{}")]
    assert target.value("SELECT count() FROM seen") == 4


@from_postgres
def test_the_plan_says_what_a_reader_sees_and_refuses_a_summing_table(source, target, sync):
    for table in "ab":
        source.create(table, "id int PRIMARY KEY, n int NOT NULL")
    assert "one table ahead of another" in sync.attempt("--dry-run").ok().remarks
    target.run("CREATE TABLE a (id Int32, n Int32) ENGINE = SummingMergeTree ORDER BY id")
    target.run("CREATE TABLE b (id Int32, n UInt8) ENGINE = ReplacingMergeTree(id, n) ORDER BY id")
    sync.stops(naming=("table a is a SummingMergeTree", "table b has a column that marks"))


@from_postgres
def test_an_array_and_a_partitions_column_come_to_take_null(source, target, sync):
    source.create("t", "id int PRIMARY KEY, part int NOT NULL, a int[] NOT NULL", [(1, 1, "{1}")])
    sync.catch_up("--partition-by", "part")
    source.run("ALTER TABLE t ALTER part DROP NOT NULL, ALTER a DROP NOT NULL")
    source.insert("t", [(2, None, None)])
    sync.catch_up("--partition-by", "part")
    assert target.rows("t") == [(1, 1, "[1]"), (2, None, None)]

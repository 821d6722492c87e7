"""Existing tables keep what they are, and their readers and other writers lose nothing."""

import threading
from datetime import UTC, datetime, timedelta

import pytest

from clickhouse.borrowing import into_clickhouse
from harness.runner import wait_until

COLUMNS = "id int PRIMARY KEY, day date NOT NULL, name text"
OWN = "id Int32, day Date32, name Nullable(String), extra Int32 DEFAULT id * 2"
UPSERT = ("--mode", "upsert")
OLD = [(1, "2024-01-01", "a"), (2, "2024-02-01", "b")]
NEW = [(2, "2024-03-01", "B"), (3, "2024-01-01", "c")]
ENGINES = {
    "partitioned": "MergeTree PARTITION BY toYYYYMM(day) ORDER BY (day, intHash32(id))",
    "replacing": "ReplacingMergeTree ORDER BY id SETTINGS index_granularity = 64",
    "expiring": "MergeTree ORDER BY id TTL toDate('2149-01-01') + id % 2 COMMENT 'ours'",
    "memory": "Memory",
}


def definition(target):
    return target.value("SHOW CREATE TABLE t")


@into_clickhouse
@pytest.mark.parametrize("engine", [*ENGINES, "projection"])
def test_each_mode_keeps_the_engine_and_its_settings(copy, source, target, engine):
    projection = ", PROJECTION p (SELECT * ORDER BY day)" * (engine == "projection")
    kind = ENGINES.get(engine, "MergeTree ORDER BY id")
    target.run(f"CREATE TABLE t ({OWN}{projection}) ENGINE = {kind}")
    before = definition(target)
    source.create("t", COLUMNS, OLD)
    copy.ok("--mode", "append")
    target.run("ALTER TABLE t UPDATE extra = -1 WHERE id = 2")
    source.run("DELETE FROM t")
    source.insert("t", NEW)
    copy.ok(*UPSERT)
    assert target.rows("t", "id", "name", "extra") == [(1, "a", 2), (2, "B", -1), (3, "c", 6)]
    copy.ok("--mode", "replace")
    assert target.rows("t", "id", "name") == [(2, "B"), (3, "c")]
    assert definition(target) == before


@into_clickhouse
def test_an_upsert_leaves_one_of_the_versions_that_wait_for_a_merge(copy, source, target):
    target.run(f"CREATE TABLE t ({OWN}) ENGINE = {ENGINES['replacing']}", "SYSTEM STOP MERGES t")
    for name in "xa":
        target.run(f"INSERT INTO t VALUES (1, '2024-01-01', '{name}', {ord(name)})")
    source.create("t", COLUMNS, OLD[:1])
    copy.ok(*UPSERT)
    assert target.rows("t", "name", "extra") == [("a", ord("a"))]


@into_clickhouse
def test_a_materialized_view_sees_new_rows_and_outlasts_a_replace(copy, source, target):
    source.create("t", COLUMNS, OLD)
    copy.ok()
    target.run("CREATE MATERIALIZED VIEW seen ENGINE = Log AS SELECT id, name FROM t")
    assert "does not see a replace" in copy.ok("--mode", "replace").tables["t"]["write_reason"]
    source.run("UPDATE t SET name = 'A' WHERE id = 1")
    assert "in steps" in copy.ok(*UPSERT).tables["t"]["write_reason"]
    assert target.rows("t", "id", "name") == [(1, "A"), (2, "b")]
    assert target.query("SELECT * FROM seen") == [(1, "A")]


@into_clickhouse
def test_partitions(copy, source, target):
    source.create("t", COLUMNS, OLD)
    copy.ok("--partition-by", "month(day),name")
    own = "FROM system.tables WHERE database = currentDatabase() AND name = 't'"
    assert target.value(f"SELECT partition_key {own}") == "(toYYYYMM(day), name)"
    copy.refused(*UPSERT, "--partition-by", "year(day)", naming=("not partitioned as",))
    source.run("UPDATE t SET day = '2025-05-05', name = NULL WHERE id = 1")
    copy.ok(*UPSERT, "--partition-by", "month(day),name")
    assert target.rows("t", "id", "name") == [(1, None), (2, "b")]


@into_clickhouse
def test_detached_parts_outlast_an_upsert(copy, source, target):
    source.create("t", COLUMNS, OLD)
    copy.ok("--partition-by", "month(day)")
    target.run("ALTER TABLE t DETACH PARTITION 202401")
    source.run("DELETE FROM t WHERE id = 1", "UPDATE t SET name = 'B'")
    copy.ok(*UPSERT)
    target.run("ALTER TABLE t ATTACH PARTITION 202401")
    assert target.rows("t", "id", "name") == [(1, "a"), (2, "B")]


@into_clickhouse
@pytest.mark.parametrize("step", [b"ATTACH PARTITION", b"_rowhaul_commit_", b"EXCHANGE"])
def test_another_writers_row_outlasts_an_exchange(copy, source, target, front, step):
    source.create("t", COLUMNS, OLD)
    copy.ok()
    source.run("UPDATE t SET name = 'B' WHERE id = 2")

    def overtake(request, forward):
        if step in request.body and not request.body.startswith(b"SELECT"):
            front.handle = lambda request, forward: forward(request)
            target.insert("t", [(9, "2024-01-01", "theirs")] * 2)
        return forward(request)

    front.handle = overtake
    copy.ok(*UPSERT)
    assert target.rows("t", "id", "name") == [(1, "a"), (2, "B"), (9, "theirs"), (9, "theirs")]


@into_clickhouse
@pytest.mark.parametrize("into", ["/* ours */`t`", "feed"])
def test_an_insert_that_is_under_way_at_the_commit_stays(copy, source, target, front, into):
    source.create("t", COLUMNS, OLD)
    copy.ok()
    if into == "feed":
        target.run("CREATE TABLE feed AS t ENGINE = Null")
        target.run("CREATE MATERIALIZED VIEW feeding TO t AS SELECT * FROM feed")
    source.run("UPDATE t SET name = 'B' WHERE id = 2")
    slow = f"INSERT INTO {into} SELECT 9 + sleep(0.7), '2024-01-01', 'theirs'"
    writer = threading.Thread(target=target.run, args=(slow,))
    running = "SELECT count() FROM system.processes WHERE query_kind = 'Insert'"

    def overtake(request, forward):
        if request.body.startswith((b"EXCHANGE", f"DELETE FROM `{target.name}`.`t`".encode())):
            writer.start()
            wait_until(lambda: target.value(running))
        return forward(request)

    front.handle = overtake
    copy.ok(*UPSERT)
    writer.join()
    assert target.rows("t", "id", "name") == [(1, "a"), (2, "B"), (9, "theirs")]


@into_clickhouse
def test_an_upsert_keeps_materialized_values_that_it_cannot_compute(copy, source, target):
    own = "raw String EPHEMERAL, kept String MATERIALIZED raw, big String MATERIALIZED upper(name)"
    target.run(f"CREATE TABLE t (id Int32, name String, {own}) ENGINE = MergeTree ORDER BY id")
    target.run("INSERT INTO t (id, name, raw) VALUES (1, 'old', 'raw')")
    source.create("t", "id int PRIMARY KEY, name text", [(1, "a"), (2, "b")])
    copy.ok(*UPSERT)
    assert target.rows("t", "id", "kept", "big") == [(1, "raw", "A"), (2, "", "B")]


@into_clickhouse
def test_an_engine_that_would_merge_two_keys_is_refused(copy, source, target):
    target.run(f"CREATE TABLE t ({OWN}) ENGINE = ReplacingMergeTree ORDER BY toYear(day)")
    source.create("t", COLUMNS, OLD)
    copy.refused("--mode", "append", naming=("ORDER BY lacks id",))


@into_clickhouse
def test_a_row_is_not_added_behind_the_mark_of_its_deletion(copy, source, target):
    columns = f"{OWN}, gone UInt8 DEFAULT 0"
    target.run(f"CREATE TABLE t ({columns}) ENGINE = ReplacingMergeTree(extra, gone) ORDER BY id")
    target.run("INSERT INTO t VALUES (1, '2024-01-01', 'old', 99, 1)")
    source.create("t", COLUMNS, OLD[:1])
    copy.ok("--mode", "append")
    assert target.query("SELECT name FROM t FINAL") == [("a",)]


@into_clickhouse
def test_an_engine_that_cannot_delete_is_refused_before_the_commit(copy, source, target):
    target.create("base", COLUMNS, OLD)
    target.run(f"CREATE TABLE t AS base ENGINE = Merge({target.name}, '^base$')")
    source.create("t", COLUMNS, NEW)
    copy.refused("--mode", "replace", naming=("cannot delete rows",))


@into_clickhouse
@pytest.mark.parametrize("condition", ["now64(3) < '{}'", "id IN (SELECT id FROM chosen)"])
def test_a_replaced_part_is_chosen_once(copy, source, target, front, condition):
    source.create("t", COLUMNS, OLD)
    copy.ok()
    target.create("chosen", "id int", [(1,), (2,)])
    soon = datetime.now(UTC) + timedelta(seconds=2 * ("now" in condition))

    def change_the_answer(request, forward):
        if b"DELETE FROM" in request.body:
            target.run("TRUNCATE TABLE chosen")
            wait_until(lambda: datetime.now(UTC) > soon)
        return forward(request)

    front.handle = change_the_answer
    copy.ok("--replace-where", condition.format(soon.replace(tzinfo=None)))
    assert len(target.rows("t")) == 2


@into_clickhouse
def test_a_failed_load_takes_its_new_column_back(copy, source, target):
    target.create("t", "id int PRIMARY KEY", [(1,)])
    source.create("t", COLUMNS, OLD)
    copy.refused("--mode", "append", "--add-columns", naming=("already has a row",))


@into_clickhouse
def test_columns_with_the_names_of_helpers(copy, source, target):
    source.create("t", "_key int PRIMARY KEY, step int, _count int, _new int", [(1, 1, 1, 1)])
    copy.ok()
    source.run("UPDATE t SET step = 2", "INSERT INTO t VALUES (2, 2, 2, 2)")
    copy.ok(*UPSERT)
    assert target.rows("t") == source.rows("t")


@into_clickhouse
def test_a_lock_from_another_machine_holds_while_it_is_renewed(copy, source, target, front):
    source.create("t", COLUMNS, OLD)
    copy.rowhaul.environment["ROWHAUL_FAIL_AT"] = "loaded:1:kill"
    copy.attempt()
    del copy.rowhaul.environment["ROWHAUL_FAIL_AT"]
    for lock in (name for name in target.names() if "_lock_" in name):
        [holder] = target.columns(lock)
        target.run(f'ALTER TABLE {lock} ADD COLUMN "far away" UInt8, DROP COLUMN "{holder}"')
    assert copy.attempt().report["status"] == "busy"

    def age(request, forward):
        request.body = request.body.replace(b"now() - meta", b"now() + 61 - meta")
        return forward(request)

    front.handle = age
    copy.ok()
    assert len(target.rows("t")) == 2

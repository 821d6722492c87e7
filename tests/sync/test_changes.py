import pytest

from harness.matrix import pairs, sources
from sync.support import ITEMS, from_postgres, keyless, ring, series

both_cdc_writes = pytest.mark.parametrize("cdc_write", ["batch", "bulk"])


@pairs(["postgres", "mysql", "mariadb"])
@both_cdc_writes
def test_inserts_updates_and_deletes_arrive_and_are_counted(source, sync, cdc_write):
    source.create("items", ITEMS, [(1, "a"), (2, "b"), (3, "c")])
    assert sync.matches().tables["items"]["written"] == 3
    source.insert("items", [(4, "d"), (5, None)])
    source.run("UPDATE items SET name = 'B' WHERE id = 2", "DELETE FROM items WHERE id = 3")
    source.run("BEGIN", "DELETE FROM items", "ROLLBACK")
    entry = sync.matches("--cdc-write", cdc_write).tables["items"]
    assert entry["changes"] == {"inserts": 2, "updates": 1, "deletes": 1, "truncates": 0}
    assert (entry["cdc_write"], entry["written"]) == (cdc_write, 4)
    assert sync.matches().tables["items"]["read"] == 0


@ring
def test_keys_that_change_come_back_or_swap_unique_values(source, sync):
    rows = [(number, f"n{number}") for number in range(1, 7)]
    source.create("items", "id int PRIMARY KEY, name varchar(40) UNIQUE", rows)
    sync.catch_up()
    source.run(
        "UPDATE items SET id = 10 WHERE id = 1",
        "UPDATE items SET id = 1 WHERE id = 2",
        "INSERT INTO items VALUES (7, 'first')",
        "DELETE FROM items WHERE id = 7",
        "INSERT INTO items VALUES (7, 'second')",
        "DELETE FROM items WHERE id = 3",
        "INSERT INTO items VALUES (3, 'again')",
        "INSERT INTO items VALUES (8, 'brief')",
        "DELETE FROM items WHERE id = 8",
        "UPDATE items SET name = 'spare' WHERE id = 4",
        "UPDATE items SET name = 'n4' WHERE id = 5",
        "UPDATE items SET name = 'n5' WHERE id = 4",
    )
    sync.matches()


@ring
def test_text_and_composite_keys_and_a_table_that_is_all_key(source, sync):
    source.create("codes", "code varchar(9) PRIMARY KEY, n int", [("a", 1), ("b", 2)])
    source.create("links", "a int, b int, PRIMARY KEY (a, b)", [(1, 1), (1, 2)])
    sync.catch_up()
    source.run(
        "UPDATE codes SET code = 'A' WHERE code = 'a'",
        "UPDATE links SET b = 3 WHERE b = 1",
        "DELETE FROM links WHERE b = 2",
        "INSERT INTO links VALUES (1, 2)",
    )
    sync.matches()


@ring
def test_truncate_is_applied_in_order(source, sync):
    source.create("items", ITEMS, [(1, "a"), (2, "b")])
    source.create("others", ITEMS, [(1, "stays")])
    sync.catch_up()
    source.run("INSERT INTO items VALUES (3, 'c')", "TRUNCATE TABLE items")
    source.insert("items", [(1, "new")])
    assert sync.matches().tables["items"]["changes"]["truncates"] == 1


@ring
def test_without_a_key_one_of_two_equal_rows_goes(source, sync):
    rows = [(1, "a", 0.1)] * 3 + [(None, None, None)] * 2 + [(1, "A", 0.1), (2, "b", 2.5)]
    keyless(source, "events", "n int, name varchar(9), x double precision", rows)
    sync.catch_up()
    one = source.pick(
        postgres="ctid = (SELECT min(ctid) FROM events WHERE {})", mysql="{} LIMIT 1"
    ).format
    source.run("DELETE FROM events WHERE " + one("n = 1 AND ascii(name) = 97"))
    sync.matches()
    source.run("UPDATE events SET name = 'x' WHERE " + one("n IS NULL"))
    source.run("INSERT INTO events VALUES (2, 'b', 2.5)", "UPDATE events SET n = 3 WHERE n = 1")
    sync.matches()


@from_postgres
@pytest.mark.parametrize("memory", ["64MiB", "64KiB"])
def test_a_large_value_that_the_log_leaves_out_is_kept(source, sync, memory):
    source.create("docs", "id int PRIMARY KEY, n int, a text, b text")
    source.run("ALTER TABLE docs ALTER a SET STORAGE EXTERNAL, ALTER b SET STORAGE EXTERNAL")
    source.insert("docs", [(n, 0, f"a{n}" * 3000, f"b{n}" * 3000) for n in range(1, 8)])
    sync.catch_up()
    source.insert("docs", [(8, 0, "new" * 3000, "b" * 9000)])
    source.run(
        "UPDATE docs SET n = 1 WHERE id IN (1, 8)",
        "UPDATE docs SET a = repeat('x', 9000) WHERE id IN (1, 2)",
        "UPDATE docs SET b = 'short' WHERE id = 2",
        "UPDATE docs SET id = 30 WHERE id = 3",
        "UPDATE docs SET id = 3, n = 5 WHERE id = 4",
        "UPDATE docs SET id = 4 WHERE id = 30",
        "UPDATE docs SET n = 6 WHERE id = 4",
        "UPDATE docs SET id = 50 WHERE id = 5",
        "UPDATE docs SET id = 5 WHERE id = 50",
        "UPDATE docs SET id = 60, b = NULL WHERE id = 6",
        "INSERT INTO docs VALUES (6, 0, 'other', 'row')",
        "UPDATE docs SET id = 80 WHERE id = 8",
    )
    sync.matches("--memory", memory)


def test_generated_columns_are_worked_out_for_another_engine(source, sync):
    source.run(
        "CREATE TABLE t (id int PRIMARY KEY, a text, b int,"
        " size int GENERATED ALWAYS AS (length(a) + b) STORED,"
        " twice int GENERATED ALWAYS AS (b * 2) VIRTUAL)",
        "ALTER TABLE t ALTER a SET STORAGE EXTERNAL",
        "INSERT INTO t VALUES (1, repeat('a', 9000), 1)",
    )
    sync.catch_up()
    source.run("INSERT INTO t VALUES (2, 'it''s', 2), (3, NULL, 3)", "UPDATE t SET b = b + 10")
    sync.matches()


@sources(["mysql", "mariadb"])
def test_generated_and_invisible_columns_of_mysql(source, sync):
    source.create(
        "t",
        "id int PRIMARY KEY, b int, s int AS (b + 1) STORED, v int AS (b * 2) VIRTUAL,"
        " hidden int DEFAULT 7 INVISIBLE, note varchar(2000)",
    )
    hidden_index = source.pick(mysql="INDEX ((b + 5))", mariadb="UNIQUE (note)")
    source.run(f"ALTER TABLE t ADD {hidden_index}", "INSERT INTO t (id, b) VALUES (1, 1), (3, 3)")
    sync.catch_up()
    source.run("INSERT INTO t (id, b) VALUES (2, 2)", "UPDATE t SET b = b + 10")
    source.run("DELETE FROM t WHERE id = 3")
    sync.matches()


@pairs(["postgres"], ["postgres", "sqlite"])
def test_a_deferrable_key_may_be_there_twice_within_a_transaction(source, sync):
    keyless(source, "t", "id int PRIMARY KEY DEFERRABLE, n int", [(1, 1), (2, 2), (3, 3)])
    sync.catch_up()
    source.run("UPDATE t SET id = id + 1")
    sync.matches()


@pairs(["postgres", "mariadb"], ["sqlite"])
def test_a_unique_index_serves_as_the_key(source, target, sync):
    source.create("t", "code int NOT NULL, n int", [(1, 1), (2, 2)])
    source.run("CREATE UNIQUE INDEX by_code ON t (code)")
    if source.family == "postgres":
        source.run("ALTER TABLE t REPLICA IDENTITY USING INDEX by_code")
    sync.catch_up()
    source.run("UPDATE t SET code = 3 WHERE code = 1", "UPDATE t SET n = 9")
    sync.matches()
    assert target.primary_key("t") == ["code"]


@pairs(["postgres"], ["postgres"])
def test_an_identity_that_cannot_be_updated_still_changes(source, sync):
    source.create("t", "code int PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY")
    source.run("INSERT INTO t (code) VALUES (1), (2)")
    sync.catch_up()
    source.run("UPDATE t SET n = DEFAULT WHERE code = 1")
    sync.matches()


@ring
@pytest.mark.parametrize(
    ("rule", "name", "skipped"), [("skip", "target's", 1), ("overwrite", "source's", 0)]
)
def test_the_duplicate_rule_holds_for_changes(source, target, sync, rule, name, skipped):
    source.create("items", ITEMS, [(1, "a")])
    sync.catch_up()
    target.insert("items", [(2, "target's")])
    source.insert("items", [(2, "source's"), (3, "c")])
    sync.stops(naming=("items", "id=2", "--on-duplicate"))
    assert len(target.rows("items")) == 2
    assert sync.catch_up("--on-duplicate", rule).tables["items"]["skipped"] == skipped
    assert target.rows("items") == [(1, "a"), (2, name), (3, "c")]


@ring
def test_a_row_that_the_target_lost_comes_back_when_it_changes(source, target, sync):
    source.create("items", ITEMS, [(1, "a"), (2, "b"), (3, "c")])
    sync.catch_up()
    target.run("DELETE FROM items WHERE id < 3")
    source.run("UPDATE items SET name = 'x'", "DELETE FROM items WHERE id = 2")
    sync.matches()


@pairs(["mysql"], ["postgres"])
def test_a_value_that_the_target_cannot_hold_stops_it_or_is_set_aside(
    source, target, sync, tmp_path
):
    source.create("items", ITEMS, [(1, "a")])
    sync.catch_up()
    source.insert("items", [(2, "fine"), (3, "nul\0")])
    sync.stops(naming=("items", "name", "id=3", "--max-rejects"))
    assert target.rows("items") == [(1, "a")]
    result = sync.attempt("--until-caught-up", "--max-rejects", 1, "--rejects", "bad.jsonl")
    assert (result.code, result.tables["items"]["rejected"]) == (3, 1)
    assert '"id":3' in (tmp_path / "bad.jsonl").read_text()
    assert target.rows("items") == [(1, "a"), (2, "fine")]


@pairs(["mysql"], ["postgres"])
def test_the_rejects_of_a_snapshot_are_kept(source, sync, tmp_path):
    source.create("items", ITEMS, [(1, "a"), (2, "nul\0")])
    assert sync.attempt("--until-caught-up", "--max-rejects", 1).code == 3
    [rejects] = tmp_path.glob("rejects-*.jsonl")
    assert '"id":2' in rejects.read_text()


@ring
def test_a_map_applies_to_changes(source, target, sync):
    source.create("items", ITEMS, [(1, "a")])
    keyless(source, "events", "id int, name varchar(9)", [(1, "a"), (1, "a")])
    options = ("--map", "label=name", "--map", "origin={value: shop}")
    sync.catch_up(*options)
    source.run("UPDATE items SET name = 'b'", "UPDATE events SET name = 'b'")
    sync.catch_up(*options)
    assert target.rows("items", "id", "label", "origin") == [(1, "b", "shop")]
    assert target.rows("events", "id", "label", "origin") == [(1, "b", "shop")] * 2


@ring
def test_a_transaction_larger_than_memory_is_applied_whole(source, target, sync):
    source.create("items", ITEMS)
    sync.catch_up()
    source.run(f"INSERT INTO items SELECT n, 'row' FROM {series(source, 9000)}")
    sync.killed_at("changes-applied:3", "--until-caught-up", "--memory", "256KiB")
    assert target.rows("items") == []
    sync.matches("--memory", "256KiB")


def test_the_slot_follows_a_backlog(source, sync):
    source.create("items", "id int PRIMARY KEY, body text")
    sync.catch_up()
    source.run(
        "INSERT INTO items SELECT n, repeat(md5(n::text), 30) FROM generate_series(1, 12000) n"
    )
    source.run("DELETE FROM items WHERE id > 10")
    sync.killed_at("changes-committed:1", "--until-caught-up")
    position = sync.matches().report["sync"]["position"]
    assert source.value("SELECT confirmed_flush_lsn::text FROM pg_replication_slots") == position


@ring
def test_odd_names_chosen_columns_and_other_spellings(source, target, sync):
    source.create("Order Lines", '"LineId" int PRIMARY KEY, "a""b" int, secret int', [(1, 1, 1)])
    options = ("--names", "lower", "--columns", 'LineId,a"b')
    sync.catch_up(*options)
    source.run('UPDATE "Order Lines" SET "a""b" = 5', 'INSERT INTO "Order Lines" VALUES (2, 2, 2)')
    sync.catch_up(*options)
    assert target.rows("order lines") == [(1, 5), (2, 2)]

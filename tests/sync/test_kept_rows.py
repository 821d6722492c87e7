"""A sync that keeps deleted rows, or all versions."""

import random
from datetime import timedelta

import pytest

from loading.test_history import versions
from sync.support import ITEMS, contents, from_mysqls, from_postgres, keyless, ring, series
from sync.test_cascades import family

MARK, HISTORY, IGNORE = ("--deletes", "mark"), ("--mode", "history"), ("--deletes", "ignore")
ENDS = {MARK: "_deleted_at", HISTORY: "_valid_to"}
ways = pytest.mark.parametrize("way", ENDS, ids=["mark", "history"])


def assert_current(sync, way, *tables):
    for table in tables or ["items"]:
        rows = contents(sync.target, table, *sync.source.columns(table), ENDS[way])
        current = {row[:-1]: count for row, count in rows.items() if row[-1] is None}
        assert current == contents(sync.source, table), table


def names_by_id(target):
    return {number: [name for name, _ in each] for number, each in versions(target).items()}


@ring
@pytest.mark.parametrize("way", [MARK, HISTORY, IGNORE], ids=["mark", "history", "ignore"])
@pytest.mark.parametrize("write", ["batch", "bulk"])
def test_against_a_model(source, target, sync, way, write):
    """Each transaction counts, however many are applied together."""
    chance, options = random.Random(3), (*way, "--cdc-write", write or "batch")
    source.create("items", ITEMS, [(0, "a"), (1, "b")])
    rows, history = {0: "a", 1: "b"}, {0: ["a"], 1: ["b"]}
    sync.catch_up(*options)
    for _ in range(3):
        for _ in range(40):
            statements = []
            for _ in range(chance.randint(1, 3)):
                number, other, name = chance.randrange(6), chance.randrange(6), chance.choice("abA")
                statements.append(
                    chance.choice(
                        [
                            f"DELETE FROM items WHERE id = {number}",
                            f"UPDATE items SET name = '{name}' WHERE id = {number}",
                        ]
                    )
                )
                if chance.random() < 0.5:
                    statements.append(f"DELETE FROM items WHERE id = {other}")
                    statements.append(
                        chance.choice(
                            [
                                f"INSERT INTO items VALUES ({other}, '{name}')",
                                f"UPDATE items SET id = {other} WHERE id = {number}",
                            ]
                        )
                    )
            source.run("BEGIN", *statements, "COMMIT")
            before, rows = rows, dict(source.rows("items"))
            for number, name in rows.items() - before.items():
                history.setdefault(number, []).append(name)
        sync.killed_at("before-changes-commit:1", *options)
        sync.catch_up(*options)
        if way == HISTORY:
            assert names_by_id(target) == history
        else:
            last = {number: names[-1] for number, names in history.items()}
            assert dict(target.rows("items", "id", "name")) == last
        if way != IGNORE:
            assert_current(sync, way)


@ring
@ways
def test_truncation_a_new_column_and_a_new_copy_lose_nothing(rowhaul, source, target, sync, way):
    source.create("items", ITEMS, [(1, "a"), (2, "b")])
    sync.catch_up(*way)
    source.run("INSERT INTO items VALUES (3, 'c')", "TRUNCATE items")
    source.run("INSERT INTO items VALUES (2, 'B')", "ALTER TABLE items ADD size int")
    source.run("INSERT INTO items VALUES (4, 'd', 4)")
    remarks = sync.catch_up(*way).remarks
    assert_current(sync, way)
    # PostgreSQL's catalog cannot tell this truncation from a rewrite.
    assert ("is not kept" in remarks) == (source.family == "postgres")
    passing = set() if source.family == "postgres" else {3}
    source.run("DELETE FROM items WHERE id = 4", "UPDATE items SET size = 2")
    sync.catch_up(*way, "--recopy", "items")
    source.run("UPDATE items SET size = 3")
    sync.catch_up(*way)
    assert_current(sync, way)
    assert {number for (number,) in target.rows("items", "id")} == {1, 2, 4} | passing
    rowhaul.run("verify", source, target, "--json", *way).ok_verified()
    sync.attempt(*way, "--finish").misused("--drop")


@from_postgres
@ways
def test_large_values_that_the_log_leaves_out_are_kept(source, target, sync, way):
    source.create("items", f"{ITEMS}, body text")
    source.run("ALTER TABLE items ALTER body SET STORAGE EXTERNAL")
    source.insert("items", [(n, "a", str(n) * 9000) for n in (1, 2, 3)])
    sync.catch_up(*way)
    source.run(
        "UPDATE items SET name = 'b'",
        "UPDATE items SET id = 9 WHERE id = 1",
        "UPDATE items SET id = 1, name = 'c' WHERE id = 2",
        "DELETE FROM items WHERE id = 3",
    )
    sync.catch_up(*way)
    assert_current(sync, way)
    assert {len(body) for (body,) in target.rows("items", "body")} == {9000}


@from_mysqls
@ways
def test_cascades(source, target, sync, way):
    family(source)
    sync.catch_up(*way)
    source.run(
        "DELETE FROM parents WHERE id = 2",
        "UPDATE parents SET id = 30 WHERE id = 3",
        "UPDATE children SET id = 40 WHERE id = 4",
        *(
            "BEGIN",
            "INSERT INTO children VALUES (50, 5)",
            "UPDATE parents SET id = 50 WHERE id = 5",
        ),
        "COMMIT",
    )
    sync.catch_up(*way)
    assert_current(sync, way, "parents", "children", "toys", "notes")
    assert len({row[0] for row in target.rows("children")}) == 12


@from_mysqls
@ways
def test_a_key_that_changes_only_its_case(source, sync, way):
    source.create("items", "id varchar(9) PRIMARY KEY, name varchar(9)", [("a", "x")])
    sync.catch_up(*way)
    source.run(*(f"UPDATE items SET id = '{key}', name = '{n}'" for n, key in enumerate("AaA")))
    sync.catch_up(*way)
    assert_current(sync, way)


@pytest.mark.parametrize("target", ["postgres", "mariadb"], indirect=True)
def test_a_transaction_that_is_larger_than_memory_makes_one_version(source, target, sync):
    source.create("items", ITEMS)
    source.run(f"INSERT INTO items SELECT n, 'a' FROM {series(source, 3000)}")
    sync.catch_up(*HISTORY)
    source.run("BEGIN", "UPDATE items SET name = 'b'", "UPDATE items SET name = 'c'")
    source.run("DELETE FROM items WHERE id > 2000", "COMMIT")
    sync.catch_up(*HISTORY, "--memory", "256KiB")
    assert names_by_id(target) == {n: ["a", "c"] if n <= 2000 else ["a"] for n in range(1, 3001)}


@pytest.mark.parametrize("target", ["postgres"], indirect=True)
def test_a_version_has_its_commits_time_and_a_refused_row_makes_none(source, target, sync):
    source.create("items", ITEMS, [(1, "a")])
    sync.catch_up(*HISTORY)
    target.run("ALTER TABLE items ADD CHECK (name <> 'bad')")
    source.run(*(f"UPDATE items SET name = '{name}'" for name in ("b", "bad", "c")))
    committed = source.value("SELECT clock_timestamp()")
    options = (*HISTORY, "--max-rejects", 1, "--on-schema-change", "stop")
    assert sync.attempt(*options, "--until-caught-up").code == 3
    assert names_by_id(target) == {1: ["a", "b", "c"]}
    assert timedelta(0) < committed - target.value("SELECT max(_valid_from) FROM items")


def test_a_running_sync_can_begin_to_mark(source, target, sync):
    source.create("items", ITEMS, [(1, "a"), (2, "b")])
    sync.catch_up()
    source.run("DELETE FROM items WHERE id = 1")
    sync.catch_up(*MARK)
    assert_current(sync, MARK)
    sync.stops(naming=("more rows than the sync has counted",))
    assert len(target.rows("items")) == 2


def test_without_a_key_rows_cannot_be_kept_but_can_be_stamped(source, target, sync):
    keyless(source, "items", "id int", [(1,), (2,)])
    for way in (MARK, HISTORY, IGNORE):
        sync.stops(*way, naming=("no key",))
    sync.catch_up("--map", "run={run: id}")
    source.run("DELETE FROM items WHERE id = 1")
    assert "copied again" not in sync.catch_up("--map", "run={run: id}").remarks
    assert target.rows("items", "id") == [(2,)]

"""Incremental loads lose no row and double none."""

import pytest

from harness.matrix import POSTGRES, SERVERS, both_writes, main_pairs, ring, sources, targets
from loading.support import (
    APPEND,
    CURSOR,
    ITEMS,
    LOOSE,
    REPLACE,
    assert_counts,
    at,
    create_stamped,
    ids,
    stamp_type,
)

#: Hours apart, so that a later run reads back only the last.
HISTORY = [(1, "a", at(0)), (2, "b", at(60)), (3, "c", at(120))]
keyed_or_not = pytest.mark.parametrize("columns", [ITEMS, LOOSE], ids=["keyed", "keyless"])


def named(database):
    return database.rows("items", "id", "name")


@main_pairs
@both_writes
def test_later_runs_read_only_what_is_recent(load, source, target):
    create_stamped(source, HISTORY)
    first = load.ok(*CURSOR)
    assert_counts(first, written=3)
    assert first.tables["items"]["mode"] == "upsert"
    assert first.tables["items"]["cursor"].startswith(at(120))
    assert_counts(load.ok(*CURSOR), written=1, unchanged=1)

    source.insert("items", [(4, "d", at(180))])
    source.run(f"UPDATE items SET name = 'changed', stamp = '{at(150)}' WHERE id = 1")
    third = load.ok(*CURSOR)
    assert_counts(third, written=3, unchanged=1)
    assert third.tables["items"]["cursor"].startswith(at(180))
    assert named(target) == named(source)


@ring
@both_writes
@keyed_or_not
def test_a_tie_with_the_last_row_is_loaded_once(load, source, target, columns):
    create_stamped(source, HISTORY, columns)
    load.ok(*CURSOR, "--lookback", "0s")
    source.insert("items", [(0, "tie", at(120))])
    for _ in range(2):
        load.ok(*CURSOR, "--lookback", "0s")
        assert ids(target) == [0, 1, 2, 3]


@ring
@both_writes
@keyed_or_not
def test_null_cursors_are_loaded_once(load, source, target, columns):
    create_stamped(source, [(0, "none", None)], columns)
    load.ok(*CURSOR)
    source.insert("items", HISTORY)
    load.ok(*CURSOR)
    source.insert("items", [(4, "none", None)])
    load.ok(*CURSOR)
    assert ids(target) == [0, 1, 2, 3, 4]


@ring
@keyed_or_not
def test_a_stamp_in_the_future_hides_no_later_row(load, source, target, columns):
    create_stamped(source, [*HISTORY, (9, "future", "2999-01-01 00:00:00")], columns)
    load.ok(*CURSOR)
    source.insert("items", [(4, "d", at(180))])
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3, 4, 9]


@sources(POSTGRES)
@targets(POSTGRES)
@keyed_or_not
def test_an_infinite_stamp_hides_no_later_row(load, source, target, columns):
    create_stamped(source, [*HISTORY, (8, "end", "infinity"), (9, "start", "-infinity")], columns)
    load.ok(*CURSOR)
    source.insert("items", [(4, "d", at(180))])
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3, 4, 8, 9]


@ring
@both_writes
def test_an_integer_cursor_reads_back_ten_thousand_values(load, source, target):
    source.create("items", ITEMS, [(1, "a"), (41_000, "b"), (50_000, "c")])
    assert str(load.ok("--cursor", "id").tables["items"]["cursor"]) == "50000"
    source.insert("items", [(40_001, "late"), (50_001, "next")])
    assert_counts(load.ok("--cursor", "id"), written=4, unchanged=2)
    assert named(target) == named(source)


@sources()
def test_an_integer_far_above_the_rest_hides_no_later_row(load, source, target):
    source.create("items", "id bigint PRIMARY KEY", [(1,), (2,), (2**63 - 1,)])
    load.ok("--cursor", "id")
    source.insert("items", [(3,)])
    load.ok("--cursor", "id")
    assert ids(target) == [1, 2, 3, 2**63 - 1]


@sources()
def test_an_integer_cursor_follows_a_lasting_jump(load, source):
    source.create("items", "id bigint PRIMARY KEY", [(1,), (2,)])
    load.ok("--cursor", "id", "--lookback", 10)
    source.insert("items", [(10**12 + n,) for n in range(500)])
    assert_counts(load.ok("--cursor", "id", "--lookback", 10), written=502, unchanged=2)
    assert_counts(load.ok("--cursor", "id", "--lookback", 10), written=11, unchanged=11)


@sources()
@pytest.mark.parametrize(
    ("declared", "values"),
    [
        ("date", ["2024-01-01", "2024-02-01", "2024-02-02"]),
        ("decimal(12,2)", ["1.5", "90000.25", "90000.5"]),
    ],
    ids=["date", "decimal"],
)
def test_other_types_of_cursor(load, source, target, declared, values):
    old, last, later = values
    source.create("items", f"id integer PRIMARY KEY, stamp {declared}", [(1, old), (2, last)])
    load.ok(*CURSOR)
    source.insert("items", [(3, last), (4, later)])
    assert_counts(load.ok(*CURSOR), written=3, unchanged=1)
    assert ids(target) == [1, 2, 3, 4]


@sources(SERVERS)
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_the_clients_time_zone_does_not_shift_a_cursor_of_instants(load, source, target, zone):
    instant = source.pick(postgres="timestamptz", mysql="timestamp NULL")
    source.create("items", f"{ITEMS}, stamp {instant}", HISTORY)
    load.rowhaul.environment |= {"TZ": zone, "PGTZ": zone}
    load.ok(*CURSOR)
    source.insert("items", [(4, "d", at(121))])
    assert_counts(load.ok(*CURSOR), written=2, unchanged=1)
    assert ids(target) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "stamps",
    [
        ["2024-01-10T08:00:00", "2024-01-10T10:00:00", "2024-01-10 10:01:00"],
        ["2024-01-10 08:00:00Z", "2024-01-10 12:00:00+02:00", "2024-01-10 05:01:00-05:00"],
        [1_700_000_000, 1_700_050_000, 1_700_050_001],
    ],
    ids=["separators", "offsets", "epoch"],
)
def test_the_forms_of_a_stamp_in_sqlite(load, source, target, stamps):
    source.create("items", "id integer PRIMARY KEY, stamp DATETIME", enumerate(stamps[:2]))
    load.ok(*CURSOR)
    source.insert("items", [(2, stamps[2])])
    assert_counts(load.ok(*CURSOR), written=2, unchanged=1)
    assert ids(target) == [0, 1, 2]


@sources()
def test_lookback_sets_how_far_a_run_reads_back(load, source):
    create_stamped(source, HISTORY)
    load.ok(*CURSOR)
    assert_counts(load.ok(*CURSOR, "--lookback", "90m"), written=2, unchanged=2)


@ring
@both_writes
def test_an_append_skips_rows_read_again_and_refuses_a_changed_one(load, source, target):
    create_stamped(source, [(706, "a", at(0)), (707, "b", at(1))])
    load.ok(*CURSOR, *APPEND)
    source.insert("items", [(708, "c", at(2))])
    assert_counts(load.ok(*CURSOR, *APPEND), written=1, skipped=2)
    assert ids(target) == [706, 707, 708]
    source.run(f"UPDATE items SET stamp = '{at(3)}' WHERE id = 707")
    load.refused(*CURSOR, *APPEND, naming=("items", 707))


@main_pairs
def test_a_keyless_table_gets_as_many_equal_rows_as_the_source_has(load, source, target):
    twin = (1, "a", at(0))
    create_stamped(source, [twin, twin, (2, None, at(0))], LOOSE)
    assert load.ok(*CURSOR).tables["items"]["mode"] == "append"
    assert_counts(load.ok(*CURSOR), skipped=3)
    source.insert("items", [twin, (1, "A", at(0)), (1, "a ", at(0)), (2, "", at(0))])
    assert_counts(load.ok(*CURSOR), written=4, skipped=3)
    assert sorted(named(target), key=repr) == sorted(named(source), key=repr)


@targets()
@both_writes
def test_keyless_rows_are_told_apart_by_every_value(load, source, target):
    columns = "a text, b text, ratio double precision, bytes blob"
    known = [("x", "yz", 0.3, b"\xff"), (None, "x", 0.3, b"")]
    alike = [("xy", "z", 0.3, b"\xff"), ("x", "yz", 0.1 + 0.2, b"\xff"), ("x", "yz", 0.3, b"\xfe")]
    alike += [("x", None, 0.3, b""), (None, "x", 0.3, None)]
    create_stamped(source, [(*row, at(0)) for row in known], columns)
    load.ok(*CURSOR)
    source.run("DELETE FROM items")
    source.insert("items", [(*row, at(0)) for row in alike])
    assert_counts(load.ok(*CURSOR), written=5)
    loaded = target.rows("items", "a", "b", "ratio", "bytes")
    assert sorted(loaded, key=repr) == sorted(known + alike, key=repr)


@ring
@pytest.mark.parametrize("key", [("--key", "id"), ()], ids=["keyed", "keyless"])
def test_a_query_and_each_of_its_parameters_has_its_own_cursor(load, source, target, key):
    create_stamped(source, [(1, "us", at(0)), (2, "eu", at(60)), (3, "eu", at(120))])

    def run(name, comparison="="):
        query = f"SELECT id, name, stamp FROM items WHERE name {comparison} :name"
        return load.ok(*CURSOR, *key, "--query", query, "--param", name, "--into", "items")

    run("name=eu")
    assert run("name=eu").tables["items"]["read"] == 1
    run("name=us")
    assert ids(target) == [1, 2, 3]
    source.insert("items", [(0, "asia", at(-60)), (4, "eu", at(180))])
    run("name=eu", "<")
    assert run("name=eu").tables["items"]["read"] == 2
    assert ids(target) == [0, 1, 2, 3, 4]


@sources()
def test_a_filter_has_its_own_cursor_and_binds_as_a_whole(load, source, target):
    create_stamped(source, HISTORY)
    load.ok(*CURSOR, "--where", "id = 2 OR id = 3")
    assert_counts(load.ok(*CURSOR, "--where", "id = 2 OR id = 3"), written=1)
    assert ids(target) == [2, 3]
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3]


@ring
def test_each_source_and_table_has_its_own_cursor(load, source, target, new_database):
    create_stamped(source, HISTORY)
    create_stamped(source, [(1, "a", at(-600))], table="others")
    load.ok(*CURSOR)
    source.insert("others", [(2, "b", at(-500))])
    load.ok(*CURSOR)
    assert ids(target, "others") == [1, 2]
    load.source = new_database(source.engine)
    create_stamped(load.source, [(0, "elsewhere", at(-60))])
    load.ok(*CURSOR)
    assert ids(target) == [0, 1, 2, 3]


@ring
@both_writes
@pytest.mark.parametrize("loss", ["DROP TABLE", "DELETE FROM"])
def test_a_dropped_or_emptied_table_is_loaded_from_the_start(load, source, target, loss):
    create_stamped(source, HISTORY)
    load.ok(*CURSOR)
    target.run(f"{loss} items")
    assert_counts(load.ok(*CURSOR), written=3)
    assert ids(target) == [1, 2, 3]


@targets()
def test_every_cursor_of_an_emptied_table_starts_again(load, source, target):
    create_stamped(source, HISTORY)
    for _ in range(2):
        load.ok(*CURSOR, "--where", "id = 3")
        load.ok(*CURSOR, "--where", "id < 3")
        assert ids(target) == [1, 2, 3]
        target.run("DELETE FROM items")


@targets()
def test_a_replaced_table_is_loaded_from_the_start(load, source, target):
    create_stamped(source, HISTORY)
    load.ok(*CURSOR)
    load.attempt(*REPLACE, "--where", "id = 3").ok()
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3]


@ring
@both_writes
def test_a_failed_run_leaves_the_cursor(load, source, target):
    create_stamped(source, HISTORY[:1])
    create_stamped(target, columns=f"{ITEMS} CHECK (name <> 'bad')")
    load.ok(*CURSOR)
    source.insert("items", [*HISTORY[1:], (707, "bad", at(600))])
    load.refused(*CURSOR, naming=("items", 707))
    source.run("DELETE FROM items WHERE id = 707")
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3]


@targets()
@keyed_or_not
def test_rows_and_cursor_commit_together(load, source, target, columns):
    create_stamped(source, HISTORY[:1], columns)
    load.ok(*CURSOR)
    source.insert("items", HISTORY[1:])
    process = load.held("before-commit", *CURSOR)
    process.kill()
    process.communicate()
    assert ids(target) == [1]
    load.ok(*CURSOR)
    assert ids(target) == [1, 2, 3]


@targets()
def test_a_dry_run_leaves_the_cursor(load, source, target):
    create_stamped(source, HISTORY[:1])
    load.ok(*CURSOR)
    source.insert("items", HISTORY[1:])
    before = target.state()
    load.ok(*CURSOR, "--dry-run")
    assert target.state() == before


@targets()
def test_a_new_table_holds_values_that_come_later(load, source, target):
    source.create("items", f"id integer PRIMARY KEY, name text, stamp {stamp_type(source)}")
    source.insert("items", HISTORY)
    load.ok(*CURSOR)
    source.insert("items", [(2**40, "long" * 20_000, at(180) + ".000001")])
    load.ok(*CURSOR)
    assert named(target) == named(source)


@targets()
def test_the_state_is_not_copied_onwards(load, source, target, rowhaul, new_database):
    create_stamped(source, HISTORY)
    load.ok(*CURSOR)
    onwards = new_database("sqlite")
    rowhaul.copy(target, onwards).ok()
    assert onwards.tables() == ["items"]


@sources()
@pytest.mark.parametrize("column", ["absent", "name"])
def test_an_unusable_cursor_column_is_refused(load, source, column):
    create_stamped(source, HISTORY)
    load.refused("--cursor", column, naming=("items", column))


@pytest.mark.parametrize(
    "options",
    [
        (*CURSOR, "--mode", "new"),
        (*CURSOR, *REPLACE),
        ("--lookback", "5m"),
        (*CURSOR, "--lookback", "soon"),
    ],
    ids=["new", "replace", "no-cursor", "no-span"],
)
def test_usage_errors(load, options):
    load.attempt(*options).misused()

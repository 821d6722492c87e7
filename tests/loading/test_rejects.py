"""Refused rows are set aside with their reasons, and the rest load."""

import json

import pytest

from harness.matrix import (
    POSTGRES,
    SERVERS,
    SQLITE,
    both_writes,
    needs,
    pairs,
    ring,
    routes,
    targets,
)
from loading.support import (
    APPEND,
    CURSOR,
    ITEMS,
    LOOSE,
    MODES,
    REPLACE,
    UPSERT,
    add_trigger,
    assert_counts,
    at,
    audit_items,
    create_stamped,
    ids,
    modes,
    numbered,
)

CHECKED = f"{ITEMS} CHECK (name <> 'bad')"
PATHS = {"new": (), **MODES, "commit-batch": (*APPEND, "--commit", "batch")}
PATHS["upsert-commit-batch"] = (*UPSERT, "--commit", "batch")


def spoilt(count, bad):
    return [(n, "bad" if n in bad else "fine") for n in range(1, count + 1)]


@targets()
@both_writes
@pytest.mark.parametrize("path", PATHS)
def test_each_kind_of_bad_row_on_each_path(load, source, target, path):
    good = [(n, f"name {n}", 1, 1) for n in range(10, 60, 2)]
    bad = {
        11: (11, None, 1, 1),
        21: (21, "check", -1, 1),
        31: (31, "orphan", 1, 9),
        41: (41, "name 10", 1, 1),
        51: (51, "no number", "n/a", 1),
    }
    columns = ("id", "name", "level", "parent")
    source.create("items", f"{ITEMS}, level integer, parent integer", [*good, *bad.values()])
    target.create("parents", "id integer PRIMARY KEY", [(1,)])
    target.run(
        "CREATE TABLE items (id integer PRIMARY KEY, name varchar(20) NOT NULL UNIQUE,"
        " level integer CHECK (level BETWEEN 0 AND 9), parent integer,"
        " FOREIGN KEY (parent) REFERENCES parents (id))"
    )
    old = [] if path == "new" else [(1, "old", 1, 1)]
    if old:
        target.insert("items", old)
    result = load.rejecting(*PATHS[path], "--write-batch-rows", 8, limit=5)
    assert_counts(result, written=25, rejected=5)
    assert target.rows("items") == (good if path == "replace" else old + good)
    entries = {entry["row"]["id"]: entry for entry in load.rejects()}
    assert load.rejected_ids() == sorted(bad)
    assert {n: entries[n]["row"] for n in bad} == {
        n: dict(zip(columns, row, strict=True)) for n, row in bad.items()
    }
    assert entries[11]["column"] == "name"
    assert entries[51]["column"] == "level" or target.engine == "sqlite"


@pairs(SQLITE, SERVERS)
@both_writes
def test_a_new_table_rejects_what_its_types_cannot_hold(load, source, target):
    source.create("items", "id integer PRIMARY KEY, level integer", [(1, 5), (2, 70_000), (3, 6)])
    assert_counts(load.rejecting("--cast", "items.level=smallint"), written=2, rejected=1)
    [entry] = load.rejects()
    assert (entry["row"], entry["column"]) == ({"id": 2, "level": 70_000}, "level")
    assert target.rows("items") == [(1, 5), (3, 6)]


@targets()
@both_writes
@pytest.mark.parametrize("table", ["absent", "empty", "filled"])
def test_later_duplicates_and_null_keys_are_rejected(load, source, target, table):
    source.create("items", LOOSE, [(1, "first"), (2, "only"), (1, "second"), (None, "no key")])
    old = [(2, "old")] if table == "filled" else []
    if table != "absent":
        target.create("items", "id integer NOT NULL PRIMARY KEY, name varchar(20)", old)
    result = load.rejecting(*APPEND, "--key", "id")
    assert_counts(result, written=2 - len(old), rejected=2 + len(old))
    assert target.rows("items") == [(1, "first"), *(old or [(2, "only")])]
    names = sorted(entry["row"]["name"] for entry in load.rejects())
    assert names == ["no key", *["only"] * len(old), "second"]


@routes([(engine, engine) for engine in SERVERS])
@both_writes
@modes("append", "upsert")
def test_a_row_from_the_same_engine_is_written_out_exactly(load, source, target, mode):
    columns = f"{ITEMS}, big bigint, price decimal(30,2), on_day date"
    name = 'a"\\\t\né😀'
    source.create("items", columns, [(2, "fine", 0, 0, None)])
    source.insert("items", [(3, name, 2**63 - 1, "9" * 28 + ".01", "2020-02-29")])
    target.create("items", f"{columns}, CHECK (big < 5)", [(1, "old", 0, 0, None)])
    load.rejecting(*mode)
    row = json.loads(load.rejects_file.read_text(), parse_float=str)["row"]
    assert {column: str(value) for column, value in row.items()} == {
        "id": "3",
        "name": name,
        "big": str(2**63 - 1),
        "price": "9" * 28 + ".01",
        "on_day": "2020-02-29",
    }
    assert ids(target) == [1, 2]


@targets()
@both_writes
def test_a_rejected_update_leaves_the_old_row(load, source, target):
    source.create("items", ITEMS, [(1, "after"), (2, "bad"), (3, "old"), (4, "added")])
    target.create("items", CHECKED, numbered([1, 2, 3], "old"))
    assert_counts(load.rejecting(*UPSERT), written=3, unchanged=1, rejected=1)
    assert target.rows("items") == [(1, "after"), (2, "old"), (3, "old"), (4, "added")]


@targets()
@both_writes
def test_a_replace_keeps_the_old_version_of_a_rejected_row(load, source, target):
    source.create("items", ITEMS, [(1, "after"), (2, "bad"), (3, None)])
    target.create("items", f"{ITEMS} NOT NULL CHECK (name <> 'bad')", numbered([1, 2, 3], "old"))
    assert_counts(load.rejecting(*REPLACE), written=1, rejected=2, deleted=0)
    assert target.rows("items") == [(1, "after"), (2, "old"), (3, "old")]


@targets()
@both_writes
@modes("append", "upsert")
@needs(target="triggers")
def test_triggers_keep_one_effect_for_each_loaded_row(load, source, target, mode):
    source.create("items", ITEMS, spoilt(9, bad={5}))
    target.create("items", ITEMS, [(0, "old")])
    audit_items(target)
    refusal = target.pick(
        postgres="IF NEW.name = 'bad' THEN RAISE 'not welcome'; END IF",
        mysql="IF NEW.name = 'bad' THEN SIGNAL SQLSTATE '45000' SET message_text = 'not welcome';"
        " END IF",
        sqlite="SELECT RAISE(ABORT, 'not welcome') WHERE NEW.name = 'bad'",
    )
    add_trigger(target, "guarding", "BEFORE INSERT", refusal)
    load.rejecting(*mode)
    [entry] = load.rejects()
    assert "not welcome" in entry["reason"]
    assert target.rows("audit") == numbered([1, 2, 3, 4, 6, 7, 8, 9], "insert")


@targets(POSTGRES + SQLITE)
@both_writes
@modes("append", "upsert")
def test_a_row_that_a_trigger_drops_is_rejected(load, source, target, mode):
    source.create("items", ITEMS, spoilt(3, bad={2}))
    target.create("items", ITEMS, [(0, "old")])
    dropping = target.pick(
        postgres="IF NEW.name = 'bad' THEN RETURN NULL; END IF",
        sqlite="SELECT RAISE(IGNORE) WHERE NEW.name = 'bad'",
    )
    add_trigger(target, "dropping", "BEFORE INSERT", dropping)
    assert_counts(load.rejecting(*mode), written=2, rejected=1)
    assert (load.rejected_ids(), ids(target)) == ([2], [0, 1, 3])


@ring
@both_writes
@modes("append", "upsert")
def test_bad_rows_at_the_edges_of_batches(load, source, target, mode):
    bad = [1, 500, 501, 1000, 1001, 1777, 3000]
    source.create("items", ITEMS, spoilt(3000, bad))
    target.create("items", CHECKED, [(0, "old")])
    result = load.rejecting(*mode, "--read-batch-rows", 500)
    assert_counts(result, written=2993, rejected=7)
    assert load.rejected_ids() == bad
    assert ids(target) == [n for n in range(3001) if n not in bad]


@targets()
@both_writes
def test_every_row_may_be_bad(load, source, target):
    source.create("items", LOOSE, numbered([1, 1, 1], "bad"))
    target.create("items", f"{LOOSE} CHECK (name <> 'bad')")
    assert_counts(load.rejecting(), rejected=3)
    assert (load.rejected_ids(), ids(target)) == ([1, 1, 1], [])


@targets()
@both_writes
@modes("append", "upsert", "replace")
def test_one_row_past_the_limit_of_the_whole_run_undoes_it(load, source, target, mode):
    for table in ("items", "others"):
        source.create(table, ITEMS, spoilt(5, bad={2}))
        target.create(table, CHECKED, [(0, "old")])
    load.refused(*mode, "--max-rejects", 1, naming=("--max-rejects",))


@pytest.fixture
def one_bad_row(source, target):
    source.create("items", ITEMS, spoilt(3, bad={2}))
    target.create("items", CHECKED)


@pytest.mark.usefixtures("one_bad_row")
def test_the_file_holds_only_the_last_run(load, source):
    load.rejecting(*UPSERT)
    load.rejecting(*UPSERT)
    assert load.rejected_ids() == [2]
    source.run("DELETE FROM items WHERE id = 2")
    load.ok(*UPSERT, "--max-rejects", 5, "--rejects", load.rejects_file)
    assert not load.rejects_file.exists() or load.rejects() == []


@pytest.mark.usefixtures("one_bad_row")
def test_a_file_is_chosen_and_reported_if_none_is_named(load, tmp_path):
    result = load.attempt("--max-rejects", 1)
    assert result.code == 3
    [path] = tmp_path.glob("*.jsonl")
    assert path.name in result.remarks
    assert json.loads(path.read_text())["row"] == {"id": 2, "name": "bad"}


@pytest.mark.usefixtures("one_bad_row")
def test_a_file_alone_allows_no_rejects(load):
    load.refused("--rejects", load.rejects_file, naming=("items", "--max-rejects"))


@pytest.mark.usefixtures("one_bad_row")
def test_a_file_that_cannot_be_written_stops_the_load(load):
    load.refused("--max-rejects", 5, "--rejects", "absent/rows.jsonl", naming=("absent/rows",))


@pytest.mark.usefixtures("one_bad_row")
def test_the_file_may_not_be_one_of_the_databases(load, source):
    before = source.state()
    load.attempt("--max-rejects", 5, "--rejects", source.path).misused("--rejects")
    assert source.state() == before


@ring
def test_incremental_runs_add_to_the_file(load, source, target):
    create_stamped(source, [(1, "bad", at(0)), (2, "fine", at(60))])
    create_stamped(target, columns=CHECKED)
    load.rejecting(*CURSOR)
    source.insert("items", [(3, "bad", at(120)), (4, "fine", at(180))])
    assert_counts(load.rejecting(*CURSOR), written=2, rejected=1)
    assert (load.rejected_ids(), ids(target)) == ([1, 3], [2, 4])

"""Incremental loads to files and APIs, whose cursors are kept in a folder."""

import random
import resource
import signal

import pytest

from exports.api import Reply
from exports.support import ids_in
from harness.matrix import POSTGRES, SQLITE, sources
from harness.runner import wait_until

TEN = list(range(1, 11))
BY_ID = ("--cursor", "id")


@sources()
def test_each_row_is_sent_once(source, export, api):
    def at(clock):
        return f"2020-01-02 {clock}"

    def sent():
        api.requests.clear()
        export(api.url, "--cursor", "at").ok()
        return sorted(api.ids())

    stamp = source.pick(postgres="timestamp", default="datetime")
    source.create("t", f"id integer, at {stamp}", [(1, at("08:00:00")), (2, at("10:00:00"))])
    source.insert("t", [(3, None), (4, "2999-01-01 00:00:00")])
    assert sent() == [1, 2, 3, 4]
    assert sent() == []
    # A twin of a row, one with the same stamp, one that commits late, and a later one.
    source.insert("t", [(2, at("10:00:00")), (5, at("10:00:00")), (6, at("09:50:00"))])
    source.insert("t", [(7, at("11:00:00"))])
    assert sent() == [2, 5, 6, 7]
    source.run(f"UPDATE t SET \"at\" = '{at('12:00:00')}' WHERE id = 1")
    assert sent() == [1]
    assert sent() == []


@sources(POSTGRES + SQLITE)
@pytest.mark.parametrize(
    ("kind", "value", "lookback"),
    [
        ("integer", lambda n: n, "3"),
        ("decimal(9,1)", lambda n: n + 0.5, "4"),
        ("date", lambda n: f"2020-01-{n // 2 + 1:02}", "2d"),
    ],
    ids=["integer", "decimal", "date"],
)
def test_late_rows_within_the_lookback(source, export, tmp_path, kind, value, lookback):
    chance = random.Random(3)
    source.create("t", f"id integer, at {kind}")
    ids, clock = [], 5
    for _ in range(8):
        clock += chance.randrange(4)
        more = range(len(ids), len(ids) + chance.randrange(1, 5))
        source.insert("t", [(n, value(clock - chance.randrange(4))) for n in more])
        ids += more
        export("t.csv", "--cursor", "at", "--lookback", lookback).ok()
        assert sorted(ids_in(tmp_path / "t.csv")) == ids


@sources(POSTGRES)
def test_a_transaction_that_commits_long_after_its_stamp(source, export, api):
    options = ("--cursor", "at", "--lookback", "0s")
    source.create("t", "id integer, at timestamptz DEFAULT now()")
    with source.connect() as slow:
        slow.execute("BEGIN; INSERT INTO t VALUES (1)")
        source.run("INSERT INTO t VALUES (2)")
        export(api.url, *options).ok()
        slow.execute("COMMIT")
    export(api.url, *options).ok()
    assert api.ids() == [2, 1]


def test_a_longer_lookback_doubles_nothing(items, export, api):
    export(api.url, *BY_ID, "--lookback", 1).ok()
    result = export(api.url, *BY_ID, "--lookback", 100).ok()
    assert "count as sent" in result.remarks
    assert (result.tables["items"]["skipped"], api.ids()) == (10, TEN)


def test_the_cursor_moves_only_after_all_is_delivered(items, export, api):
    api.script = [Reply(), Reply(400)]
    export(api.url, *BY_ID, "--write-batch-rows", 4).failed("4 rows were delivered")
    assert export(api.url, *BY_ID).ok().tables["items"]["cursor"] == "10"
    assert api.ids() == TEN[:4] + TEN


def test_another_destination_has_its_own_cursor_but_a_new_token_does_not(items, export, api):
    def written(suffix, *options):
        return export(api.url + suffix, *BY_ID, *options).ok().tables["items"]["written"]

    assert written("?to=a&token=1", "--header", "Authorization: one") == 10
    assert written("?to=a&token=2", "--header", "Authorization: two") == 0
    assert written("?to=b") == written("/b?to=a") == written("?to=a", "--header", "Shop: b") == 10


@pytest.mark.parametrize("step", ["before-publish", "published"])
def test_a_kill_neither_loses_nor_doubles_rows_of_a_file(
    rowhaul, source, items, export, tmp_path, step
):
    export("t.jsonl.gz", *BY_ID).ok()
    source.insert("items", [(11, "x")])
    rowhaul.environment["ROWHAUL_FAIL_AT"] = f"{step}:1:kill"
    assert export("t.jsonl.gz", *BY_ID).code == -signal.SIGKILL
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    export("t.jsonl.gz", *BY_ID).ok()
    assert ids_in(tmp_path / "t.jsonl.gz") == [*TEN, 11]


def test_a_file_that_lost_its_rows_starts_again(items, export, tmp_path):
    file = tmp_path / "t.csv"
    for lose in (lambda: None, file.unlink, lambda: file.write_text("id,name\n")):
        lose()
        export(file, *BY_ID).ok()
        assert ids_in(file) == TEN
    export(file, "--mode", "replace", "--where", "id = 1").ok()
    export(file, *BY_ID, "--mode", "append").ok()
    assert ids_in(file) == [1, *TEN]


def test_a_file_is_not_doubled_for_want_of_its_cursor(items, export, tmp_path):
    export("t.csv", *BY_ID).ok()
    export("t.csv", *BY_ID, "--state-folder", "elsewhere").failed("no cursor", "--mode append")
    assert ids_in(tmp_path / "t.csv") == TEN


def test_more_tables_than_descriptors(rowhaul, source, tmp_path):
    for number in range(60):
        source.create(f"t{number}", "id integer", [(number,)])
    process = rowhaul.start(
        *("copy", source, "out/", "--format", "csv", "--json", "--jobs", 2, *BY_ID),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)),
    )
    rowhaul.finish(process).ok()
    assert [ids_in(tmp_path / f"out/t{n}.csv") for n in range(60)] == [[n] for n in range(60)]


def test_maps_and_transforms_apply(source, items, export, api, tmp_path):
    (tmp_path / "even.js").write_text(
        "export function transform(rows) {"
        "  return rows.filter(r => r.id % 2 == 0).map(r => ({...r, half: r.id / 2})); }"
    )
    options = (*BY_ID, "--transform", "even.js", "--map", "title=name")
    for more in ([(11, "x"), (12, "y")], [(13, "z")], None):
        assert export(api.url, *options).code == 0
        if more:
            source.insert("items", more)
    assert api.ids() == [2, 4, 6, 8, 10, 12]
    assert api.requests[-1].json == [{"id": 12, "title": "y", "half": 6}]


@pytest.mark.parametrize("kind", ["api", "folder"])
def test_listing_and_resetting(rowhaul, items, export, api, tmp_path, kind):
    target, options = (
        (api.url, []) if kind == "api" else ("out/", ["--format", "csv", "--mode=append"])
    )
    state = ("--state-folder", tmp_path / "state")

    def listed(*words):
        return rowhaul.run("cursors", *words, "--json").report["cursors"]

    export(target, *BY_ID, *options, *state).ok()
    [cursor] = listed(target, *state)
    assert (cursor["table"], cursor["column"], cursor["position"]) == ("items", "id", "10")
    assert listed(target) == listed("other.csv", *state) == []
    assert len(listed(target, *state, "--reset")) == 1
    assert export(target, *BY_ID, *options, *state).ok().tables["items"]["written"] == 10


def test_a_cursor_in_use_is_busy(rowhaul, source, items, export, api):
    export(api.url, *BY_ID).ok()
    source.insert("items", [(11, "x")])
    api.usual = api.never
    rowhaul.start("copy", source, api.url, *BY_ID)
    wait_until(lambda: len(api.requests) == 2)
    export(api.url, *BY_ID).failed(code=4, status="busy")
    rowhaul.run("cursors", api.url, "--reset", "--json").failed(code=4, status="busy")


@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-3], lambda data: data.replace(b'"format":1', b'"format":2', 1)]
)
def test_a_damaged_or_newer_cursor_is_refused(items, export, api, tmp_path, spoil):
    export(api.url, *BY_ID).ok()
    [state] = (tmp_path / ".rowhaul/cursors").iterdir()
    state.write_bytes(spoil(state.read_bytes()))
    export(api.url, *BY_ID).failed(state.name, "upgrade")
    assert api.ids() == TEN


def test_nothing_is_sent_if_the_cursor_cannot_be_kept(items, export, api, tmp_path):
    (tmp_path / ".rowhaul").write_text("in the way")
    export(api.url, *BY_ID).failed("--state-folder")
    assert api.requests == []

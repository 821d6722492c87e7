"""An export that must read further back sends the rows that are new, and no others."""

import json
import signal

import pytest

from exports.support import ids_in
from harness.matrix import POSTGRES, needs, sources
from loading.cursor_support import add, create_items, publish_statistics, restart, stamp_in_zone
from loading.support import create_stamped, ids

BY_ID = ("-t", "items", "--cursor", "id", "--lookback", 2)


@sources()
@needs(source="identities")
def test_late_numbers_and_numbers_that_start_again(source, export, api):
    def sent():
        api.requests.clear()
        export(api.url, *BY_ID).ok()
        return sorted(api.ids())

    create_items(source)
    add(source, 50)
    source.insert("items", [(999_999, "outlier")])
    assert len(sent()) == 51
    source.insert("items", [(51, "late")])
    assert sent() == [51]
    source.run("DELETE FROM items WHERE id = 999999")
    assert sent() == []
    restart(source)
    add(source, 5, "new")
    assert sent() == [1, 2, 3, 4, 5]
    add(source, 60, "new")
    assert sent() == ids(source)[5:]
    assert sent() == []


@sources()
def test_stamps_from_further_west(source, export, tmp_path):
    create_stamped(source)
    for number, hours in enumerate((-3, 0, -1, -8, -2)):
        source.run(f"INSERT INTO items VALUES ({number}, 'a', {stamp_in_zone(source, hours)})")
        export("t.csv", "--cursor", "stamp").ok()
        assert ids_in(tmp_path / "t.csv") == list(range(number + 1))


@sources(POSTGRES)
def test_a_rewritten_table_is_not_sent_again(source, export, tmp_path):
    create_items(source)
    source.run("INSERT INTO items SELECT 2 * n, 'a' FROM generate_series(1, 500) n")
    export("t.csv", *BY_ID).ok()
    source.run("UPDATE items SET name = name", "INSERT INTO items VALUES (301, 'late')")
    publish_statistics(source)
    assert export("t.csv", *BY_ID).ok().tables["items"]["skipped"] == 500
    assert ids_in(tmp_path / "t.csv")[500:] == [301]


def test_a_killed_run_leaves_no_row_noted_as_sent(rowhaul, source, items, export, tmp_path):
    export("t.csv", *BY_ID).ok()
    source.insert("items", [(0, "late"), (20, "next")])
    rowhaul.environment["ROWHAUL_FAIL_AT"] = "before-publish:1:kill"
    assert export("t.csv", *BY_ID).code == -signal.SIGKILL
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    export("t.csv", *BY_ID).ok()
    source.run("DELETE FROM items WHERE id > 1")
    export("t.csv", *BY_ID).ok()
    assert sorted(ids_in(tmp_path / "t.csv")) == [*range(11), 20]


def test_a_lost_archive_is_named(rowhaul, source, items, export, api, tmp_path):
    export(api.url, *BY_ID).ok()
    [archive] = (tmp_path / ".rowhaul/cursors").glob("*.sent")
    archive.write_bytes(archive.read_bytes()[:-8])
    source.insert("items", [(0, "late")])
    export(api.url, *BY_ID).failed(archive.name, "--reset")
    assert len(api.ids()) == 10
    rowhaul.run("cursors", api.url, "--reset")
    assert not archive.exists()


@pytest.mark.parametrize("starts_again", [False, True])
def test_a_cursor_of_version_0_3_goes_on(source, items, export, tmp_path, starts_again):
    export("t.csv", *BY_ID).ok()
    [file] = (tmp_path / ".rowhaul/cursors").glob("*.cursor")
    file.with_suffix(".sent").unlink()
    now = json.loads(file.read_bytes().split(b"\n")[0])
    # What 0.3.0 stored for these rows, apart from what names this folder.
    old = {name: now[name] for name in ("place", "source", "updated", "receipt")} | {
        "format": 1,
        "schema": "",
        "table": "items",
        "column": "id",
        "state": '{"columns":["id","name"],"falls_back":0,"format":1,"is_time":false,"open":{},'
        '"position":10}',
        "floor": 8,
        "hashes": 3,
    }
    hashes = bytes.fromhex("d2eedb4b9e515e0014433344ad58650215ef21a34d5ec64b")
    file.write_bytes(json.dumps(old).encode() + b"\n" + hashes)
    if starts_again:
        restart(source)
    add(source, 1)
    export("t.csv", *BY_ID).ok()
    export("t.csv", *BY_ID[:-1], 100).ok()
    assert ids_in(tmp_path / "t.csv") == [*range(1, 11), 1 if starts_again else 11]

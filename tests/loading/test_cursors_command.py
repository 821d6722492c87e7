"""`rowhaul cursors` shows and resets what incremental loads keep in a target."""

import pytest

from harness.matrix import POSTGRES, SERVERS, sources, targets
from harness.servers import PASSWORD
from loading.support import CURSOR, LOOSE, assert_counts, at, create_stamped, ids

HISTORY = [(1, "a", at(0)), (2, "b", at(60))]


@pytest.fixture
def cursors(rowhaul, target):
    def run(*options):
        result = rowhaul.run("cursors", target, "--json", *options)
        assert result.code == 0, result.stderr
        return {entry["table"]: entry for entry in result.report["cursors"]}

    return run


@pytest.fixture
def loaded(load, source):
    create_stamped(source, HISTORY)
    create_stamped(source, [*HISTORY, (3, "c", at(120))], LOOSE, table="logs")
    load.ok(*CURSOR)


@targets()
def test_a_target_without_cursors_is_left_as_it_is(cursors, target):
    assert cursors() == {}
    assert target.names() == []


@targets()
@pytest.mark.usefixtures("loaded")
def test_cursors_are_listed(cursors, rowhaul, target):
    listed = cursors()
    assert {table: (entry["column"], entry["position"]) for table, entry in listed.items()} == {
        "items": ("stamp", at(60)),
        "logs": ("stamp", at(120)),
    }
    assert cursors("-t", "lo*") == {"logs": listed["logs"]}
    shown = rowhaul.run("cursors", target)
    assert shown.code == 0
    assert any("items" in line and at(60) in line for line in shown.stdout.splitlines())


@targets()
@pytest.mark.usefixtures("loaded")
def test_a_reset_of_one_table_has_only_that_one_read_again(cursors, load, target):
    assert list(cursors("-t", "logs", "--reset")) == ["logs"]
    assert list(cursors()) == ["items"]
    result = load.ok(*CURSOR)
    assert_counts(result, "items", written=1)
    assert_counts(result, "logs", skipped=3)
    assert ids(target, "logs") == [1, 2, 3]


@targets()
@pytest.mark.usefixtures("loaded")
def test_a_reset_of_all(cursors, load):
    cursors("--reset")
    assert cursors() == {}
    assert_counts(load.ok(*CURSOR), written=2, unchanged=2)


@targets()
@pytest.mark.usefixtures("loaded")
def test_a_reset_that_matches_nothing_fails(cursors, rowhaul, target):
    rowhaul.run("cursors", target, "--json", "-t", "absent", "--reset").failed()
    assert sorted(cursors()) == ["items", "logs"]


@targets(SERVERS)
@pytest.mark.usefixtures("loaded")
def test_a_reset_during_a_load_is_busy(load, rowhaul, target):
    process = load.held("staged", *CURSOR)
    rowhaul.run("cursors", target, "--json", "--reset").failed(code=4, status="busy")
    load.release(process).ok()


@sources(SERVERS)
@pytest.mark.usefixtures("loaded")
def test_the_sources_password_is_not_kept(cursors, source, target):
    assert source.name in cursors()["items"]["source"]
    assert PASSWORD.encode() not in target.path.read_bytes()


@targets(POSTGRES)
def test_the_state_lives_in_the_work_schema(cursors, load, source, target):
    create_stamped(source, HISTORY)
    target.run("CREATE SCHEMA work")
    load.ok(*CURSOR, "--work-schema", "work")
    assert_counts(load.ok(*CURSOR, "--work-schema", "work"), written=1)
    assert target.tables() == ["items"]
    assert list(cursors()) == ["items"]


def test_a_mistyped_sqlite_path_is_an_error_and_makes_no_file(rowhaul, tmp_path):
    rowhaul.run("cursors", tmp_path / "absent.db", "--json").failed("absent.db")
    assert not (tmp_path / "absent.db").exists()

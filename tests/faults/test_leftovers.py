"""`rowhaul leftovers` lists and removes what dead runs left, and nothing else."""

import pytest

from faults.loads import ROWS
from harness.matrix import SERVERS, needs, targets
from harness.servers import PASSWORD


@pytest.fixture
def leftovers(rowhaul, target):
    def run(*options):
        result = rowhaul.run("leftovers", target, "--json", *options)
        assert result.code == 0, result.stderr
        return result.report["leftovers"]

    return run


@targets()
def test_a_dead_run_is_listed_and_then_removed(prepare, leftovers, target):
    load = prepare("replace")
    assert leftovers() == []
    load.kill_at("loaded")
    helpers = [name for name in target.tables() if name != "items"]
    [run] = leftovers()
    assert (run["state"], run["rows"]) == ("interrupted", ROWS)
    assert [name.split(".")[-1] for name in run["tables"]] == ["items"]
    assert sorted(name.split(".")[-1] for name in run["objects"]) == helpers
    assert target.tables() == sorted([*helpers, "items"])

    assert [each["state"] for each in leftovers("--remove")] == ["removed"]
    assert target.leftovers() == []
    load.assert_untouched()
    assert load.rerun()["reused"] == 0


@targets()
@pytest.mark.parametrize("by", ["table", "id"])
def test_one_run_of_two_is_removed(prepare, leftovers, target, by):
    load = prepare("integer_key")
    load.kill_at("loaded", "-t", "items", "--into", "spare")
    [spare] = leftovers()
    load.kill_at("loaded")
    assert len(leftovers()) == 2
    assert leftovers("-t", "absent", "--remove") == []
    choice = ("-t", "spa*") if by == "table" else ("--id", spare["id"])
    assert [run["id"] for run in leftovers(*choice, "--remove")] == [spare["id"]]
    assert load.rerun()["reused"] == ROWS


@targets()
@needs(target="sharing")
def test_a_live_run_is_left_alone(prepare, leftovers, rowhaul):
    load = prepare("integer_key")
    with load.paused_at("loaded") as process:
        assert [run["state"] for run in leftovers("--remove")] == ["running"]
    load.assert_succeeded(rowhaul.finish(process))


@pytest.mark.parametrize("source", SERVERS, indirect=True)
def test_the_listing_names_the_source_without_its_password(prepare, rowhaul, source, target):
    prepare("integer_key").kill_at("loaded")
    listing = rowhaul.run("leftovers", target).stdout
    assert "items" in listing
    assert source.name in listing
    assert PASSWORD not in listing
    assert PASSWORD.encode() not in target.path.read_bytes()


@targets()
def test_leftovers_are_not_copied(prepare, rowhaul, target, new_database):
    prepare("replace").kill_at("loaded")
    onward = new_database("sqlite")
    rowhaul.copy(target, onward).ok()
    assert onward.tables() == ["items"]

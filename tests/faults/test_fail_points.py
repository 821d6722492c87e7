"""A kill, an error or a passing fault at each step of load and publish."""

import pytest

from faults.loads import NEW_KINDS, POINTS, RENAMING, RESUMABLE, ROWS, at_every_point
from harness.matrix import targets

AFTER_COMMIT = ("committed", *RENAMING)


def meant_after(load, point):
    """MySQL commits to existing tables first, and then renames the new ones into place."""
    if point not in AFTER_COMMIT:
        return load.before
    complete = load.complete()
    if load.target.family == "mysql" and point != "renamed":
        return {table: complete[table] for table in load.before}
    return complete


@at_every_point(*POINTS)
def test_a_kill(prepare, target, kind, point):
    load = prepare(kind)
    load.kill_at(point)
    meant = meant_after(load, point)
    load.assert_holds(meant)
    if meant == load.complete() and not target.leftovers() and kind not in ("replace", "upsert"):
        if kind in NEW_KINDS:
            load.run().failed("items", "rows")
        load.assert_exact()
        return
    reused = load.rerun()["reused"]
    if kind not in (*RESUMABLE, "mixed") or point == "created":
        assert reused == 0
    elif point.startswith("segment-"):
        assert 0 < reused < ROWS
    elif point not in AFTER_COMMIT:
        assert reused == ROWS


@at_every_point("mixed")
def test_a_passing_fault_is_retried(prepare, target, kind, point):
    load = prepare(kind)
    result = load.run(fail_at=load.fault(point, "transient"))
    load.assert_succeeded(result)
    assert result.report["retries"] == 1


@at_every_point("mixed")
def test_an_error(prepare, target, kind, point):
    load = prepare(kind)
    load.run(fail_at=load.fault(point, "error")).failed(point)
    load.assert_holds(meant_after(load, point))
    if point not in AFTER_COMMIT:
        assert target.leftovers() == []
        assert load.rerun()["reused"] == 0
    elif point in RENAMING:
        load.rerun()


@targets()
@pytest.mark.parametrize("kind", ["integer_key", "no_key", "replace"])
def test_a_kill_after_stale_rows_are_removed(prepare, kind):
    load = prepare(kind)
    load.kill_at("loaded")
    load.change_source()
    load.kill_at("stale-removed")
    load.assert_untouched()
    assert 0 < load.rerun()["reused"] < ROWS


@targets(["mariadb"])
def test_rows_are_not_appended_again_when_a_new_name_has_been_taken(prepare, target):
    load = prepare("mixed")
    load.kill_at("before-rename")
    appended = target.rows("log")
    target.create("items", "other integer")
    load.run().failed("already appended", "log")
    target.run("DROP TABLE items")
    load.rerun()
    assert target.rows("log") == appended

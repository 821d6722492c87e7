"""`rowhaul shard` into a folder."""

import pyarrow as pa
import pytest

from lake.folders import everywhere, failing_at, folder, item_rows, kill_at, stop_at  # noqa: F401

# ruff: noqa: F811

ROWS = item_rows(1, 400)
FINISH = ("shard", "finish", "plan.json")


def shard(number):
    return ("shard", "run", "plan.json", "--shard", number)


class Shards:
    def __init__(self, rowhaul, source, folder):
        self.rowhaul, self.source, self.folder = rowhaul, source, folder

    def plan(self, *options):
        words = [self.source, self.folder.url, "plan.json", "--shards", 2, "--chunk-rows", 100]
        words += ["-t", "items", "--format", "parquet", "--at-rest", *options]
        return self.rowhaul.run("shard", "plan", *words, "--json")

    def run(self, *numbers):
        for number in numbers:
            result = self.rowhaul.run(*shard(number), "--json").ok()
            assert result.tables["items"]["write"] == "parquet"

    def finish(self):
        return self.rowhaul.run(*FINISH, "--json")

    def assert_exact(self):
        assert self.folder.rows(region=pa.string()) == ROWS
        assert self.folder.leftovers() == []


@pytest.fixture
def shards(rowhaul, source, folder):
    source.create("items", "id integer PRIMARY KEY, name text, region text", ROWS)
    source.run("ANALYZE")
    return Shards(rowhaul, source, folder)


@pytest.mark.parametrize("folder", ["local", "s3", "azure"], indirect=True)
def test_nothing_is_visible_before_the_finish(shards, folder):
    shards.plan("--partition-by", "region").ok()
    shards.run(1)
    shards.finish().failed("not all shards are in", ": 0")
    shards.run(0, 1)
    assert folder.parts() == []
    assert shards.finish().ok().tables["items"]["written"] == len(ROWS)
    assert folder.partitions() == {"region=Asia", "region=EU", "region=US"}
    shards.finish().failed("finished already")
    shards.assert_exact()


def test_a_shard_that_runs_twice_at_once_doubles_nothing(rowhaul, shards):
    shards.plan().ok()
    resume = stop_at(rowhaul, "part-sent:1", *shard(0))
    shards.run(0, 1)
    resume().ok()
    shards.finish().ok()
    shards.assert_exact()


@everywhere
@pytest.mark.parametrize("point", ["part-sent:1", "segment-committed:1"])
def test_a_killed_shard_runs_again(rowhaul, shards, point):
    shards.plan().ok()
    kill_at(rowhaul, point, *shard(0), "--jobs", 1)
    shards.run(0, 1)
    shards.finish().ok()
    shards.assert_exact()


@everywhere
def test_a_shard_that_outlasts_the_finish_leaves_nothing(rowhaul, shards):
    shards.plan().ok()
    resume = stop_at(rowhaul, "segment-written:1", *shard(0))
    shards.run(0, 1)
    shards.finish().ok()
    resume().failed("finished already")
    shards.assert_exact()


@everywhere
@pytest.mark.parametrize("point", ["before-publish:1", "part-published:2"])
def test_a_killed_finish_runs_again(rowhaul, shards, point):
    shards.plan().ok()
    shards.run(0, 1)
    kill_at(rowhaul, point, *FINISH)
    # MinIO may lose an upload whose client goes while it is being completed.
    if (result := shards.finish()).code != 0:
        result.failed("no longer has the upload", "run all shards again")
        shards.run(0, 1)
        shards.finish().ok()
    shards.assert_exact()


@everywhere
def test_a_finish_that_cannot_publish_a_part_asks_for_the_shards_again(rowhaul, shards):
    shards.plan().ok()
    shards.run(0, 1)
    with failing_at(rowhaul, "part-published:2:error"):
        shards.finish().failed("run all shards again")
    shards.finish().failed()
    shards.run(0, 1)
    shards.finish().ok()
    shards.assert_exact()


def test_a_finish_that_is_killed_after_its_commit_is_settled_by_the_next(rowhaul, shards):
    shards.plan().ok()
    shards.run(0, 1)
    kill_at(rowhaul, "published:1", *FINISH)
    shards.finish()
    shards.assert_exact()


def test_a_replace_keeps_the_old_rows_until_the_finish(rowhaul, source, shards, folder):
    options = ["-t", "items", "--format", "parquet", "--where", "id = 1"]
    rowhaul.copy(source, folder.url, *options).ok()
    shards.plan().failed("already has files")
    shards.plan("--mode", "replace").ok()
    shards.run(0, 1)
    assert folder.rows() == ROWS[:1]
    shards.finish().ok()
    shards.assert_exact()


def test_a_new_plan_drops_the_work_of_an_older_one(rowhaul, shards):
    shards.plan().ok()
    shards.run(0)
    (rowhaul.folder / "plan.json").rename(rowhaul.folder / "old.json")
    shards.plan().ok()
    rowhaul.run("shard", "run", "old.json", "--shard", 1, "--json").failed("another load")
    shards.run(0, 1)
    shards.finish().ok()
    shards.assert_exact()

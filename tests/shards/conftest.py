import pytest

from harness.runner import wait_until

SHARDS = 3


class Shards:
    """The three commands, for one plan file."""

    def __init__(self, rowhaul, source, target):
        self.rowhaul, self.source, self.target = rowhaul, source, target
        self.file = rowhaul.folder / "plan.json"
        rowhaul.environment |= {"ROWHAUL_SOURCE": source.address, "ROWHAUL_TARGET": target.address}

    def start_plan(self, *options):
        words = [self.source.address, self.target.address, self.file, "--shards", SHARDS]
        return self.rowhaul.start("shard", "plan", *words, "--chunk-rows", 100, "--json", *options)

    def plan(self, *options):
        return self.rowhaul.finish(self.start_plan(*options))

    def hold(self, *options):
        holder = self.start_plan("--hold", *options)
        wait_until(lambda: self.file.exists() or holder.poll() is not None)
        assert self.file.exists(), holder.communicate()
        return holder

    def start(self, shard, fail_at=None):
        if fail_at:
            self.rowhaul.environment["ROWHAUL_FAIL_AT"] = fail_at
        process = self.rowhaul.start("shard", "run", self.file, "--shard", shard, "--json")
        self.rowhaul.environment.pop("ROWHAUL_FAIL_AT", None)
        return process

    def run(self, shard, fail_at=None):
        return self.rowhaul.finish(self.start(shard, fail_at))

    def run_all(self):
        running = [self.start(shard) for shard in range(SHARDS)]
        return [self.rowhaul.finish(process).ok() for process in running]

    def finish(self):
        return self.rowhaul.run("shard", "finish", self.file, "--json")

    def copy_at_rest(self, *options):
        self.plan("--at-rest", *options).ok()
        self.run_all()
        result = self.finish().ok()
        assert self.target.leftovers() == []
        return result


@pytest.fixture
def shards(rowhaul, source, target):
    return Shards(rowhaul, source, target)


@pytest.fixture
def items(source):
    """The rows of a table of about ten chunks."""
    rows = [(n, f"item {n}") for n in range(1, 1001)]
    source.create("items", "id integer PRIMARY KEY, name varchar(30) NOT NULL", rows)
    source.run(source.pick(mysql="ANALYZE TABLE items", default="ANALYZE items"))
    return rows

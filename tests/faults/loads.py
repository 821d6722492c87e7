"""Small loads of many segments, the ways to interrupt them, and what must hold afterwards."""

import contextlib
import os
import signal
from collections import Counter

import pytest

from harness.matrix import ENGINES, MYSQLS
from harness.runner import wait_until

ROWS = 1500
MANY_SEGMENTS = ("--chunk-rows", 120, "--memory", "64KiB", "--jobs", 2)
COLUMNS = "id integer NOT NULL, code varchar(20) NOT NULL, amount integer, note varchar(100)"
QUERY = "SELECT id, code, amount, note FROM items WHERE amount >= 0"

LOADING = ("created", "segment-written", "segment-committed", "loaded")
COMMITTING = ("before-publish", "before-commit", "committed")
RENAMING = ("before-rename", "renamed")
NEW = (*LOADING, "table-built", *COMMITTING, *RENAMING)
#: The fail points that each kind of load passes.
POINTS = {
    "integer_key": NEW,
    "text_key": NEW,
    "no_key": NEW,
    "query": NEW,
    "replace": (*LOADING, "table-applied", *COMMITTING),
    "append": ("segment-written", "table-applied", *COMMITTING),
    "upsert": ("segment-written", "staged", "table-applied", *COMMITTING),
    "mixed": (*LOADING, "table-built", "table-applied", *COMMITTING, *RENAMING),
}
NEW_KINDS = ("integer_key", "text_key", "no_key", "query")
RESUMABLE = (*NEW_KINDS, "replace")
KEYS = {"text_key": "code", "no_key": None, "append": None}


def at_every_point(*kinds):
    cases = [
        (engine, kind, point)
        for engine in ENGINES
        for kind in kinds
        for point in POINTS[kind]
        if engine in MYSQLS or point not in RENAMING
    ]
    return pytest.mark.parametrize(("target", "kind", "point"), cases, indirect=["target"])


def make_rows(chance, ids):
    return [
        (n, f"{chance.getrandbits(24):06x}-{n}", chance.randrange(1000), chance.randbytes(35).hex())
        for n in ids
    ]


def contents(database):
    """The user's tables, each as a multiset of whole rows."""
    return {
        table: Counter(database.rows(table))
        for table in database.tables()
        if not table.startswith("_rowhaul")
    }


class Load:
    """One command that loads `items`, and in a mixed run also appends to `log`."""

    def __init__(self, rowhaul, source, target, chance, kind):
        self.rowhaul, self.source, self.target = rowhaul, source, target
        self.chance, self.kind = chance, kind
        self.source_url, self.target_url = source.url, target.url
        self.key = KEYS.get(kind, "id")
        self.options = {
            "query": ["--query", QUERY, "--into", "items", "--key", "id"],
            "replace": ["--mode", "replace"],
            "upsert": ["--mode", "upsert"],
            "append": ["--mode", "append"],
            "mixed": ["--mode", "append"],
        }.get(kind, [])
        columns = COLUMNS + (f", PRIMARY KEY ({self.key})" if self.key else "")
        rows = make_rows(chance, range(1, ROWS + 1))
        if not self.key:
            rows[-20:] = rows[:20]
        source.create("items", columns, rows)
        if source.family != "sqlite":
            source.run(source.pick(postgres="ANALYZE items", mysql="ANALYZE TABLE items"))
        if kind in ("replace", "upsert", "append"):
            target.create("items", columns, make_rows(chance, range(ROWS - 50, ROWS + 50)))
        if kind == "mixed":
            source.create("log", COLUMNS, make_rows(chance, range(300)))
            target.create("log", COLUMNS, make_rows(chance, range(20)))
        self.before = contents(target)

    def complete(self):
        """What an unbroken run would leave, from the source as it is now."""
        tables = contents(self.source)
        for table, old in self.before.items():
            if self.kind == "upsert":
                incoming = {row[0] for row in tables[table]}
                tables[table].update(row for row in old if row[0] not in incoming)
            elif self.kind != "replace":
                tables[table].update(old)
        return tables

    def start(self, *options, fail_at=None, **popen):
        if fail_at:
            self.rowhaul.environment["ROWHAUL_FAIL_AT"] = fail_at
        words = [self.source_url, self.target_url, "--json", *MANY_SEGMENTS, *self.options]
        process = self.rowhaul.start("copy", *words, *options, **popen)
        self.rowhaul.environment.pop("ROWHAUL_FAIL_AT", None)
        return process

    def run(self, *options, **how):
        return self.rowhaul.finish(self.start(*options, **how))

    def fault(self, point, action):
        # Late enough that a whole chunk is in, and early enough that some are still to be read.
        count = self.chance.randint(9, 11) if point.startswith("segment-") else 1
        return f"{point}:{count}:{action}"

    def kill_at(self, point, *options):
        result = self.run(*options, fail_at=self.fault(point, "kill"))
        assert result.code == -signal.SIGKILL, f"{point} was not reached: {result.stderr}"

    @contextlib.contextmanager
    def paused_at(self, point, *options):
        """The process stands still within the block, and goes on after it."""
        process = self.start(*options, fail_at=self.fault(point, "stop"))
        event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        assert event.si_code == os.CLD_STOPPED, f"{point} was not reached: {process.stderr.read()}"
        yield process
        process.send_signal(signal.SIGCONT)

    def assert_holds(self, meant):
        found = contents(self.target)
        assert sorted(found) == sorted(meant)
        for table, rows in meant.items():
            lacking, surplus = (rows - found[table]).total(), (found[table] - rows).total()
            assert not lacking + surplus, f"{table} lacks {lacking} rows and has {surplus} too many"

    def assert_untouched(self):
        self.assert_holds(self.before)

    def assert_exact(self):
        self.assert_holds(self.complete())
        assert self.target.primary_key("items") == ([self.key] if self.key else [])
        # PostgreSQL drops temporary tables a moment after their session has ended.
        wait_until(lambda: self.target.leftovers() == [], 5)

    def assert_succeeded(self, result):
        """Gives the report of `items`."""
        entry = result.ok().tables["items"]
        self.assert_exact()
        assert entry["read"] == self.source.value("SELECT count(*) FROM items")
        return entry

    def rerun(self, *options):
        return self.assert_succeeded(self.run(*options))

    def change_source(self):
        """Touches the first rows in the order of any key and of storage, and adds some."""
        self.source.run(
            "UPDATE items SET amount = amount + 1 WHERE id = 30 OR code < '004'",
            "UPDATE items SET note = NULL WHERE id = 31",
        )
        self.source.insert("items", make_rows(self.chance, [ROWS + 100, ROWS + 101]))

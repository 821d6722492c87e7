"""What the tests of loads into tables that are in use have in common."""

import contextlib
import json
import signal
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from harness.runner import COUNTS, Copy, wait_until

ITEMS = "id integer PRIMARY KEY, name varchar(20)"
#: The same columns with no key, so that a source can hold one id twice.
LOOSE = "id integer, name varchar(20)"
STATE = "_rowhaul_state"

APPEND = ("--mode", "append")
SKIP = (*APPEND, "--on-duplicate", "skip")
UPSERT = ("--mode", "upsert")
REPLACE = ("--mode", "replace")
CURSOR = ("--cursor", "stamp")
MODES = {"append": APPEND, "skip": SKIP, "upsert": UPSERT, "replace": REPLACE}


def modes(*names):
    """Sets `mode` to the options of each named way to load, or of all."""
    names = names or tuple(MODES)
    return pytest.mark.parametrize("mode", [MODES[name] for name in names], ids=names)


def numbered(numbers, name="new"):
    return [(number, name) for number in numbers]


def at(minutes):
    """A stamp in the past, as text that every engine takes."""
    return str(datetime(2024, 1, 10) + timedelta(minutes=minutes))


def stamp_type(database):
    return database.pick(default="timestamp", mysql="datetime(6)", sqlite="DATETIME")


def create_stamped(database, rows=(), columns=ITEMS, table="items"):
    database.create(table, f"{columns}, stamp {stamp_type(database)}", rows)


def ids(database, table="items"):
    return [number for (number,) in database.rows(table, "id")]


def assert_counts(result, table="items", **expected):
    """The counts that make up `read` are zero unless given; others are checked if given."""
    expected = dict.fromkeys(COUNTS, 0) | expected
    assert {name: result.tables[table][name] for name in expected} == expected


def add_trigger(database, name, when, statement, table="items"):
    action = f"BEGIN {statement}; END"
    if database.engine == "postgres":
        body = f"BEGIN {statement}; RETURN NEW; END"
        database.run(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $${body}$$")
        action = f"EXECUTE FUNCTION {name}()"
    database.run(f"CREATE TRIGGER {name} {when} ON {table} FOR EACH ROW {action}")


def audit_items(database):
    """Has each change of `items` noted in the table `audit`, as (id, event)."""
    database.create("audit", "id integer, event varchar(10)")
    for event, row in (("insert", "NEW"), ("update", "NEW"), ("delete", "OLD")):
        note = f"INSERT INTO audit VALUES ({row}.id, '{event}')"
        add_trigger(database, f"on_{event}", f"AFTER {event}", note)


def lock_waits(server_database):
    """How many statements wait for a row or, on PostgreSQL, for any lock."""
    if server_database.engine == "postgres":
        return server_database.value("SELECT count(*) FROM pg_locks WHERE NOT granted")
    [(_, waits)] = server_database.query("SHOW STATUS LIKE 'Innodb_row_lock_current_waits'")
    return int(waits)


def sessions_of(server_database):
    sql = server_database.pick(
        postgres="SELECT pid FROM pg_stat_activity WHERE datname = current_database()",
        mysql="SELECT id FROM information_schema.processlist WHERE db = database()",
    )
    return {number for (number,) in server_database.query(sql)}


def process_status(process, field):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{field}:"))


def user_state(database):
    """The database's state, but for the table that holds cursors."""
    state = database.state()
    state["tables"].pop(STATE, None)
    return state["tables"]


class Load(Copy):
    """A copy that may keep a cursor, set rows aside, or be held at a step."""

    def assert_tidy(self, options=()):
        def left():
            names = self.target.leftovers()
            return [name for name in names if "--cursor" not in options or STATE not in name]

        # PostgreSQL drops a session's temporary tables a moment after its client has gone.
        with contextlib.suppress(AssertionError):
            wait_until(lambda: not left(), seconds=5)
        assert left() == []

    def ok(self, *options):
        result = self.attempt(*options).ok()
        self.assert_tidy(options)
        return result

    def refused(self, *options, naming):
        before = user_state(self.target)
        result = self.attempt(*options).failed(*naming)
        assert user_state(self.target) == before
        self.assert_tidy(options)
        return result

    @property
    def rejects_file(self):
        return self.rowhaul.folder / "refused.jsonl"

    def rejects(self):
        return [json.loads(line) for line in self.rejects_file.read_text().splitlines()]

    def rejected_ids(self, table="items"):
        return sorted(entry["row"]["id"] for entry in self.rejects() if entry["table"] == table)

    def rejecting(self, *options, limit=100):
        result = self.attempt(*options, "--max-rejects", limit, "--rejects", self.rejects_file)
        assert result.code == 3, f"exit {result.code}, not 3: {result.stderr}"
        assert result.report["status"] == "rejects"
        for entry in result.report["tables"]:
            assert entry["read"] == sum(entry[count] for count in COUNTS), entry
        for entry in self.rejects():
            assert entry.keys() == {"table", "row", "column", "reason"}
            assert entry["reason"]
            assert "_rowhaul" not in entry["reason"]
        self.assert_tidy(options)
        return result

    def start(self, *options, **popen):
        strategy = ["--write", self.write] if self.write else []
        arguments = ("copy", self.source, self.target, "--json", *strategy, *options)
        return self.rowhaul.start(*arguments, **popen)

    def wait_for(self, process, condition):
        wait_until(lambda: process.poll() is not None or condition())
        assert process.poll() is None, self.rowhaul.finish(process)

    def held(self, step, *options, count=1):
        """Starts a run, and gives its process once that has stopped itself at the step."""
        self.rowhaul.environment["ROWHAUL_FAIL_AT"] = f"{step}:{count}:stop"
        process = self.start(*options)
        del self.rowhaul.environment["ROWHAUL_FAIL_AT"]
        self.wait_for(process, lambda: process_status(process, "State") == "T")
        return process

    def release(self, process):
        process.send_signal(signal.SIGCONT)
        return self.rowhaul.finish(process)

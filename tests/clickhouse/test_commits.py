"""A fault at each statement of a commit neither loses nor doubles a row."""

import itertools
import signal

import pytest

from clickhouse.borrowing import into_clickhouse
from harness.http_front import Answer

OLD = [(1, "a"), (2, "b")]
NEW = [(2, "B"), (3, "c")]
KEYED = "id int PRIMARY KEY, name text"
VIEW = "CREATE MATERIALIZED VIEW seen ENGINE = Null AS SELECT id FROM t"
#: Each way to commit: the table, what else there is, the options, and the rows in the end.
WAYS = {
    "rename": (None, None, (), NEW),
    "exchange": (KEYED, None, ("--mode=replace",), NEW),
    "move": ("id int, name text", None, ("--mode=append",), OLD + NEW),
    "clone": (KEYED, None, ("--mode=upsert", "--cursor=id"), [OLD[0], *NEW]),
    "insert": ("id int, name text", VIEW, ("--mode=append",), sorted([*OLD, *NEW, NEW[0]])),
    "in place": (KEYED, VIEW, ("--mode=upsert",), [OLD[0], *NEW]),
}


class Fault:
    """Meets the statement that writes with this number, counted from the last of the rows on."""

    def __init__(self, front, kind, number):
        self.kind, self.left, self.process, self.statement = kind, number, None, None
        self.has_begun = False
        front.handle = self.handle

    def handle(self, request, forward):
        self.has_begun |= b"FORMAT Native" in request.body[:300]
        if not self.has_begun or request.body.startswith((b"SELECT", b"DESCRIBE")):
            return forward(request)
        self.left -= 1
        if self.left != -1:
            return forward(request)
        self.statement = request.body[:60]
        if self.kind != "request":
            forward(request)
        if self.kind == "kill":
            self.process.kill()
        return None


@into_clickhouse
@pytest.mark.parametrize("way", WAYS)
def test_a_fault_at_each_statement(request, rowhaul, source, target, front, way):
    columns, more, options, meant = WAYS[way]
    old = OLD + NEW[:1] * (way == "insert") if columns else []
    source.create("t", KEYED, NEW)
    kinds = ["kill", "answer", "request"]
    for number in itertools.count():
        for kind in kinds if request.config.getoption("all_routes") else [kinds[number % 2]]:
            target.drop()
            target.server.request(f"CREATE DATABASE {target.name}")
            if columns:
                target.create("t", columns, old)
                target.run(*filter(None, [more]))
            fault = Fault(front, kind, number)
            fault.process = rowhaul.start("copy", source, target, "--json", *options)
            result = rowhaul.finish(fault.process)
            if fault.statement is None:
                assert number > 6
                return
            if result.code == -signal.SIGKILL:
                found = sorted(target.rows("t")) if "t" in target.tables() else []
                gap = [OLD[:1]] * (way == "in place")
                assert found in [sorted(old), sorted(meant), *gap], fault.statement
                is_open = any("_commit_" in name for name in target.names())
                # Otherwise it has ended as a run does that is killed after its commit.
                if is_open or found != sorted(meant):
                    rowhaul.copy(source, target, *options).ok()
            else:
                assert result.ok().tables["t"]["written"] == 2, fault.statement
            assert sorted(target.rows("t")) == sorted(meant), (kind, fault.statement)
            rowhaul.run("leftovers", target, "--remove")
            assert set(target.tables()) <= {"t", "_rowhaul_state"}, (kind, fault.statement)


def killed_when_decided(copy, *options):
    copy.rowhaul.environment["ROWHAUL_FAIL_AT"] = "decided:1:kill"
    assert copy.attempt(*options).code == -signal.SIGKILL
    del copy.rowhaul.environment["ROWHAUL_FAIL_AT"]


@into_clickhouse
def test_a_load_of_one_table_finishes_a_commit_of_two(copy, source, target):
    for table in "tu":
        source.create(table, KEYED, OLD)
    killed_when_decided(copy, "--cursor=id")
    copy.attempt("-t", "u", "--mode=upsert").ok()
    assert target.rows("t") == target.rows("u") == OLD
    assert copy.rowhaul.run("cursors", target).stdout.count("id") >= 2


@into_clickhouse
def test_a_table_that_is_made_anew_gets_neither_the_commit_nor_its_cursor(copy, source, target):
    source.create("t", KEYED, [(1, "a"), (50_000, "b")])
    target.create("t", KEYED, [(0, "old")])
    killed_when_decided(copy, "--cursor=id")
    target.run("DROP TABLE t")
    target.create("t", KEYED, [(0, "anew")])
    assert copy.attempt("--cursor=id").ok().tables["t"]["read"] == 2
    assert target.rows("t") == [(0, "anew"), *source.rows("t")]


@into_clickhouse
def test_a_refused_exchange_is_taken_back(copy, source, target, front):
    source.create("t", KEYED, NEW)
    target.create("t", KEYED, OLD)
    denial = Answer(500, body=b"Code: 497. DB::Exception: Not enough privileges. (ACCESS_DENIED)")
    front.handle = lambda sent, forward: denial if b"EXCHANGE" in sent.body else forward(sent)
    copy.refused("--mode=replace", naming=("Not enough privileges",))


@into_clickhouse
def test_an_insert_that_leaves_no_trace_is_not_repeated(copy, source, target, front):
    source.create("t", KEYED, NEW)
    target.run("CREATE TABLE t (id Int32, name Nullable(String)) ENGINE = Null")
    target.run("CREATE MATERIALIZED VIEW seen ENGINE = Log AS SELECT * FROM t")
    into_table = f"INSERT INTO `{target.name}`.`t` ".encode()

    def lose_answer(request, forward):
        answer = forward(request)
        return None if request.body.startswith(into_table) else answer

    front.handle = lose_answer
    copy.attempt("--mode=append").failed("does not show how much", "_fresh")
    assert target.query("SELECT * FROM seen ORDER BY id") == NEW


@into_clickhouse
def test_a_commit_is_void_once_its_column_has_been_narrowed(copy, source, target):
    source.create("t", "id int PRIMARY KEY, n int NOT NULL", [(1, 1000)])
    target.create("t", "id int PRIMARY KEY, n int NOT NULL", [(1, 1)])
    killed_when_decided(copy, "--mode=upsert")
    target.run("ALTER TABLE t MODIFY COLUMN n Int8")
    copy.attempt("--mode=upsert").failed("column n", "out of range")
    assert target.rows("t") == [(1, 1)]


@into_clickhouse
def test_a_commit_that_a_view_refuses_waits_until_that_is_mended(copy, source, target):
    source.create("t", KEYED, NEW)
    target.create("t", KEYED, OLD)
    target.run("CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT throwIf(id = 3) AS x FROM t")
    for _ in range(2):
        copy.attempt("--mode=upsert").failed("throwIf", "give it up", "_rowhaul_commit_")
        target.run("DELETE FROM t WHERE id > 1")
    target.run("DROP VIEW v")
    copy.ok("--mode=upsert")
    assert target.rows("t") == [OLD[0], *NEW]

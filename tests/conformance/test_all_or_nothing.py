"""A run that fails, is cancelled or is killed leaves the user's tables as they were."""

import signal

import pytest

from harness.matrix import MYSQLS, POSTGRES, SERVERS, both_writes, main_pairs, needs, pairs, targets
from harness.runner import wait_until

COUNT = 30_000
#: Sends most of its rows, then sleeps for as long as the table `pause` says.
STALLING = (
    "--query",
    f"SELECT n AS id FROM generate_series(1, {COUNT}) n WHERE n <> {COUNT - 10}"
    " OR (SELECT pg_sleep(seconds + 0 * n) FROM pause) IS NOT NULL",
    "--into",
    "items",
)
existing_or_not = pytest.mark.parametrize("existing", [False, True], ids=["new", "existing"])


def sleepers(source):
    sql = "SELECT pid FROM pg_stat_activity WHERE datname = %s AND wait_event = 'PgSleep'"
    return [pid for (pid,) in source.query(sql, source.name)]


@pytest.fixture
def stall(rowhaul, source, target):
    """Starts a copy from PostgreSQL, and gives its process once the source has stalled."""

    def start():
        source.create("pause", "seconds integer", [(60,)])
        process = rowhaul.start("copy", source, target, "--json", *STALLING)
        wait_until(lambda: sleepers(source) or process.poll() is not None)
        assert process.poll() is None, rowhaul.finish(process)
        return process

    return start


def assert_no_rows(target, existing):
    visible = [table for table in target.tables() if not table.startswith("_rowhaul")]
    assert [target.rows(table) for table in visible] == ([[]] if existing else [])


def assert_each_row_once(target):
    assert target.query("SELECT count(*), count(DISTINCT id) FROM items") == [(COUNT, COUNT)]


@main_pairs
@both_writes
@existing_or_not
def test_a_bad_row_in_one_table_leaves_none_of_the_others(copy, source, target, existing):
    for table in ("a", "m", "z"):
        rows = [(n, 40_000 if (table, n) == ("m", 777) else n) for n in range(800)]
        source.create(table, "id integer PRIMARY KEY, level integer", rows)
        if existing or table == "m":
            target.create(table, "id integer PRIMARY KEY, level integer CHECK (level < 1000)")
    target.create("bystander", "n integer", [(1,)])
    copy.refused("--jobs", 2, "--chunk-rows", 200, "--write-batch-rows", 50, naming=(777,))


@pairs(POSTGRES)
@both_writes
@existing_or_not
def test_the_source_fails_half_way(copy, target, existing):
    if existing:
        target.create("items", "id integer")
    query = f"SELECT n + 0 / (n - {COUNT}) AS id FROM generate_series(1, {COUNT}) n"
    copy.refused("--query", query, "--into", "items", naming=("division by zero",))


@targets()
def test_an_index_that_cannot_be_built_leaves_no_table(copy, source):
    source.create("fine", "code INTEGER", [(1,), (2,)])
    source.create("repeats", "code INTEGER", [(1,), (1,)])
    copy.refused("--key", "code", naming=("repeats",))


@pairs(POSTGRES)
@existing_or_not
def test_a_retry_after_a_dropped_source_doubles_nothing(rowhaul, source, target, stall, existing):
    if existing:
        target.create("items", "id integer")
    process = stall()
    source.run("UPDATE pause SET seconds = 0")
    source.query("SELECT pg_terminate_backend(%s)", *sleepers(source))
    assert rowhaul.finish(process).ok().tables["items"]["read"] == COUNT
    assert_each_row_once(target)
    assert target.leftovers() == []


@pairs(POSTGRES, POSTGRES)
@existing_or_not
def test_a_source_that_does_not_come_back(rowhaul, source, target, stall, existing):
    if existing:
        target.create("items", "id integer")
    process = stall()
    target.run(f"ALTER DATABASE {source.name} ALLOW_CONNECTIONS false")
    source.query("SELECT pg_terminate_backend(%s)", *sleepers(source))
    rowhaul.finish(process).failed()
    assert_no_rows(target, existing)


@pairs(POSTGRES)
@existing_or_not
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["int", "term"])
def test_a_signal_cancels_on_the_server_too(rowhaul, source, target, stall, existing, stop):
    if existing:
        target.create("items", "id integer")
    process = stall()
    process.send_signal(stop)
    rowhaul.finish(process).failed(code=5, status="cancelled")
    assert_no_rows(target, existing)
    wait_until(lambda: not sleepers(source))


@pairs(POSTGRES)
@existing_or_not
def test_a_killed_run_leaves_nothing_in_the_way_of_the_next(copy, source, target, stall, existing):
    if existing:
        target.create("items", "id integer")
    process = stall()
    process.kill()
    process.communicate()
    assert_no_rows(target, existing)
    source.run("UPDATE pause SET seconds = 0")
    copy.ok(*STALLING)
    assert_each_row_once(target)


@pairs(POSTGRES)
@needs(target="sharing")
def test_a_second_load_of_a_table_finds_it_busy(copy, stall):
    first = stall()
    second = copy.attempt("--query", "SELECT 1 AS id", "--into", "items")
    second.failed("items", code=4, status="busy")
    assert first.poll() is None


@pairs(SERVERS, ["sqlite"])
def test_a_timeout_ends_a_stalled_source(copy, source, target):
    nap = source.pick(postgres="length(pg_sleep(50)::text)", mysql="sleep(50)")
    result = copy.attempt("--query", f"SELECT {nap} AS id", "--into", "items", "--timeout", "1s")
    result.failed(code=5, status="timeout")
    assert_no_rows(target, existing=False)


@targets(MYSQLS)
def test_the_plan_names_a_target_table_without_transactions(copy, source, target):
    source.create("legacy", "n integer", [(1,)])
    target.run("CREATE TABLE legacy (n int) ENGINE = MyISAM")
    assert "legacy" in copy.ok("--dry-run").remarks
    copy.ok()
    assert target.rows("legacy") == [(1,)]

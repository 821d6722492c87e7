"""Loads into tables with rows, where a limit is near or one side gives way."""

import resource
import time

from harness.matrix import MYSQLS, POSTGRES, SERVERS, SQLITE, both_writes, pairs, targets
from loading.support import (
    APPEND,
    ITEMS,
    LOOSE,
    UPSERT,
    add_trigger,
    assert_counts,
    ids,
    lock_waits,
    modes,
    numbered,
    process_status,
    sessions_of,
    user_state,
)


@targets(MYSQLS)
@both_writes
def test_an_upsert_of_wide_rows_past_the_packet_limit(load, source, target):
    columns = "id integer PRIMARY KEY, body text"
    rows = [(n, f"{n:03}" * 1000) for n in range(1000)]
    source.create("items", columns, rows)
    target.create("items", columns, [(0, "old")])
    with target.server_settings(max_allowed_packet=1 << 20):
        load.ok(*UPSERT)
    assert target.rows("items") == rows


@targets()
@both_writes
def test_an_upsert_of_as_many_columns_as_a_table_can_have(load, source, target):
    width = target.pick(mysql=1000, default=1600)
    columns = ", ".join(["id integer PRIMARY KEY", *(f"c{n} smallint" for n in range(width - 1))])
    rows = [(n, *[n] * (width - 1)) for n in range(70)]
    source.create("items", columns, rows)
    target.create("items", columns, [rows[0], (*rows[1][:-1], 9)])
    assert_counts(load.ok(*UPSERT), written=70, unchanged=1)
    assert target.query("SELECT * FROM items ORDER BY id") == rows


@pairs(POSTGRES)
@both_writes
@modes("append", "upsert", "replace")
def test_a_source_that_fails_half_way_is_no_rejected_row(load, target, mode):
    target.create("items", "id integer PRIMARY KEY", [(0,)])
    query = "SELECT n + 0 / (n - 3000) AS id FROM generate_series(1, 4000) n"
    options = ("--query", query, "--into", "items", "--read-batch-rows", 500, "--max-rejects", 9)
    load.refused(*mode, *options, naming=("division by zero",))


@targets(SQLITE)
@modes("append", "upsert", "replace")
def test_a_sqlite_file_that_cannot_grow(load, source, target, mode):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    source.create("items", "id integer PRIMARY KEY, body text", numbered(range(1, 500), "x" * 999))
    target.create("items", "id integer PRIMARY KEY, body text", [(0, "old")])
    before = user_state(target)
    # Python ignores SIGXFSZ; inheriting that makes a write past the limit fail, as on a full disk.
    process = load.start(*mode, "--max-rejects", 999, preexec_fn=limit_files, restore_signals=False)
    load.rowhaul.finish(process).failed()
    assert user_state(target) == before


@targets(SERVERS)
@both_writes
@modes("append", "upsert")
def test_a_server_that_reports_a_full_disk_rejects_no_row(load, source, target, mode):
    source.create("items", ITEMS, numbered(range(1, 10)))
    target.create("items", ITEMS, [(0, "old")])
    full = target.pick(
        postgres="RAISE disk_full USING message = 'no space'",
        mysql="SIGNAL SQLSTATE 'HY000' SET mysql_errno = 1114, message_text = 'no space'",
    )
    add_trigger(target, "filling", "BEFORE INSERT", f"IF NEW.id > 5 THEN {full}; END IF")
    load.refused(*mode, "--max-rejects", 99, naming=("no space",))


@targets(SERVERS)
@both_writes
def test_a_connection_lost_at_the_commit_doubles_nothing(load, source, target):
    source.create("items", LOOSE, numbered([1, 2]))
    target.create("items", LOOSE, [(0, "old")])
    own = sessions_of(target)
    process = load.held("before-commit", *APPEND)
    for number in sessions_of(target) - own:
        kill = target.pick(postgres="SELECT pg_terminate_backend({}, 5000)", mysql="KILL {}")
        target.run(kill.format(number))
    result = load.release(process)
    assert (result.code, ids(target)) in [(0, [0, 1, 2]), (1, [0])]


@pairs(SERVERS, POSTGRES)
def test_a_stalled_target_neither_fills_memory_nor_times_out_the_source(
    load, source, target, session
):
    rows, width = 2000, 50_000
    source.create("numbers", "id integer PRIMARY KEY", [(n,) for n in range(rows)])
    target.create("items", "id integer PRIMARY KEY, body text")
    application = session(target)
    application.run("BEGIN", "INSERT INTO items VALUES (0, 'theirs')")
    query = f"SELECT id, repeat('x', {width}) AS body FROM numbers"

    def run_stalled():
        process = load.start(*APPEND, "--query", query, "--into", "items", "--memory", "4MiB")
        load.wait_for(process, lambda: lock_waits(target))
        early = int(process_status(process, "VmRSS"))
        time.sleep(2.2)
        assert (int(process_status(process, "VmRSS")) - early) * 1024 < rows * width / 4
        application.run("ROLLBACK")
        return load.rowhaul.finish(process).ok()

    if source.engine == "postgres":
        for setting in ("statement_timeout", "idle_in_transaction_session_timeout"):
            source.run(f"ALTER DATABASE {source.name} SET {setting} = '1s'")
        result = run_stalled()
    else:
        with source.server_settings(net_write_timeout=1):
            result = run_stalled()
    assert result.report["retries"] == 0
    assert target.query("SELECT count(*), min(length(body)) FROM items") == [(rows, width)]


@targets(MYSQLS)
def test_batches_that_are_on_their_way_do_not_outlive_a_deadlock(load, source, target):
    rows = [(n, f"item {n}") for n in range(1, 1001)]
    source.create("items", ITEMS, rows)
    target.create("items", ITEMS, [(0, "old")])
    with target.connect() as rival, rival.cursor() as sql:
        sql.execute("BEGIN")
        # The server gives up the transaction that has written less.
        ballast = [(n,) for n in range(5000, 8000)]
        sql.executemany("INSERT INTO items (id) VALUES (%s)", [(500,), *ballast])
        running = load.start(*APPEND, "--write-batch-rows", 100)
        load.wait_for(running, lambda: lock_waits(target))
        sql.execute("INSERT INTO items (id) VALUES (1)")
        assert target.rows("items") == [(0, "old")]
        sql.execute("ROLLBACK")
    assert load.rowhaul.finish(running).ok().report["retries"] >= 1
    assert target.rows("items") == [(0, "old"), *rows]

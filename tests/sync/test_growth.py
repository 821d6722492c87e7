"""Work follows the size of a change, and not that of the table, by the servers' own counters."""

import signal
from pathlib import Path

from harness.matrix import ENGINES, routes, targets
from harness.runner import wait_until
from loading.support import UPSERT, process_status
from refresh.support import ROWS, analyze, fill
from sync.support import keyless

OTHERS = (
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
)


def rows_read(server_database):
    """So far. PostgreSQL's sessions report theirs when they end."""
    if server_database.family == "mysql":
        counters = server_database.query("SHOW GLOBAL STATUS LIKE 'Handler\\_read\\_%next'")
        return sum(int(count) for _, count in counters)
    wait_until(lambda: not server_database.query(OTHERS))
    server_database.run("SELECT pg_stat_force_next_flush()")
    read = "seq_tup_read + coalesce(idx_tup_fetch, 0)"
    return server_database.value(f"SELECT {read} FROM pg_stat_user_tables WHERE relname = 'items'")


def share_read(rowhaul, target, step, *arguments):
    """Of the target's table, by one run. A file has no server, so there its bytes count."""
    if target.family in ("postgres", "mysql"):
        before = rows_read(target)
        rowhaul.run(*arguments, "--json").ok()
        return (rows_read(target) - before) / ROWS
    rowhaul.environment["ROWHAUL_FAIL_AT"] = f"{step}:1:stop"
    process = rowhaul.start(*arguments, "--json")
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    wait_until(lambda: process_status(process, "State") == "T")
    read = int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
    process.send_signal(signal.SIGCONT)
    rowhaul.finish(process).ok()
    return read / Path(target.url).stat().st_size


def fill_wide(source):
    columns = "id integer PRIMARY KEY, name varchar(200), amount integer"
    fill(source, columns, "n, md5(n::text) || md5(n || 'a') || md5(n || 'b') || md5(n || 'c'), n")


#: DuckDB joins by scanning the key's column.
INDEXED = [engine for engine in ENGINES if engine != "duckdb"]


@targets(INDEXED)
def test_a_small_change_scans_none_of_a_large_table(rowhaul, source, target, sync):
    fill_wide(source)
    sync.catch_up()
    for options, first in [((), 1), (("--cdc-write", "bulk"), 2)]:
        source.run(
            f"UPDATE items SET amount = 0 WHERE id % 8000 = {first}",
            f"DELETE FROM items WHERE id % 8000 = {first + 2}",
            f"INSERT INTO items VALUES (-{first}, 'new', 0)",
        )
        arguments = ("sync", source, target, "--until-caught-up", *options)
        assert share_read(rowhaul, target, "changes-committed", *arguments) < 0.25
    sync.assert_equal("items")
    rowhaul.run("sync", source, target, "--drop")
    source.run("UPDATE items SET amount = -1 WHERE id % 8000 = 5")
    arguments = ("copy", source, target, *UPSERT, "--where", "amount < 0")
    assert share_read(rowhaul, target, "committed", *arguments) < 0.25
    sync.assert_equal("items")


@routes([("postgres", "postgres"), ("postgres", "mariadb")])
def test_a_keyless_table_is_read_twice_for_a_transaction_of_any_size(rowhaul, source, target, sync):
    rows = 6000
    keyless(source, "items", "name text, note text")
    source.run(
        f"INSERT INTO items SELECT md5((n / 2)::text), 'a' FROM generate_series(1, {rows}) n"
    )
    sync.catch_up()
    analyze(target)
    source.run(
        "UPDATE items SET note = 'b'; DELETE FROM items WHERE ctid = (SELECT max(ctid) FROM items)"
    )
    before = rows_read(target)
    sync.catch_up("--memory", "256KiB")
    # Both versions of each row; MySQL also counts the rows of its temporary tables.
    assert rows_read(target) - before < target.pick(postgres=5, mysql=20) * rows
    sync.assert_equal("items")

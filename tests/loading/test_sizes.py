"""Very many tables, and very large values."""

import hashlib
import signal

from harness.matrix import routes, sources
from harness.runner import wait_until
from loading.support import process_status

LARGE = 48 * 2**20


def test_many_tables_get_their_names_keys_and_ids_in_sqlite(load, source, target):
    names = [f'it\'s "{n}" (' for n in range(20)]
    columns = "id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, code text UNIQUE"
    for name in names:
        source.create(name, columns, [(5, "a")])
    source.create("notes", """code text REFERENCES "it's ""0"" (" (code)""", [("a",)])
    process = load.held("before-publish")
    # An application's connection has read the schema with the work tables in it.
    assert len(target.leftovers()) > len(names)
    load.release(process).ok()
    assert target.value("PRAGMA integrity_check") == "ok"
    assert target.state() == source.state()
    assert sorted(target.query("SELECT * FROM sqlite_sequence")) == sorted(
        (name, 5) for name in names
    )


@sources(["postgres"])
def test_describing_a_table_scans_no_catalog(load, source):
    source.run(*(f"CREATE TABLE t{n} (id serial PRIMARY KEY, a text)" for n in range(200)))

    def rows_scanned():
        source.run("SELECT pg_stat_force_next_flush()")
        return source.value("SELECT sum(seq_tup_read) FROM pg_stat_sys_tables")

    before = rows_scanned()
    load.attempt("--dry-run").ok()
    others = "SELECT FROM pg_stat_activity WHERE application_name = 'rowhaul'"
    wait_until(lambda: not source.query(others))
    catalog = source.value("SELECT count(*) FROM pg_class")
    assert rows_scanned() - before < 50 * catalog


def peak_of_copy(rowhaul, *arguments):
    rowhaul.environment["ROWHAUL_FAIL_AT"] = "before-publish:1:stop"
    process = rowhaul.start("copy", "--json", *arguments)
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    wait_until(lambda: process_status(process, "State") == "T")
    peak = int(process_status(process, "VmHWM")) * 1024
    process.send_signal(signal.SIGCONT)
    rowhaul.finish(process).ok()
    return peak


@routes([("postgres", "mariadb")])
def test_a_large_value_arrives_whole_in_three_times_its_size(rowhaul, source, target, new_database):
    piece = 'a"\\\t\né,0123456789' * 1000
    text = piece * (LARGE // len(piece.encode()))
    source.create("items", "id integer PRIMARY KEY, body text, tail text", [(1, text, "z")])
    back, folder = new_database("postgres"), rowhaul.folder
    with target.server_settings(max_allowed_packet=2**28):
        for ends in [
            (source, back, "--into", "direct"),
            (source, back, "--into", "batch", "--write", "batch"),
            (source, target),
            (target, back),
            (source, folder / "csv.csv"),
            (source, folder / "json.jsonl"),
        ]:
            assert peak_of_copy(rowhaul, *ends) < 3 * LARGE, ends
    for name in ("csv.csv", "json.jsonl"):
        # Its quotes are escaped, which takes one more copy.
        assert peak_of_copy(rowhaul, folder / name, back) < 3 * LARGE + 48 * 2**20
    for table in ("direct", "batch", "items", "csv", "json"):
        found = back.query(f"SELECT md5(body), tail FROM {table}")
        assert found == [(hashlib.md5(text.encode()).hexdigest(), "z")], table

"""Between PostgreSQL tables, a refresh reads only newer rows, for as long as that is safe."""

import pytest

from conftest import FAST_POSTGRES
from harness.databases import database_on
from harness.matrix import routes
from harness.servers import Postgres
from loading.support import REPLACE, STATE, UPSERT, modes
from refresh.support import (
    BY_COMPARING,
    BY_VERSION,
    COLUMNS,
    ROWS,
    Refresh,
    change_some,
    counts,
    fill,
)

in_postgres = routes([("postgres", "postgres")])


@routes([("postgres", "postgres15"), ("postgres15", "postgres")])
def test_each_replace_after_the_first_reads_only_newer_rows(load, source):
    fill(source)
    load.ok(*REPLACE)
    change_some(source)
    assert counts(load.matches(*REPLACE, way=BY_VERSION)) == (ROWS - 8, ROWS - 650, 10)
    assert counts(load.matches(*REPLACE, way=BY_VERSION)) == (ROWS - 8, ROWS - 8, 0)
    source.run("UPDATE items SET id = -id WHERE id = 5")
    assert counts(load.matches(*REPLACE, way=BY_VERSION)) == (ROWS - 8, ROWS - 9, 1)


@in_postgres
def test_a_plain_copy_leaves_no_mark_and_the_next_load_compares(copy, load, source):
    fill(source)
    copy.ok()
    source.run("UPDATE items SET amount = 0 WHERE id = 7")
    load.matches(*UPSERT, way=BY_COMPARING)
    source.run("UPDATE items SET amount = 0 WHERE id = 8")
    assert counts(load.matches(*UPSERT, way=BY_VERSION)) == (ROWS, ROWS - 1, 0)


@in_postgres
@modes("replace", "upsert")
def test_edits_of_the_target_are_undone(load, source, target, mode):
    fill(source)
    load.ok(*mode)
    edits = [
        "UPDATE items SET amount = 1 WHERE id = 9",
        "DELETE FROM items WHERE id = 9",
        "ALTER TABLE items ALTER amount TYPE integer USING amount + (id = 9)::int",
    ]
    if mode == REPLACE:
        edits.append("UPDATE items SET id = 0 WHERE id = 9")
    for edit in edits:
        target.run(edit)
        load.matches(*mode, way=BY_COMPARING)


UNVERSIONED = {
    "label": "ALTER TYPE mood RENAME VALUE 'sad' TO 'glum'",
    "swapped names": """ALTER TABLE items RENAME a TO c; ALTER TABLE items RENAME b TO a;
                        ALTER TABLE items RENAME c TO b""",
    "new default": "ALTER TABLE items DROP b, ADD b integer DEFAULT 0",
    "other table": "ALTER TABLE items RENAME TO gone; ALTER TABLE older RENAME TO items",
    "rewrite": "ALTER TABLE items ALTER a TYPE integer USING a + (id = 3)::int",
    "reload": "TRUNCATE items; INSERT INTO items TABLE older",
}


@in_postgres
@pytest.mark.parametrize("change", UNVERSIONED.values(), ids=UNVERSIONED)
def test_changes_that_versions_do_not_show_are_found(load, source, change):
    source.run("CREATE TYPE mood AS ENUM ('glad', 'sad')")
    columns = "id integer PRIMARY KEY, m mood, a integer, b integer"
    values = "n, CASE n WHEN 1 THEN 'sad' ELSE 'glad' END::mood, (n = 2)::int, (n = {})::int"
    fill(source, columns, values.format(4), "older")
    fill(source, columns, values.format(5))
    options = (*REPLACE, "-t", "items", "--cast", "items.m=text")
    load.ok(*options)
    source.run(change, "ANALYZE items")
    load.matches(*options, way=BY_COMPARING)


@in_postgres
@pytest.mark.parametrize("kind", ["mood[]", "feeling", "feeling[]"])
def test_a_label_is_renamed_within_another_type(load, source, kind):
    source.run("CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE DOMAIN feeling AS mood")
    value = "CASE n WHEN 1 THEN 'sad' ELSE 'glad' END"
    value = f"ARRAY[{value}]" if kind.endswith("]") else value
    fill(source, f"id integer PRIMARY KEY, m {kind}", f"n, ({value})::{kind}")
    options = (*REPLACE, "--cast", "items.m=text")
    load.ok(*options)
    source.run("ALTER TYPE mood RENAME VALUE 'sad' TO 'glum'")
    assert load.ok(*options).tables["items"]["write_reason"] == BY_COMPARING
    assert "glum" in load.target.value("SELECT m FROM items WHERE id = 1")


@in_postgres
def test_an_attached_partition_brings_its_old_rows(load, source):
    source.run(
        f"CREATE TABLE items ({COLUMNS}) PARTITION BY RANGE (id)",
        "CREATE TABLE spare (LIKE items); INSERT INTO spare VALUES (-5, 'old', 5)",
    )
    fill(source, table="most")
    source.run("ALTER TABLE items ATTACH PARTITION most FOR VALUES FROM (0) TO (MAXVALUE)")
    load.target.create("items", COLUMNS)
    options = (*REPLACE, "-t", "items")
    load.ok(*options)
    load.matches(*options, way=BY_VERSION)
    source.run("ALTER TABLE items ATTACH PARTITION spare FOR VALUES FROM (MINVALUE) TO (0)")
    load.matches(*options, way=BY_COMPARING)


@in_postgres
def test_a_source_that_is_put_back_from_a_copy_of_its_files_is_compared(load, source):
    fill(source)
    source.connection.close()
    with source.server.connect() as admin:
        admin.execute(f"CREATE DATABASE saved_{source.name} TEMPLATE {source.name}")
        source.connection = source.connect()
        source.run("UPDATE items SET amount = 0 WHERE id = 7")
        load.ok(*REPLACE)
        admin.execute(f"DROP DATABASE {source.name} WITH (FORCE)")
        admin.execute(f"ALTER DATABASE saved_{source.name} RENAME TO {source.name}")
    source.reconnect()
    load.matches(*REPLACE, way=BY_COMPARING)


@in_postgres
def test_a_transaction_that_was_open_during_the_last_run_is_not_missed(load, source, session):
    fill(source)
    late = session(source)
    late.run("BEGIN", "UPDATE items SET amount = 0 WHERE id = 7")
    source.run("UPDATE items SET amount = 0 WHERE id = 8")
    load.ok(*REPLACE)
    late.run("COMMIT")
    load.matches(*REPLACE, way=BY_VERSION)


@in_postgres
def test_a_write_to_the_target_during_an_upsert_is_undone_by_the_next(load, source, target):
    fill(source)
    load.ok(*UPSERT)
    process = load.held("before-marks", *UPSERT)
    target.run("UPDATE items SET amount = 0 WHERE id = 7")
    load.release(process).ok()
    load.matches(*UPSERT, way=BY_COMPARING)


@in_postgres
def test_a_rejected_row_is_met_again(load, source, target):
    fill(source)
    target.create("items", f"{COLUMNS} CHECK (amount >= 0)")
    load.ok(*REPLACE)
    source.run("UPDATE items SET amount = -1 WHERE id = 7", "DELETE FROM items WHERE id = 8")
    for _ in range(2):
        load.rejecting(*REPLACE)
        assert load.rejected_ids() == [7]
        assert target.query("SELECT id, amount FROM items WHERE id IN (7, 8)") == [(7, 70)]


@in_postgres
def test_a_user_who_may_not_keep_a_mark_still_loads(rowhaul, source, target):
    fill(source)
    fill(target)
    writer = target.url_as("SELECT, INSERT, UPDATE ON items")
    source.run("UPDATE items SET amount = 0 WHERE id = 7")
    rowhaul.copy(source, writer, *UPSERT).ok()
    assert target.rows("items") == source.rows("items")
    assert STATE not in target.tables()


@pytest.mark.parametrize("target", ["postgres"], indirect=True)
def test_transaction_ids_may_wrap_between_two_runs(rowhaul, target):
    start = 2**32 - 2048
    with Postgres(FAST_POSTGRES) as server:
        with server.connect() as admin:
            admin.execute("VACUUM FREEZE")
        server.stop_signal = 2
        server.stop()
        server.run([server.bin / "pg_resetwal", "-x", start, "-u", start - 10, server.data])
        commits = server.data / "pg_xact" / "0FFF"
        commits.write_bytes(bytes(256 * 1024))
        server.own(commits)
        server.start()
        source = database_on(server)
        load = Refresh(rowhaul, source, target)
        fill(source)
        load.ok(*REPLACE)
        source.run("UPDATE items SET amount = 0 WHERE id = 7")
        source.run(*["SELECT pg_current_xact_id()"] * 2100)
        assert int(source.value("SELECT pg_current_xact_id()::text")) > 2**32
        change_some(source)
        load.matches(*REPLACE, way=BY_VERSION)
        source.connection.close()

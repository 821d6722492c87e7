"""The SQLite staging file is carried over to DuckDB."""

import signal
from datetime import date, datetime
from decimal import Decimal

import pytest

from harness.databases import SqliteDatabase, database_on
from harness.duckdb_file import staging_in
from harness.matrix import POSTGRES, sources
from loading.support import ITEMS, at, ids, numbered
from project.conftest import Project

COLUMNS = (
    "id integer PRIMARY KEY, amount numeric(18,2), day date, stamp timestamp, paid boolean,"
    " note text UNIQUE, bytes bytea, ratio float8"
)
LOADS = """
    loads:
      stage: {from: src, to: staging, tables: [orders], cursor: stamp}
      empty: {from: src, to: staging, tables: [orders], where: id < 0, into: none, mode: replace}
      publish: {from: staging, to: dst, tables: [orders], cursor: stamp}
      by_stamp: {from: staging, to: by_stamp.csv, tables: [orders], cursor: stamp}
      by_id: {from: staging, to: by_id.jsonl, tables: [orders], cursor: id}
    scripts:
      night: [{load: stage}, {load: empty}, {load: publish}, {load: by_stamp}, {load: by_id}]
"""


def order(n):
    stamp = datetime.fromisoformat(at(60 * n))
    return (n, Decimal(f"{n}.50"), date(2024, 1, n), stamp, n % 2 == 0, f"é{n}", b"\0", n / 3)


@pytest.fixture
def project(rowhaul, released, source, target):
    source.create("orders", COLUMNS, map(order, range(1, 30)))
    made = Project(rowhaul, source, target)
    made.write(LOADS)
    with released():
        assert made.run("night").code == 0
    return made


@sources(POSTGRES)
def test_tables_and_cursors_on_both_sides_carry_over(project, rowhaul, source, target):
    old = rowhaul.folder / "rowhaul.staging.db"
    before = old.read_bytes()
    source.insert("orders", [order(30)])
    result = project.run("night")
    assert result.code == 0, result.stderr
    stage, _, publish, *_ = result.report["steps"]
    assert any("rowhaul.staging.db" in note for note in stage["notes"])
    assert stage["tables"][0]["read"] == 2
    assert publish["tables"][0]["read"] == 2

    staging = staging_in(rowhaul.folder)
    assert staging.rows("orders") == list(map(order, range(1, 31)))
    assert staging.primary_key("orders") == ["id"]
    assert staging.columns("none")["amount"].type == "decimal(18,2)"
    assert ids(target, "orders") == list(range(1, 31))
    assert len((rowhaul.folder / "by_stamp.csv").read_text().splitlines()) == 31
    assert len((rowhaul.folder / "by_id.jsonl").read_text().splitlines()) == 30
    assert old.read_bytes() == before
    assert project.run("by_id").ok().tables["orders"]["written"] == 0


@sources(POSTGRES)
@pytest.mark.parametrize("point", ["segment-committed", "committed", "carried-over"])
def test_a_kill_while_carrying_over_loses_nothing(project, rowhaul, point):
    rowhaul.environment["ROWHAUL_FAIL_AT"] = f"{point}:1:kill"
    assert project.run("stage").code == -signal.SIGKILL
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    assert project.run("stage").ok().tables["orders"]["read"] == 1
    assert staging_in(rowhaul.folder).rows("orders") == list(map(order, range(1, 30)))


@sources(POSTGRES)
def test_sqlite_can_be_kept(project, rowhaul, source):
    file = rowhaul.folder / "rowhaul.yaml"
    own = "connections:\n  staging: rowhaul.staging.db\n"
    file.write_text(file.read_text().replace("connections:\n", own))
    source.insert("orders", [order(30)])
    assert project.run("stage").ok().tables["orders"]["read"] == 2
    assert len(SqliteDatabase(rowhaul.folder / "rowhaul.staging.db").rows("orders")) == 30
    assert not (rowhaul.folder / ".rowhaul/staging").exists()


def test_a_sync_into_staging_goes_on(rowhaul, released, log_server, target):
    source = database_on(log_server("postgres"))
    source.create("items", ITEMS, numbered([1, 2]))
    project = Project(rowhaul, source, target)
    project.write("syncs: {live: {from: src, to: staging}}")
    with released():
        project.run("live", "--until-caught-up").ok()
    source.run("UPDATE items SET id = 3 WHERE id = 1")
    assert project.run("live", "--until-caught-up").ok().tables["items"]["read"] == 1
    assert staging_in(rowhaul.folder).rows("items") == source.rows("items")
    project.run("live", "--drop").ok()
    source.drop()


def staged_by(rowhaul, released, source, target, sql):
    project = Project(rowhaul, source, target)
    with released():
        assert project.run_steps({"connection": "staging", "sql": sql}).code == 0
    return project.run_steps({"connection": "staging", "sql": "SELECT 1"})


def test_what_is_not_as_it_was_is_named(rowhaul, released, source, target):
    sql = """CREATE TABLE loose (n, k TEXT COLLATE NOCASE); INSERT INTO loose VALUES (1, 'a');
             CREATE TABLE unknown AS SELECT n + 1 AS m FROM loose WHERE 0;
             CREATE VIEW shown AS SELECT * FROM loose"""
    notes = " ".join(staged_by(rowhaul, released, source, target, sql).report["steps"][0]["notes"])
    for named in ("loose.n", "collation of column loose.k", "table unknown", "view shown"):
        assert named in notes
    assert staging_in(rowhaul.folder).tables() == ["_rowhaul_state", "loose"]


def test_a_table_that_duckdb_cannot_hold_stops_it(rowhaul, released, source, target):
    sql = "CREATE TABLE odd (k TEXT PRIMARY KEY); INSERT INTO odd VALUES (NULL)"
    result = staged_by(rowhaul, released, source, target, sql)
    result.failed("odd", "sqlite3", "staging: rowhaul.staging.db")
    assert list(rowhaul.folder.glob(".rowhaul/staging/*")) == []

"""`rowhaul select`."""

import contextlib
import os
import pty

import pyarrow.ipc
import pytest

from exports.support import COUNTING, csv_rows, json_lines
from harness.matrix import POSTGRES, SERVERS, sources


@pytest.fixture
def select(rowhaul, source):
    return lambda *words: rowhaul.run("select", source, *words)


def printed(result):
    assert (result.code, result.stderr) == (0, "")
    return result.stdout


@sources()
def test_rows_in_order_with_parameters(items, select):
    sql = "SELECT id, name FROM items WHERE id < :n AND name <> :odd ORDER BY id DESC; -- note"
    options = ["--param", "n=3", "--param", "odd=x' OR '1'='1"]
    assert printed(select(sql, *options)) == "id,name\n2,item 2\n1,item 1\n"
    assert json_lines(printed(select(sql, *options, "--format", "jsonl")))[0] == {
        "id": 2,
        "name": "item 2",
    }
    assert printed(select("SELECT id FROM items WHERE id < 0")) == "id\n"


@sources()
def test_repeated_column_names(items, select):
    sql = "SELECT a.id, b.id, 0 AS id_2 FROM items a, items b WHERE a.id = 1 AND b.id = 2"
    assert printed(select(sql)) == "id,id,id_2\n1,2,0\n"
    assert json_lines(printed(select(sql, "--format", "jsonl"))) == [
        {"id": 1, "id_3": 2, "id_2": 0}
    ]


@sources()
def test_statements_that_are_no_subquery(source, items, select):
    shows = source.pick(
        postgres="SHOW client_encoding", default="SHOW TABLES", sqlite="PRAGMA table_info(items)"
    )
    for sql in (shows, "EXPLAIN SELECT * FROM items", "WITH t AS (SELECT 1 AS a) SELECT * FROM t"):
        assert len(csv_rows(printed(select(sql)))) >= 2


@sources()
def test_it_only_reads(source, items, select):
    before = source.state()
    for sql in (
        "DELETE FROM items",
        "DELETE FROM items RETURNING id",
        "WITH gone AS (DELETE FROM items RETURNING id) SELECT * FROM gone",
        "DROP TABLE items",
        "CREATE TABLE more AS SELECT * FROM items",
        "SELECT * INTO more FROM items",
        "PRAGMA journal_mode = wal",
        "EXPLAIN ANALYZE DELETE FROM items",
    ):
        # MySQL only plans the last of these.
        assert select(sql).code == 1 or sql.startswith("EXPLAIN"), sql
    assert select("SELECT 1; DROP TABLE items").code == 2
    assert source.state() == before


@sources(POSTGRES)
def test_a_failure_in_mid_stream(select):
    result = select("SELECT 1 / (20000 - n) AS v FROM generate_series(1, 30000) n")
    assert result.code == 1
    assert "division by zero" in result.error
    assert result.stdout.startswith("v\n0\n")
    assert result.stdout.endswith("0\n")


@sources()
def test_a_closed_pipe_ends_it_quietly(rowhaul, source, items):
    tables = ", ".join(f"items t{n}" for n in range(5))
    with rowhaul.start("select", source, f"SELECT t0.name FROM {tables}") as process:
        assert process.stdout.readline() == "name\n"
        process.stdout.close()
        assert (process.wait(20), process.stderr.read()) == (0, "")


def test_the_timeout_holds_while_the_reader_stalls(rowhaul, source):
    with rowhaul.start("select", source, COUNTING.format(1e12), "--timeout", "300ms") as process:
        assert process.wait(20) == 5


@sources(SERVERS)
def test_the_timeout_stops_the_statement(source, select):
    result = select(
        f"SELECT {source.pick(postgres='pg_', default='')}sleep(60)", "--timeout", "300ms"
    )
    assert result.code == 5


def test_a_table_on_a_terminal(rowhaul, source):
    source.create("t", "n integer, v text", [(1, "a\x1b[2J\n"), (250, None), (None, "NULL")])
    ours, theirs = pty.openpty()
    binary = rowhaul.start("select", source, "SELECT 1", "--format", "arrow", stdout=theirs)
    assert "binary" in rowhaul.finish(binary).error
    assert (
        rowhaul.finish(rowhaul.start("select", source, "SELECT * FROM t", stdout=theirs)).code == 0
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while chunk := terminal.read(4096):
            shown += chunk
    assert shown.decode().splitlines() == [
        "   n  v",
        "----  ----------",
        "   1  a\\x1b[2J\\n",
        " 250  NULL",
        "NULL  'NULL'",
        "(3 rows)",
    ]


@pytest.mark.parametrize(
    "words",
    [[""], ["SELECT :a"], ["SELECT 1", "--param", "a=1"], ["SELECT 1", "--format", "xls"]],
    ids=str,
)
def test_bad_arguments(items, select, words):
    result = select(*words)
    assert (result.code, result.stdout) == (2, "")


@sources()
def test_arrow(rowhaul, source, items, tmp_path):
    sql = "SELECT id, name, id FROM items ORDER BY 1"
    with (tmp_path / "rows").open("wb") as out:
        process = rowhaul.start("select", source, sql, "--format", "arrow", stdout=out)
        assert rowhaul.finish(process).code == 0
    table = pyarrow.ipc.open_stream((tmp_path / "rows").read_bytes()).read_all()
    assert table.column_names == ["id", "name", "id"]
    columns = [column.to_pylist() for column in table.columns]
    assert list(zip(*columns, strict=True)) == [(n, name, n) for n, name in items]


def test_it_does_not_speak_of_an_option_of_copy(rowhaul):
    (rowhaul.folder / "items.csv").write_text("id\n1\n")
    refused = rowhaul.run("select", "items.csv", "SELECT * FROM items")
    assert refused.code == 2
    assert "select needs a source that runs SQL" in refused.error
    assert "--query" not in refused.error + printed(rowhaul.run("select", "--help"))

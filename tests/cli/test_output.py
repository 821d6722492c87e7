"""The plan, the report, help and progress."""

import contextlib
import os
import pty
import re
import termios

import pytest

from harness.matrix import POSTGRES, needs, ring, sources, targets
from harness.servers import PASSWORD

SLOW_QUERY = (
    "SELECT n, repeat('x', 200) AS filler FROM generate_series(1, 30000) n"
    " WHERE n % 1000 <> 0 OR pg_sleep(0.05 + 0 * n) IS NOT NULL"
)


@ring
def test_the_report(copy, items):
    report = copy.ok().report
    [entry] = report["tables"]
    counts = {"read": 4, "written": 4, "skipped": 0, "rejected": 0, "reused": 0, "chunks": 1}
    wanted = {"table": "items", "write": "bulk", "zero_dates_to_null": 0, **counts}
    assert {name: entry[name] for name in wanted} == wanted
    assert entry["write_reason"]
    assert report["seconds"] > 0
    assert report["left_behind"] == []
    assert not report.get("error")
    assert not report.get("dry_run")


@targets()
def test_an_existing_empty_table_is_loaded_in_bulk(copy, target, items):
    target.create("items", "id integer PRIMARY KEY, region varchar(9), total integer")
    assert copy.ok().tables["items"]["write"] == "bulk"


@ring
def test_the_summary_names_tables_and_no_password(rowhaul, source, target, items):
    result = rowhaul.run("copy", source, target)
    assert result.code == 0
    output = result.stdout + result.stderr
    assert re.search(r"items\b.*\b4\b", output)
    assert PASSWORD not in output
    assert target.rows("items") == items


@ring
def test_a_dry_run_gives_the_plan_and_changes_nothing(copy, source, target, items):
    source.run(f"ANALYZE {source.pick(mysql='TABLE', default='')} items")
    before = target.state()
    result = copy.ok("--dry-run")
    assert target.state() == before
    assert result.report["dry_run"] is True
    assert PASSWORD not in result.stdout + result.stderr
    entry = result.tables["items"]
    assert (entry["estimated_rows"], entry["write"]) == (4, "bulk")
    assert entry["write_reason"]
    assert any("CREATE TABLE" in statement for statement in entry["ddl"])
    assert [column["name"] for column in entry["columns"]] == ["id", "region", "total"]
    assert all(column["source_type"] and column["type"] for column in entry["columns"])


@ring
@needs(target="plain_indexes")
def test_the_ddl_of_a_dry_run_is_valid(copy, source, target, items):
    source.run("CREATE INDEX by_total ON items (total)")
    target.run(*copy.ok("--dry-run").tables["items"]["ddl"])
    assert target.primary_key("items") == ["id"]
    assert target.indexes("items") == source.indexes("items")


@sources(["mariadb"])
@targets(POSTGRES)
def test_a_dry_run_marks_types_that_need_the_data(copy, source):
    source.create("items", "n integer, flag tinyint(1), span time", [(1, 1, "01:00:00")])
    columns = copy.ok("--dry-run").tables["items"]["columns"]
    assert [column["undecided"] for column in columns] == [False, True, True]


def test_a_dry_run_prints_for_people_and_creates_no_file(rowhaul, source, items):
    before = set(rowhaul.folder.iterdir())
    result = rowhaul.run("copy", source, "new.db", "--dry-run")
    assert result.code == 0
    assert [word for word in ("items", "CREATE TABLE", "bulk") if word not in result.stdout] == []
    assert set(rowhaul.folder.iterdir()) == before


def test_a_dry_run_fails_where_the_run_would(copy, target, items):
    target.create("items", "id integer, region text, total integer", items)
    copy.refused("--dry-run", naming=("items",))


def test_help_lists_the_commands(rowhaul):
    result = rowhaul.run("--help")
    assert result.code == 0
    assert "copy" in result.stdout


def test_help_for_copy_has_the_options_and_examples(rowhaul):
    result = rowhaul.run("copy", "--help")
    assert result.code == 0
    options = (
        "table exclude query param into into-schema columns where key write read-batch-rows"
        " write-batch-rows jobs memory split-by cast names dry-run json"
    )
    assert [name for name in options.split() if f"--{name}" not in result.stdout] == []
    assert re.search(r"rowhaul copy .*://", result.stdout)
    assert "--chunk-rows" not in result.stdout


@sources(POSTGRES)
def test_progress_on_a_terminal_is_redrawn_in_place(rowhaul, source, target):
    rowhaul.environment["TERM"] = "xterm"
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    arguments = ("--query", SLOW_QUERY, "--into", "numbers", "--json")
    process = rowhaul.start("copy", source, target, *arguments, stderr=terminal)
    os.close(terminal)
    shown = b""
    # Reading fails once the program has closed the terminal.
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as output:
        while piece := output.read(4096):
            shown += piece
    assert rowhaul.finish(process).ok().tables["numbers"]["written"] == 30_000
    assert shown.count(b"numbers") > 2
    assert re.search(rb"\x1b\[|\r(?!\n)", shown)
    assert b"/s" in shown
    assert shown.rfind(b"\x1b[?25l") <= shown.rfind(b"\x1b[?25h"), "the cursor was left hidden"


@sources(POSTGRES)
@pytest.mark.parametrize("options", [(), ("--json",)], ids=["plain", "json"])
def test_output_to_a_pipe_is_a_few_plain_lines(rowhaul, source, target, options):
    result = rowhaul.run("copy", source, target, "--query", SLOW_QUERY, "--into", "n", *options)
    assert result.code == 0
    assert "\x1b" not in result.stdout + result.stderr
    assert len(result.stderr.splitlines()) < 15


@pytest.mark.parametrize(
    ("command", "refused"), [("sync", "--where"), ("sync", "--param"), ("verify", "--transform")]
)
def test_help_lists_no_option_that_is_always_refused(rowhaul, command, refused):
    assert refused in rowhaul.run("copy", "--help").stdout
    assert refused not in rowhaul.run(command, "--help").stdout


def test_a_long_list_of_what_is_left_behind_is_grouped(rowhaul, source, target):
    source.create("t", "id INTEGER")
    source.run(*(f"CREATE VIEW v{n:02} AS SELECT 1" for n in range(11)))
    source.run("CREATE TRIGGER noted AFTER INSERT ON t BEGIN SELECT 1; END")
    lines = rowhaul.run("copy", source, target).stdout.splitlines()
    assert [line for line in lines if line.startswith("left behind")] == [
        "left behind: trigger noted of table t",
        "left behind: view (11): " + "; ".join(f"v{n:02}" for n in range(11)),
    ]

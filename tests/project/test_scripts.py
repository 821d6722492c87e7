"""Scripts: order, failure, parallel steps, dry runs, cancelling and time limits."""

import signal

import pytest

from harness.matrix import targets
from harness.runner import wait_until
from project.conftest import statuses


def test_a_failed_step_stops_what_follows(project, orders):
    project.write("""
        loads:
          good: {from: src, to: dst}
          bad: {from: src, to: staging, tables: absent}
        scripts:
          inner: [{parallel: [{load: bad}, {load: good}]}, {load: good}]
          outer:
            - {sql: CREATE TABLE first (n int), connection: dst}
            - script: inner
            - {clear: orders, connection: dst}
        """)
    result = project.run("outer").failed("script inner: load bad:", "absent")
    assert statuses(result.report) == ["ok", [["failed", "ok"], "skipped"], "skipped"]
    assert result.tables["orders"]["written"] == 3
    assert project.target.rows("orders") == orders
    shown = project.rowhaul.run("run", "inner")
    assert [line.split()[:3] for line in shown.stdout.splitlines()[2:5]] == [
        ["load", "bad", "failed"],
        ["load", "good", "failed"],
        ["load", "good", "skipped"],
    ]


def test_rejected_rows_do_not_stop_a_script(project, orders):
    project.target.create("orders", "id int, region text, total int CHECK (total < 30)")
    project.write("""
        loads: {x: {from: src, to: dst, max_rejects: 1}}
        scripts: {s: [{load: x}, {sql: DELETE FROM orders WHERE id = 1, connection: dst}]}
        """)
    result = project.run("s")
    assert (result.code, statuses(result.report)) == (3, ["rejects", "ok"])


def test_parallel_steps_take_turns_at_sqlite_files(project, source, target):
    for database, name in ((source, "a"), (target, "b")):
        database.create(name, "n integer", [(n,) for n in range(5000)])
    project.write("""
        defaults: {mode: append}
        loads:
          there: {from: src, to: dst, tables: a}
          back: {from: dst, to: src, tables: b}
        scripts:
          s: [{parallel: [{load: there}, {load: back}, {load: there}, {load: back}]}]
        """)
    project.run("s").ok()
    assert target.value("SELECT count(*) FROM a") == source.value("SELECT count(*) FROM b") == 10000


def test_a_dry_run_changes_nothing(project, orders):
    project.write("""
        loads:
          stage: {from: src, to: staging}
          publish: {from: staging, to: dst, tables: orders}
        scripts:
          s:
            - load: stage
            - load: publish
            - {sql: DELETE FROM orders, connection: src}
            - {clear: orders, connection: src}
        """)
    result = project.run("s", "--dry-run").ok()
    assert statuses(result.report) == ["ok", "skipped", "skipped", "skipped"]
    assert "CREATE TABLE" in project.rowhaul.run("run", "s", "--dry-run").stdout
    assert project.source.rows("orders") == orders
    assert list(project.rowhaul.folder.glob(".rowhaul/staging/*")) == []
    project.run("publish", "--dry-run").failed("does not exist")


def sleepers(database):
    return database.value(
        database.pick(
            postgres="SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
            mysql="SELECT count(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep'",
        )
    )


def write_sleepy_script(project, more=""):
    sleep = project.target.pick(postgres="pg_sleep(60) IS NULL", mysql="sleep(60)")
    project.target.create("t", "n integer", [(1,)])
    project.write(f"""
        loads:
          slow: {{from: dst, to: staging, into: a, query: SELECT {sleep} AS a}}
        scripts:
          inner: [{{sql: "DELETE FROM t; SELECT {sleep}", connection: dst}}]
          s:
            {more}
            steps:
              - parallel: [{{load: slow}}, {{script: inner}}]
              - {{clear: t, connection: dst}}
        """)


@targets(["postgres", "mariadb"])
def test_cancelling_reaches_every_step_on_the_server(project, rowhaul, target):
    write_sleepy_script(project)
    running = rowhaul.start("run", "s", "--json")
    wait_until(lambda: sleepers(target) == 2)
    running.send_signal(signal.SIGINT)
    result = rowhaul.finish(running).failed(code=5, status="cancelled")
    assert statuses(result.report) == [["cancelled", ["cancelled"]], "skipped"]
    wait_until(lambda: sleepers(target) == 0, 5)
    assert target.rows("t") == [(1,)]


@targets(["postgres"])
@pytest.mark.parametrize(("key", "options"), [("timeout: 1s", []), ("", ["--timeout", "1s"])])
def test_a_scripts_timeout_stops_its_steps(project, target, key, options):
    write_sleepy_script(project, key)
    result = project.run("s", *options).failed("timeout of 1s", code=5, status="timeout")
    assert statuses(result.report) == [["timeout", ["timeout"]], "skipped"]
    wait_until(lambda: sleepers(target) == 0, 5)


@targets(["postgres"])
def test_a_loads_own_timeout_holds_within_a_script(project):
    project.write("""
        loads:
          slow: {from: dst, to: staging, into: a, query: SELECT pg_sleep(60)::text, timeout: 1s}
        scripts: {s: [{load: slow}]}
        """)
    project.run("s").failed("load slow", "timeout of 1s", code=5, status="timeout")


@targets(["postgres"])
def test_clear_leaves_a_table_that_is_being_loaded(project, rowhaul, target):
    target.create("t", "a text", [("kept",)])
    query = "SELECT pg_sleep(60)::text AS a"
    running = rowhaul.start("copy", target, target, "--query", query, "--into=t", "--mode=append")
    wait_until(lambda: sleepers(target) == 1)
    project.run_steps({"clear": "t", "connection": "dst"}).failed(code=4, status="busy")
    running.send_signal(signal.SIGINT)
    rowhaul.finish(running)
    assert target.rows("t") == [("kept",)]

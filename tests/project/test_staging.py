"""SQL on the built-in staging is exact, and several runs can use it."""

import signal
from datetime import date
from decimal import Decimal

from harness.duckdb_file import staging_in
from harness.matrix import POSTGRES, pairs
from harness.runner import wait_until
from loading.support import process_status
from project.conftest import statuses
from serve.server import Server


@pairs(POSTGRES, POSTGRES)
def test_decimals_and_dates_are_what_they_were(project, source, target):
    amounts = ["9.50", "250.00", "1000.00", "0.10", "0.20"]
    rows = [(n, Decimal(amount), date(2024, 1, 31)) for n, amount in enumerate(amounts)]
    source.create("orders", "id integer PRIMARY KEY, amount numeric(18,2), day date", rows)
    project.write("""
        defaults: {mode: replace}
        loads:
          stage: {from: src, to: staging}
          sums:
            from: staging
            to: dst
            into: sums
            query: |
              SELECT max(amount) AS most, sum(amount) AS total, max(day) + 1 AS next_day,
                     (SELECT min(amount) FROM orders WHERE amount > 500) AS large
              FROM orders
        scripts: {night: [{load: stage}, {load: sums}]}
        """)
    project.run("night").ok()
    assert target.rows("sums") == [(1000, Decimal("1259.80"), date(2024, 2, 1), 1000)]
    source.run("UPDATE orders SET amount = 9999999999999999.99")
    project.run("night").ok()
    assert target.value("SELECT total FROM sums") == Decimal("49999999999999999.95")


def test_parallel_steps_write_and_read_it(project, rowhaul, source, target, orders):
    names = "abcd"
    loads = "".join(
        f"  to_{name}: {{from: src, to: staging, tables: orders, into: {name}, cursor: id}}\n"
        f"  of_{name}: {{from: staging, to: {name}.csv, tables: {name}}}\n"
        for name in names
    )
    steps = [[{"load": f"{way}_{name}"} for name in names] for way in ("to", "of")]
    project.write(f"loads:\n{loads}scripts: {{s: {[{'parallel': each} for each in steps]}}}")
    assert statuses(project.run("s").ok().report) == [["ok"] * 4] * 2
    for name in names:
        assert staging_in(rowhaul.folder).rows(name) == orders
        assert (rowhaul.folder / f"{name}.csv").read_text().count("\n") == 4


def test_a_run_and_a_server_take_turns(rowhaul, source, orders):
    serve = Server(rowhaul)
    serve.write(
        """
        loads:
          a: {from: src, to: staging, tables: orders, into: a, mode: replace}
          b: {from: src, to: staging, tables: orders, into: b, mode: replace}
        """,
        src=source,
    )
    serve.start().run("a")
    rowhaul.environment["ROWHAUL_FAIL_AT"] = "before-commit:1:stop"
    beside = rowhaul.start("run", "b", "--json")
    wait_until(lambda: process_status(beside, "State") == "T")
    waiting = serve.begin("a")
    serve.wait(waiting, lambda run: run["status"] == "running")
    beside.send_signal(signal.SIGCONT)
    rowhaul.finish(beside).ok()
    assert serve.wait(waiting)["status"] == "ok"
    assert staging_in(rowhaul.folder).rows("b") == orders


def test_check_sees_it_before_and_after_the_first_load(project, rowhaul, orders):
    project.write("loads: {stage: {from: src, to: staging}}")
    assert "the first load makes it" in rowhaul.run("check").stdout
    project.run("stage").ok()
    assert "DuckDB, 1 table" in rowhaul.run("check").stdout

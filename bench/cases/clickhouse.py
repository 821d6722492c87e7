"""ClickHouse's engine behind the tests' HTTP front, beside apitap: loads, a backlog and memory."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bench.cases import conversions
from bench.cases.lake import create_logged, keyed, with_tool
from bench.cases.sync import backlog, write_backlog
from bench.contenders import ROWHAUL
from bench.databases import Contents, Database
from bench.lab import Lab
from bench.measure import Failure, measure
from bench.peers import apitap
from bench.peers.peer import url_of
from bench.tables import DECIMAL, Table, lineitem
from bench.trial import Contender, Goal, Trial, memory_at_most, time_at_most
from harness.clickhouse import ClickHouse, ClickHouseDatabase

TOOLS = ("rowhaul", "apitap")
TIME_LIMIT, CPU_LIMIT, SYNC_LIMIT = 0.8, 0.67, 0.5
LIMIT_MIB = 160


class Warehouse:
    """One contender's database, which holds `table`."""

    def __init__(
        self, lab: Lab, server: ClickHouse, tool: str, source: Database, table: Table
    ) -> None:
        self.lab, self.tool, self.source, self.table = lab, tool, source, table
        self.server = server
        self.database = ClickHouseDatabase(server)
        self.earlier_requests = 0

    def command(self, verb: str, *options: str, **call: str) -> list[str]:
        """`verb` and `options` are for rowhaul, and `call` for apitap."""
        if self.tool != "apitap":
            target = self.database.url + "?compress=zstd" * (self.tool == "rowhaul-zstd")
            ends = [self.source.url, target]
            return [ROWHAUL, verb, *ends, "-t", self.table.name, "--json", *options]
        job = {"src": url_of(self.source, mariadb="mysql"), "dst": self.database.url}
        arguments = json.dumps(job | {"table": self.table.name} | call)
        # No check for updates leaves the machine.
        proxy = [f"HTTPS_PROXY=http://{self.lab.dead_end}", "NO_PROXY=127.0.0.1"]
        # Its manual offers binary decoding, which spares PostgreSQL some CPU.
        variables = [*proxy, "APITAP_PG_BINARY=1"]
        return ["env", *variables, apitap.ENVIRONMENT.program(), "-c", apitap.PROGRAM, arguments]

    def check(self, expected: Contents) -> None:
        """With a plain SELECT, so rows that only FINAL would hide count as wrong."""
        texts = (
            f"toDecimalString({c.name}, 2)" if c.type == DECIMAL else f"toString({c.name})"
            for c in self.table.columns
        )
        sums = f"count(), sum(CRC32(concat_ws('|', {', '.join(texts)})))"
        [found] = self.database.query(f"SELECT {sums} FROM {self.table.name}")
        if found != expected:
            raise Failure(f"the table has {Contents(*found)}, not {expected}")

    def check_messages(self) -> None:
        """By value, since each tool spells instants, doubles and JSON in its own way."""
        path = self.lab.folder / "read.csv"
        names = ", ".join(column.name for column in self.table.columns)
        sql = f"SELECT {names} FROM {self.table.name} FORMAT CSVWithNames"
        path.write_bytes(self.server.request(sql, database=self.database.name))
        conversions.save(self.lab, "csv")
        found = conversions.contents(path)
        if found != conversions.contents(conversions.saved(self.lab, "csv")):
            raise Failure(f"the table has {found}, unlike the source")

    def wait_for_merges(self) -> None:
        """So that the timed run does not pay for those of the first load."""
        while self.database.value("SELECT count() FROM system.merges"):
            time.sleep(0.1)

    def notes(self) -> list[str]:
        requests = self.server.requests(self.database.name)[self.earlier_requests :]
        sent = sum(request["bytes"] for request in requests)
        order = ", ".join(self.database.sorting_key(self.table.name))
        return [f"{sent:,} bytes sent", f"ordered by {order}"]

    def empty(self) -> None:
        self.database.drop()
        self.server.request(f"CREATE DATABASE {self.database.name}")

    def contender(
        self, command: list[str], prepare: Callable[[], object], check: Callable[[], object]
    ) -> Contender:
        def prepare_and_settle() -> None:
            prepare()
            self.wait_for_merges()
            self.earlier_requests = len(self.server.requests(self.database.name))

        rows = self.table.rows
        made = Contender(self.tool, command, rows, prepare_and_settle, check, self.empty)
        return with_tool(replace(made, notes=self.notes))


def load(name: str, engine: str, lab: Lab) -> Trial:
    table, source, fill = conversions.source_of(lab, name, engine, "clickhouse")

    def contender(tool: str) -> Contender:
        house = Warehouse(lab, lab.clickhouse, tool, source, table)
        # It reads MariaDB in parallel only by ranges of a column. Both tables get the same order.
        split = {"cursor": table.key[0]} if engine == "mariadb" else {}
        command = house.command("copy", order_by=", ".join(table.key), **split)
        if name == "messages":
            return house.contender(command, fill, house.check_messages)
        return house.contender(command, fill, lambda: house.check(lab.fill(table)))

    label = "client CPU, rowhaul / apitap"
    cpu = Goal(label, TOOLS, lambda ours, theirs: ours.cpu_seconds / theirs.cpu_seconds, CPU_LIMIT)
    contenders = [contender(tool) for tool in ("rowhaul", "rowhaul-zstd", "apitap")]
    return Trial(contenders, [time_at_most(TIME_LIMIT, *TOOLS), cpu])


def sync(lab: Lab) -> Trial:
    """apitap keeps a replica too: its changelog would need a view to give the current rows."""
    table, changes = keyed(lab.rows // 4), lab.rows // 5
    source = lab.logged_postgres("clickhouse")

    def contender(tool: str) -> Contender:
        # From 26.12 on, the engine refuses a change of settings that apitap makes first.
        house = Warehouse(lab, lab.clickhouse2611, tool, source, table)
        command = house.command("sync", "--until-caught-up", mode="log_based")

        def prepare() -> None:
            create_logged(source, table)
            measure(command)
            write_backlog(source, backlog(table, changes))

        made = house.contender(command, prepare, lambda: house.check(source.contents(table)))
        return replace(made, rows=changes)

    return Trial([*map(contender, TOOLS)], [time_at_most(SYNC_LIMIT, *TOOLS)])


def memory(lab: Lab) -> Trial:
    table = lineitem(lab.rows * 10)

    def contender(tool: str) -> Contender:
        house = Warehouse(lab, lab.clickhouse, tool, lab.source(table), table)
        fill = partial(lab.fill, table)
        return house.contender(house.command("copy"), fill, lambda: house.check(fill()))

    contenders = [contender("rowhaul"), contender("rowhaul-zstd")]
    return Trial(contenders, [memory_at_most(LIMIT_MIB, c.name) for c in contenders], rounds=1)

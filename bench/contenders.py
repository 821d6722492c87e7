"""Building blocks that several cases share."""

import os
from collections.abc import Callable, Sequence

from bench.databases import Database
from bench.lab import Lab
from bench.tables import Table
from bench.trial import Contender, check_table
from harness.servers import ROOT

ROWHAUL = os.environ.get("ROWHAUL_BINARY") or str(ROOT / "build/bin/rowhaul")


def rowhaul_copy(source: Database, target: Database, table: Table, *options: str) -> list[str]:
    return [ROWHAUL, "copy", source.url, target.url, "-t", table.name, "--json", *options]


def fresh_load(
    lab: Lab,
    name: str,
    command: Sequence[str],
    target: Database,
    table: Table,
    set_up: Callable[[], object] = lambda: None,
) -> Contender:
    """A contender that must leave all of `table`, with its key, in an empty database."""

    def prepare() -> None:
        lab.fill(table)
        target.create()
        set_up()

    def check() -> None:
        check_table(target, table, lab.fill(table))

    return Contender(name, command, table.rows, prepare, check, target.drop)

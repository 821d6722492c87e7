"""Every mode into every engine, and one load through every interface. The key is random text."""

import json
import shutil
import sys
from collections.abc import Callable
from functools import partial

from bench.cases.frames import PACKAGE_FOLDER
from bench.contenders import ROWHAUL, fresh_load, rowhaul_copy
from bench.databases import Database
from bench.lab import Lab
from bench.measure import measure
from bench.tables import Table, lineitem, with_id
from bench.trial import Contender, Trial, memory_at_most
from harness.servers import ROOT

CHANGE = "UPDATE lineitem SET l_partkey = 0 WHERE l_suppkey <= {}"
HALF = "l_suppkey <= 5000"
#: The options, and what is done to the target after a first copy.
MODES = {
    "append-half": (["--mode=append", f"--where={HALF}"], f"DELETE FROM lineitem WHERE {HALF}"),
    "skip": (
        ["--mode=append", "--on-duplicate=skip"],
        "DELETE FROM lineitem WHERE l_suppkey <= 100",
    ),
    "upsert": (["--mode=upsert"], CHANGE.format(100)),
    "upsert-all": (["--mode=upsert"], CHANGE.format(10_000)),
    "replace": (["--mode=replace"], CHANGE.format(100)),
    "replace-all": (["--mode=replace"], CHANGE.format(10_000)),
}


def text_keys(rows: int) -> Table:
    return with_id(lineitem(rows), "varchar(32)", "md5(n::text)")


def into(engine: Callable[[Lab, str], Database], rows: int | None, lab: Lab) -> Trial:
    table, target = text_keys(rows or lab.rows // 2), engine(lab, "target")
    copy = rowhaul_copy(lab.source(table), target, table)

    def spoil(statement: str) -> None:
        measure(copy)
        target.execute(statement)

    contenders = [fresh_load(lab, "rowhaul", copy, target, table)]
    for name, (options, statement) in MODES.items():
        command, set_up = [*copy, *options], partial(spoil, statement)
        contenders.append(fresh_load(lab, f"rowhaul-{name}", command, target, table, set_up))
    verify = [ROWHAUL, "verify", *copy[2:]]
    contenders.append(
        fresh_load(lab, "rowhaul-verify", verify, target, table, lambda: measure(copy))
    )
    # DuckDB has a limit of its own.
    limit = 512 if target.engine == "duckdb" else 160
    goals = [memory_at_most(limit, each.name) for each in contenders]
    return Trial(contenders, goals)


def interfaces(rows: int | None, lab: Lab) -> Trial:
    """Python's and the server's own start-up are within the time."""
    table, target = text_keys(rows or lab.rows // 2), lab.postgres("target")
    source, folder = lab.source(table), lab.folder / "interfaces"
    project = {
        "connections": {"source": source.url, "target": target.url},
        "loads": {"once": {"from": "source", "to": "target", "tables": [table.name]}},
    }

    def write_project() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "rowhaul.yaml").write_text(json.dumps(project))

    def contender(name: str, *command: str) -> Contender:
        return fresh_load(lab, name, command, target, table, write_project)

    python = ["env", f"PYTHONPATH={PACKAGE_FOLDER}", sys.executable, "-P", "-c"]
    call = "import rowhaul, sys; rowhaul.copy(*sys.argv[1:])"
    served = ["env", f"PYTHONPATH={ROOT}", sys.executable, "-m", "bench.served_run"]
    return Trial(
        [
            contender("rowhaul", *rowhaul_copy(source, target, table)),
            contender("rowhaul-project", ROWHAUL, "run", "once", "-f", str(folder)),
            contender("rowhaul-python", *python, call, source.url, target.url),
            contender("rowhaul-server", *served, ROWHAUL, str(folder)),
        ],
        [],
    )

"""The Python module: PostgreSQL into an Arrow table, and a pandas frame into PostgreSQL."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]

from bench.cases.files import check_batches
from bench.contenders import ROWHAUL, fresh_load
from bench.databases import Database
from bench.environments import PythonEnvironment
from bench.lab import Lab
from bench.measure import Failure, measure
from bench.tables import DECIMAL, Table, lineitem
from bench.trial import Contender, Trial, rate_at_least, time_at_most

ENVIRONMENT = PythonEnvironment(
    "frames",
    (
        "adbc-driver-postgresql==1.13.0",
        "connectorx==0.4.6",
        "pandas==3.0.6",
        "psycopg2-binary==2.9.13",
        "pyarrow==25.0.0",
        "sqlalchemy==2.1.10",
    ),
)
PROGRAMS = Path(__file__).parents[1] / "frame_programs.py"
# The module of the same build as the program.
PACKAGE_FOLDER = Path(ROWHAUL).parents[1] / "python"
EXACT = pa.decimal128(15, 2)


def command(name: str, database: Database, path: Path) -> list[str]:
    python = ["env", f"PYTHONPATH={PACKAGE_FOLDER}", ENVIRONMENT.program(), "-P"]
    return [*python, str(PROGRAMS), name, database.url, str(path)]


def with_decimals(path: Path, table: Table) -> Iterator[Any]:
    """Whatever type a reader gave the decimals."""
    for batch in pa.ipc.open_stream(path):
        stored = [getattr(values, "storage", values) for values in batch.columns]
        columns = [
            values.cast(EXACT) if column.type == DECIMAL else values
            for column, values in zip(table.columns, stored, strict=True)
        ]
        yield pa.record_batch(columns, batch.schema.names)


def pg_arrow(lab: Lab) -> Trial:
    table, path = lineitem(lab.rows), lab.folder / "table.arrows"

    def prepare() -> None:
        ENVIRONMENT.install()
        lab.fill(table)

    def remarks() -> list[str]:
        found = pa.ipc.open_stream(path).schema.field("l_tax").type
        return [] if found == EXACT else [f"decimals arrive as {found}"]

    def contender(name: str) -> Contender:
        is_peer = not name.startswith("rowhaul")

        def check() -> None:
            check_batches(with_decimals(path, table), lab.fill(table))
            if not is_peer and remarks():
                raise Failure(remarks()[0])

        return Contender(
            name,
            command(f"read-{name}", lab.source(table), path),
            table.rows,
            prepare=prepare,
            check=check,
            tidy=lambda: path.unlink(missing_ok=True),
            notes=remarks,
            peer=is_peer,
        )

    peers = ["connectorx", "adbc"]
    goals = [time_at_most(1.0, "rowhaul", peer) for peer in peers]
    return Trial([contender(name) for name in ("rowhaul", "rowhaul-unsplit", *peers)], goals)


def write_pg(lab: Lab) -> Trial:
    """A quarter of the rows of the other cases, for the sake of pandas."""
    table, path = lineitem(lab.rows // 4), lab.folder / "frame.arrows"
    target = lab.postgres("target")

    def contender(name: str) -> Contender:
        is_peer = name != "rowhaul"

        def set_up() -> None:
            ENVIRONMENT.install()
            if not path.exists():
                measure(command("read-rowhaul-unsplit", lab.source(table), path))
            if is_peer:
                target.execute(table.create(with_key=False))

        load = fresh_load(lab, name, command(f"write-{name}", target, path), target, table, set_up)
        return replace(load, peer=is_peer)

    contenders = [contender(name) for name in ("rowhaul", "pandas", "pandas-copy", "pandas-adbc")]
    return Trial(contenders, [rate_at_least(10, "rowhaul", "pandas")])

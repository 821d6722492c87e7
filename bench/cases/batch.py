"""`--write batch` into PostgreSQL, against the INSERT statements that scripts usually send.

The peers' statements are ready-made, so they pay nothing for reading. They load fewer rows,
because they are slow, and are compared as rates.
"""

from collections.abc import Iterator
from itertools import batched

from bench.contenders import fresh_load, rowhaul_copy
from bench.databases import PostgresDatabase
from bench.lab import Lab
from bench.tables import Table, lineitem
from bench.trial import Contender, Trial, rate_at_least


def batch_pg(lab: Lab) -> Trial:
    table, target = lineitem(lab.rows), lab.postgres("target")
    command = rowhaul_copy(lab.source(table), target, table, "--write", "batch")
    contenders = [
        fresh_load(lab, "rowhaul", command, target, table),
        peer(lab, "row-inserts", lineitem(lab.rows // 200), batch_rows=1),
        peer(lab, "literal-inserts", lineitem(lab.rows // 10), batch_rows=1000),
    ]
    goals = [
        rate_at_least(40, "rowhaul", "row-inserts"),
        rate_at_least(4, "rowhaul", "literal-inserts"),
    ]
    return Trial(contenders, goals)


def peer(lab: Lab, name: str, table: Table, batch_rows: int) -> Contender:
    target, script = lab.postgres("target"), lab.folder / f"{name}.sql"

    def write_script() -> None:
        load = inserts(lab.source(table), table, batch_rows)
        statements = [table.create(with_key=False), *load, table.add_key()]
        script.write_text(";\n".join(statements))

    # Single rows each commit; batches get the benefit of one transaction.
    options = ["--single-transaction"] if batch_rows > 1 else []
    command = target.psql(*options, f"--file={script}")
    return fresh_load(lab, name, command, target, table, write_script)


def inserts(source: PostgresDatabase, table: Table, batch_rows: int) -> Iterator[str]:
    literals = ", ".join(f"quote_literal({column.name})" for column in table.columns)
    rows = source.execute(f"SELECT concat_ws(',', {literals}) FROM {table.name}")
    for batch in batched(rows, batch_rows):
        yield f"INSERT INTO {table.name} VALUES " + ",".join(f"({row})" for (row,) in batch)

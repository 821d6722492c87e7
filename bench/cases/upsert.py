"""An upsert of a tenth of a table's rows, spread evenly over it, of which a tenth have changed."""

from collections.abc import Iterator
from functools import cache

from bench.contenders import rowhaul_copy
from bench.databases import Contents, PostgresDatabase
from bench.lab import Lab
from bench.tables import Table, lineitem
from bench.trial import Contender, Trial, check_table, rate_at_least

INCOMING = "l_orderkey % 10 = 0"
CHANGED = "l_orderkey % 100 = 0"
BATCH_ROWS = 1000


def upsert_pg(lab: Lab) -> Trial:
    table = lineitem(lab.rows)
    original, source, target = lab.source(table), lab.postgres("incoming"), lab.postgres("target")
    script = lab.folder / "array-upserts.sql"

    @cache
    def fill_source() -> Contents:
        """Returns what the target must hold afterwards."""
        whole = lab.fill(table)
        source.drop()
        source.create()
        source.execute(table.create(with_key=True))
        source.execute(f"INSERT INTO {table.name} {table.generate()} WHERE {INCOMING}")
        before = source.contents(table)
        source.execute(f"UPDATE {table.name} SET l_quantity = l_quantity + 1 WHERE {CHANGED}")
        # Back into key order, which the update disturbed.
        source.execute(f"CLUSTER {table.name} USING {table.name}_pkey")
        source.execute(f"VACUUM (FREEZE, ANALYZE) {table.name}")
        script.write_text(";\n".join(array_upserts(source, table)))
        after = source.contents(table)
        return Contents(whole.rows, whole.checksum - before.checksum + after.checksum)

    def prepare() -> None:
        fill_source()
        target.create(template=original)

    def check() -> None:
        check_table(target, table, fill_source())

    commands = {
        "rowhaul": rowhaul_copy(source, target, table, "--mode", "upsert", "--write", "bulk"),
        "array-upserts": target.psql("--single-transaction", f"--file={script}"),
    }
    contenders = [
        Contender(name, command, table.rows // 10, prepare, check, target.drop)
        for name, command in commands.items()
    ]
    return Trial(contenders, [rate_at_least(1.8, "rowhaul", "array-upserts")])


def array_upserts(source: PostgresDatabase, table: Table) -> Iterator[str]:
    """One prepared statement, run with an array for each column of a batch."""
    names = [column.name for column in table.columns]
    key = ", ".join(table.key)
    unnests = ", ".join(f"unnest(${i}::{c.type}[])" for i, c in enumerate(table.columns, 1))
    updates = ", ".join(f"{name} = excluded.{name}" for name in names if name not in table.key)
    yield (
        f"PREPARE upsert AS INSERT INTO {table.name} SELECT {unnests} "
        f"ON CONFLICT ({key}) DO UPDATE SET {updates}"
    )
    arrays = ", ".join(f"quote_literal(array_agg({name} ORDER BY {key}))" for name in names)
    batch = f"(row_number() OVER (ORDER BY {key}) - 1) / {BATCH_ROWS}"
    for row in source.execute(
        f"SELECT {arrays} FROM (SELECT *, {batch} AS batch FROM {table.name}) numbered "
        "GROUP BY batch ORDER BY batch"
    ):
        yield f"EXECUTE upsert({', '.join(row)})"

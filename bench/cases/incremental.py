"""An incremental run that finds nothing new, at two sizes: its time must not follow the table's."""

from functools import cache

from bench.contenders import rowhaul_copy
from bench.lab import Lab
from bench.measure import measure
from bench.tables import events
from bench.trial import Contender, Trial, check_table, time_at_most


def incremental_pg(lab: Lab) -> Trial:
    contenders = [rerun(lab, "rowhaul", lab.rows), rerun(lab, "rowhaul-10x", lab.rows * 10)]
    return Trial(contenders, [time_at_most(1.5, "rowhaul-10x", "rowhaul")])


def rerun(lab: Lab, name: str, rows: int) -> Contender:
    table = events(rows)
    source, target = lab.source(table), lab.postgres(f"loaded{rows}")
    command = rowhaul_copy(source, target, table, "--cursor", "updated_at")

    @cache
    def load_first() -> None:
        lab.fill(table)
        source.execute(f"CREATE INDEX IF NOT EXISTS by_time ON {table.name} (updated_at)")
        target.drop()
        target.create()
        measure(command)
        # Or autovacuum would do it during the timed runs.
        target.execute("VACUUM ANALYZE")

    def check() -> None:
        check_table(target, table, lab.fill(table))

    return Contender(name, command, rows, load_first, check)

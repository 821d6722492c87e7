"""`verify` of equal tables, beside the copy that makes them equal."""

from functools import cache, partial

from bench.contenders import ROWHAUL, fresh_load, rowhaul_copy
from bench.databases import Database
from bench.lab import Lab
from bench.measure import measure
from bench.tables import lineitem
from bench.trial import Contender, Trial, check_table, time_at_most


def verify_into_pg(lab: Lab, source: Database) -> Trial:
    table = lineitem(lab.rows)
    target = lab.postgres("target")
    fill_source = cache(partial(lab.mirror, table, source))
    copy = rowhaul_copy(source, target, table)
    verify = [ROWHAUL, "verify", source.url, target.url, "-t", table.name, "--json"]

    # Not vacuumed: like a user's, this verify is among the first to read the new table.
    def prepare() -> None:
        fill_source()
        target.create()
        measure(copy)

    # Exit code 0 says that it found the tables equal, which is right if they are.
    def check() -> None:
        check_table(target, table, lab.fill(table))

    contenders = [
        Contender("rowhaul", verify, table.rows, prepare, check, target.drop),
        fresh_load(lab, "rowhaul-copy", copy, target, table, fill_source),
    ]
    return Trial(contenders, [time_at_most(0.6, "rowhaul", "rowhaul-copy")])


def verify_pg(lab: Lab) -> Trial:
    return verify_into_pg(lab, lab.source(lineitem(lab.rows)))


def verify_mariadb_pg(lab: Lab) -> Trial:
    return verify_into_pg(lab, lab.mariadb("source"))

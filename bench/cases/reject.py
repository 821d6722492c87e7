"""A load with one row that only the server can refuse, against a clean load."""

from bench.contenders import fresh_load, rowhaul_copy
from bench.databases import Contents
from bench.lab import Lab
from bench.measure import Failure
from bench.tables import LINES_PER_ORDER, lineitem
from bench.trial import Contender, Trial, check_table, time_at_most

EXIT_REJECTS = 3


def reject_pg(lab: Lab) -> Trial:
    table = lineitem(lab.rows)
    source, target = lab.source(table), lab.postgres("target")
    rejects = lab.folder / "rejects.jsonl"
    # Both loads pay for a CHECK of the same form; the clean one's matches no row.
    bad_row = f"l_orderkey = {table.rows // LINES_PER_ORDER * 3 // 5} AND l_linenumber = 2"
    no_row = "l_orderkey = 0 AND l_linenumber = 2"

    def create_refusing(row: str) -> None:
        target.execute(table.create(with_key=True))
        target.execute(f"ALTER TABLE {table.name} ADD CHECK (NOT ({row}))")

    def prepare() -> None:
        lab.fill(table)
        rejects.unlink(missing_ok=True)
        target.create()
        create_refusing(bad_row)

    def check() -> None:
        whole, bad = lab.fill(table), source.contents(table, bad_row)
        check_table(target, table, Contents(whole.rows - 1, whole.checksum - bad.checksum))
        if not rejects.exists() or len(rejects.read_text().splitlines()) != 1:
            raise Failure("the rejects file does not hold exactly one row")

    clean = rowhaul_copy(source, target, table)
    tolerant = [*clean, "--max-rejects", "1", "--rejects", str(rejects)]
    contenders = [
        Contender("rowhaul", tolerant, table.rows, prepare, check, target.drop, EXIT_REJECTS),
        fresh_load(lab, "rowhaul-clean", clean, target, table, lambda: create_refusing(no_row)),
    ]
    return Trial(contenders, [time_at_most(1.3, "rowhaul", "rowhaul-clean")])

"""Peak memory at default settings, with more rows and with larger ones."""

from bench.contenders import fresh_load, rowhaul_copy
from bench.lab import Lab
from bench.tables import lineitem, wide_lineitem
from bench.trial import Trial, memory_at_most

LIMIT_MIB = 160


def memory(lab: Lab) -> Trial:
    tables = {
        "": lineitem(lab.rows),
        "-10x": lineitem(lab.rows * 10),
        # Never so few that the whole table would fit within the limit.
        "-1mb": wide_lineitem(max(lab.rows // 2000, 2 * LIMIT_MIB)),
    }
    # SQLite is the hardest target: its one writer lets buffers fill, and its cache is rowhaul's.
    targets = {"pg-pg": lab.postgres("target"), "pg-sqlite": lab.sqlite("target")}
    contenders = []
    for size, table in tables.items():
        for route, target in targets.items():
            command = rowhaul_copy(lab.source(table), target, table)
            contenders.append(fresh_load(lab, f"rowhaul-{route}{size}", command, target, table))
    return Trial(contenders, [memory_at_most(LIMIT_MIB, c.name) for c in contenders], rounds=1)

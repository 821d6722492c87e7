"""What the servers alone need: the target ingests ready-made bytes while the source exports.

The two are not connected, so nothing is converted and neither waits for the other.
"""

import shlex
from collections.abc import Sequence

from bench import pipes
from bench.contenders import fresh_load
from bench.databases import MariaDatabase
from bench.lab import Lab
from bench.measure import measure
from bench.peers.peer import Target
from bench.tables import Table
from bench.trial import Contender


def floor(lab: Lab, exports: Sequence[str], target: Target, table: Table) -> Contender:
    """The bytes are in the target's fastest format, in a file for each stream."""
    stem = f"{table.name}-{table.rows}-for-{target.engine}"
    parts = [lab.folder / f"{stem}.{i}" for i in range(pipes.STREAMS)]
    if isinstance(target, MariaDatabase):
        makers = pipes.text_exports(lab.source(table), table)
        load = pipes.load_mariadb(parts, target, table)
    else:
        makers = pipes.binary_exports(lab.source(table), table)
        load = pipes.load_postgres(parts, target, table, "binary")

    def make_parts() -> None:
        if not parts[0].exists():
            saves = (f"{m} > {shlex.quote(str(p))}" for m, p in zip(makers, parts, strict=True))
            measure(pipes.script(pipes.together(saves)))

    discarded = [f"{export} > /dev/null" for export in exports]
    command = pipes.script(pipes.together([shlex.join(load), *discarded]))
    return fresh_load(lab, "floor", command, target, table, make_parts)

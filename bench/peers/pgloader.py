"""pgloader, from a command file."""

from pathlib import Path

from bench.databases import CsvFile, MariaDatabase
from bench.environments import DebianEnvironment
from bench.peers.peer import Job, Peer, add_keys, command, create_tables, url_of
from bench.pipes import STREAMS

ENVIRONMENT = DebianEnvironment("pgloader", ("pgloader",))
# Stopping at an error lets it stream, where it would keep each batch to try it again.
TUNING = f"on error stop, workers = {4 * STREAMS}, concurrency = {STREAMS}"


def load_command(job: Job) -> str:
    source = url_of(job.source, pg="pgsql", mariadb="mysql", sqlite="sqlite")
    target = url_of(job.target, pg="pgsql")
    if isinstance(job.source, CsvFile):
        return (
            f"LOAD CSV FROM '{source}' INTO {target} TARGET TABLE {job.tables[0].name} "
            f"WITH skip header = 1, fields terminated by ',', keep unquoted blanks, {TUNING};"
        )
    load = f"LOAD DATABASE FROM {source} INTO {target} WITH {TUNING}"
    if isinstance(job.source, MariaDatabase):
        ranges = "multiple readers per thread, rows per range = 50000"
        return f"{load}, {ranges} ALTER SCHEMA '{job.source.name}' RENAME TO 'public';"
    return f"{load};"


def steps(job: Job, folder: Path) -> list[str]:
    (folder / "job.load").write_text(load_command(job))
    load = command(
        ENVIRONMENT.program("pgloader"),
        *("--dynamic-space-size", 4096),
        *("--root-dir", folder),
        folder / "job.load",
    )
    if isinstance(job.source, CsvFile):
        # It finds no types in a file.
        return [create_tables(job, with_key=False), load, add_keys(job)]
    return [load]


PEER = Peer("pgloader", ENVIRONMENT, ("pg-pg", "mariadb-pg", "sqlite-pg", "csv-pg"), steps)

"""ingestr, in the last version whose package holds the program; later ones fetch it from GitHub."""

from pathlib import Path

from bench.databases import CsvFile
from bench.environments import PythonEnvironment
from bench.peers.peer import ALL_ROUTES, Job, Peer, add_keys, command, schema_of, url_of
from bench.tables import Table

ENVIRONMENT = PythonEnvironment("ingestr", ("ingestr==1.1.22",))
SCHEMES = {"mariadb": "mysql", "sqlite": "sqlite", "csv": "csv"}


def ingest(job: Job, table: Table, *options: str) -> str:
    return command(
        ENVIRONMENT.program("ingestr"),
        "ingest",
        f"--source-uri={url_of(job.source, **SCHEMES)}",
        f"--source-table={'public.' if job.source.engine == 'pg' else ''}{table.name}",
        f"--dest-uri={url_of(job.target, **SCHEMES)}",
        f"--dest-table={schema_of(job.target)}.{table.name}",
        # The default, replace, writes every row twice on its way into PostgreSQL.
        "--incremental-strategy=append",
        "--no-load-timestamp",
        "--progress=log",
        "--yes",
        *options,
        INGESTR_DISABLE_TELEMETRY="true",
        DISABLE_TELEMETRY="true",
    )


def steps(job: Job, folder: Path) -> list[str]:
    """It takes one table at a time."""
    if not isinstance(job.source, CsvFile):
        return [ingest(job, table) for table in job.tables]
    # Left to itself, it is slower and makes every number text.
    [table] = job.tables
    types = ",".join(f"{c.name}:{'text' if 'char' in c.type else c.type}" for c in table.columns)
    return [ingest(job, table, "--no-inference", f"--columns={types}"), add_keys(job)]


PEER = Peer("ingestr", ENVIRONMENT, ALL_ROUTES, steps)

"""Sling, in the last version that its makers put on PyPI; later ones fetch it from GitHub."""

import json
from pathlib import Path

from bench.databases import CsvFile, Database
from bench.environments import PythonEnvironment
from bench.peers.peer import ALL_ROUTES, Job, Peer, command, schema_of, url_of

ENVIRONMENT = PythonEnvironment("sling", ("sling-linux-amd64==1.4.11",))


def connection(database: Database) -> dict[str, str]:
    url = url_of(database, sqlite="sqlite")
    if database.engine == "pg":
        return {"type": "postgres", "url": f"{url}?sslmode=disable"}
    # Not `allow_bulk_import`: with it, MariaDB gets too few rows and Sling's own count fails.
    return {"type": database.engine, "url": url}


def steps(job: Job, folder: Path) -> list[str]:
    """One stream at a time: threads and chunks need a paid token."""
    [program] = ENVIRONMENT.folder.glob("lib/*/*/sling_linux_amd64/bin/sling-linux-amd64")
    program.chmod(0o755)
    connections = {"TARGET": connection(job.target)}
    if isinstance(job.source, CsvFile):
        source, names = "LOCAL", [f"file://{job.source.path}"]
    else:
        source, names = "SOURCE", [f"{schema_of(job.source)}.{table.name}" for table in job.tables]
        connections[source] = connection(job.source)
    streams = {
        name: {
            "mode": "full-refresh",
            "object": f"{schema_of(job.target)}.{table.name}",
            "target_options": {"table_keys": {"primary": table.key}},
        }
        for name, table in zip(names, job.tables, strict=True)
    }
    (folder / "env.yaml").write_text(json.dumps({"connections": connections}))
    replication = folder / "replication.json"
    replication.write_text(json.dumps({"source": source, "target": "TARGET", "streams": streams}))
    run = command(
        *(program, "run", "--replication", replication),
        SLING_HOME_DIR=folder,
        SLING_DISABLE_TELEMETRY="true",
        SLING_DIRECT_INSERT="true",
        SLING_LOADED_AT_COLUMN="false",
        SLING_SHOW_PROGRESS="false",
    )
    return [run]


PEER = Peer("sling", ENVIRONMENT, ALL_ROUTES, steps)

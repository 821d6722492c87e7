"""dlt, through the script dlt_pipeline.py."""

from pathlib import Path

from bench.environments import PythonEnvironment
from bench.peers.peer import ALL_ROUTES, Job, Peer, add_keys, command, url_of

ENVIRONMENT = PythonEnvironment(
    "dlt",
    (
        "dlt[postgres,sql_database,parquet,sqlalchemy]==1.31.0",
        "connectorx==0.4.6",
        "adbc-driver-postgresql==1.13.0",
        "pymysql",
        "numpy",
    ),
)
SCHEMES = {"pg": "postgresql+psycopg2", "mariadb": "mysql+pymysql", "sqlite": "sqlite"}


def steps(job: Job, folder: Path) -> list[str]:
    load = command(
        ENVIRONMENT.program(),
        "-P",  # or `import dlt` would find this file
        Path(__file__).with_name("dlt_pipeline.py"),
        url_of(job.source, **SCHEMES).replace("sqlite://", "sqlite:///"),
        url_of(job.target, pg="postgresql", mariadb=SCHEMES["mariadb"]),
        *(table.name for table in job.tables),
        RUNTIME__DLTHUB_TELEMETRY="false",
        DLT_DATA_DIR=folder,
        # Files are loaded in parallel, so there must be several.
        DATA_WRITER__FILE_MAX_ITEMS=100_000,
    )
    return [load, add_keys(job)] if job.target.engine == "pg" else [load]


PEER = Peer("dlt", ENVIRONMENT, ALL_ROUTES, steps)

"""Every case by name. A new case is a function from a Lab to a Trial, and one line here."""

from collections.abc import Callable
from functools import partial

from bench.cases import (
    awkward,
    batch,
    clickhouse,
    conversions,
    distance,
    duckdb,
    exports,
    files,
    frames,
    growth,
    incremental,
    lake,
    memory,
    modes,
    nightly,
    odbc,
    refresh,
    reject,
    reshape,
    resume,
    routes,
    serve,
    shapes,
    spark,
    sync,
    upsert,
    verify,
    workbook,
)
from bench.lab import Lab
from bench.trial import Trial

type Cases = dict[str, Callable[[Lab], Trial]]

ROUTES: Cases = {
    "pg-pg": routes.pg_pg,
    "mariadb-pg": routes.mariadb_pg,
    "pg-mariadb": routes.pg_mariadb,
    "sqlite-pg": routes.sqlite_pg,
    "csv-pg": routes.csv_pg,
}
SHAPES: Cases = {
    "many-tables": shapes.many_tables,
    "many-columns": shapes.many_columns,
    "large-values": shapes.large_values,
    "skewed-keys": shapes.skewed_keys,
    "uuid-keys": shapes.uuid_keys,
}
SCALE: Cases = {
    "delay-pg-pg": distance.pg_pg,
    "delay-pg-mariadb": distance.pg_mariadb,
    "growth": growth.growth,
}
AWKWARD: Cases = {
    "awkward-pg-pg": awkward.pg_pg,
    "awkward-mariadb-pg": awkward.mariadb_pg,
    "awkward-pg-mariadb": awkward.pg_mariadb,
}
DUCKDB: Cases = {
    "pg-duckdb": duckdb.pg_duckdb,
    "mariadb-duckdb": duckdb.mariadb_duckdb,
    "duckdb-pg": duckdb.duckdb_pg,
    "memory-duckdb": duckdb.memory_duckdb,
}
REFRESH: Cases = {
    "replace-pg-pg": refresh.replace_pg_pg,
    "churn-pg-pg": refresh.churn_pg_pg,
    "upsert-pg-pg": refresh.upsert_pg_pg,
    "replace-all-pg-pg": refresh.replace_all_pg_pg,
    "replace-pg-mariadb": refresh.replace_pg_mariadb,
    "replace-mariadb-pg": refresh.replace_mariadb_pg,
    "replace-large-pg": refresh.large_pg,
    "first-replace-pg": refresh.first_replace_pg,
    "indexed-pg": refresh.indexed_pg,
    "differing-pg": refresh.differing_pg,
}
NIGHTLY: Cases = {
    "checks-pg": nightly.checks_pg,
    "deletes-pg": nightly.deletes_pg,
    "history-pg": nightly.history_pg,
    "xlsx-pg": workbook.xlsx_pg,
}
MESSAGES: Cases = {
    "messages-csv-pg": partial(conversions.into_pg, "csv"),
    "messages-gzip-pg": partial(conversions.into_pg, "csv.gz"),
    "messages-parquet-pg": partial(conversions.into_pg, "parquet"),
    "messages-csv-parquet": partial(conversions.into_file, "csv", "parquet"),
    "messages-jsonl-parquet": partial(conversions.into_file, "jsonl", "parquet"),
    "messages-parquet-csv": partial(conversions.into_file, "parquet", "csv"),
    "messages-mariadb-pg": conversions.mariadb_pg,
}
LAKE: Cases = {
    **{
        f"lake-{table}-{engine}-{form}": partial(lake.load, table, engine, form)
        for table in ("lineitem", "messages")
        for engine in ("pg", "mariadb")
        for form in ("parquet", "iceberg")
    },
    "lake-upsert": lake.upsert,
    "lake-sync": lake.sync,
    "lake-scan": lake.scan,
    "lake-memory": lake.memory,
}
CLICKHOUSE: Cases = {
    **{
        f"clickhouse-{table}-{engine}": partial(clickhouse.load, table, engine)
        for table in ("lineitem", "messages")
        for engine in ("pg", "mariadb")
    },
    "clickhouse-sync": clickhouse.sync,
    "clickhouse-memory": clickhouse.memory,
}
ENGINES = {
    "pg": Lab.postgres,
    "mariadb": Lab.mariadb,
    "mysql": Lab.mysql,
    "sqlite": Lab.sqlite,
    "duckdb": Lab.duckdb,
}
MODES: Cases = {
    **{f"modes-{name}": partial(modes.into, each, None) for name, each in ENGINES.items()},
    **{f"modes-{name}-10": partial(modes.into, each, 10) for name, each in ENGINES.items()},
    "interfaces": partial(modes.interfaces, None),
    "interfaces-10": partial(modes.interfaces, 10),
}
GROUPS = {
    "routes": ROUTES,
    "shapes": SHAPES,
    "scale": SCALE,
    "awkward": AWKWARD,
    "duckdb": DUCKDB,
    "refresh": REFRESH,
    "nightly": NIGHTLY,
    "messages": MESSAGES,
    "lake": LAKE,
    "clickhouse": CLICKHOUSE,
    "modes": MODES,
}

CASES: Cases = {
    **ROUTES,
    **SHAPES,
    **SCALE,
    **AWKWARD,
    **DUCKDB,
    **REFRESH,
    **NIGHTLY,
    **MESSAGES,
    **LAKE,
    **CLICKHOUSE,
    **MODES,
    "pg-sqlite": routes.pg_sqlite,
    "batch-pg": batch.batch_pg,
    "odbc-pg": odbc.odbc_pg,
    "odbc-mariadb": odbc.odbc_mariadb,
    "upsert-pg": upsert.upsert_pg,
    "reject-pg": reject.reject_pg,
    "incremental-pg": incremental.incremental_pg,
    "resume-pg": resume.resume_pg,
    "verify-pg": verify.verify_pg,
    "verify-mariadb-pg": verify.verify_mariadb_pg,
    "mapper": reshape.mapper,
    "transform": reshape.transform,
    "memory": memory.memory,
    "sync-pg-pg": sync.sync_pg,
    "sync-tables-pg": sync.sync_tables_pg,
    "sync-mariadb-pg": sync.sync_mariadb_pg,
    "sync-delay": sync.sync_delay,
    "sync-distance": sync.sync_distance,
    "sync-alter": sync.sync_alter,
    "sync-memory": sync.sync_memory,
    "pg-parquet": files.pg_parquet,
    "memory-files": files.memory_files,
    "pg-csv": exports.pg_csv,
    "pg-arrow": frames.pg_arrow,
    "write-pg": frames.write_pg,
    "spark": spark.spark,
    "select": exports.select_memory,
    "serve": serve.serve,
}

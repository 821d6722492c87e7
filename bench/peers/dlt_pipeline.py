"""Usage: dlt_pipeline.py SOURCE TARGET TABLE...; runs in dlt's own environment.

Rows travel as Arrow tables, which lets dlt skip its normalising of each row.
"""

import sys
from typing import Any

import dlt  # type: ignore[import-not-found]

CHUNK_ROWS = 100_000


def read(source: str, tables: list[str]) -> Any:
    if source.endswith(".csv"):
        import pyarrow.csv  # type: ignore[import-untyped]

        return dlt.resource(iter(pyarrow.csv.open_csv(source)), name=tables[0])

    from dlt.sources.sql_database import sql_database  # type: ignore[import-not-found]

    # ConnectorX is the fastest backend, but ADBC refuses the types that it reads from SQLite.
    backend = "pyarrow" if source.startswith("sqlite") else "connectorx"
    return sql_database(
        source,
        table_names=tables,
        chunk_size=CHUNK_ROWS,
        reflection_level="full_with_precision",
        backend=backend,
    )


def main() -> None:
    source, target, *tables = sys.argv[1:]
    if target.startswith("postgresql"):
        destination, dataset = dlt.destinations.postgres(target), "public"
    else:
        destination = dlt.destinations.sqlalchemy(target, create_primary_keys=True)
        dataset = target.rpartition("/")[2]
    pipeline = dlt.pipeline("race", destination=destination, dataset_name=dataset)
    # Into PostgreSQL these go through ADBC's binary COPY, twice as fast as CSV.
    pipeline.run(read(source, tables), loader_file_format="parquet")


if __name__ == "__main__":
    main()

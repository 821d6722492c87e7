"""What the Python cases time: `frame_programs.py NAME URL FILE`, in the peers' environment.

A reader fills an Arrow table from PostgreSQL, and leaves it in the file to be checked. A writer
loads the file's rows from a pandas frame. Each imports only what it needs.
"""

import os
import sys
from importlib import import_module
from typing import Any

TABLE, KEY = "lineitem", ["l_orderkey", "l_linenumber"]
SQL = f"SELECT * FROM {TABLE}"
# The build folder's module needs the toolchain's C++ library, and pyarrow would load the system's.
if "rowhaul" in sys.argv[1]:
    import_module("rowhaul")
pyarrow = import_module("pyarrow")


def read_rowhaul(url: str, split_by: str | None = KEY[0]) -> Any:
    """Not `pyarrow.table`, which would import pandas."""
    rows = import_module("rowhaul").select(url, SQL, split_by=split_by)
    return pyarrow.RecordBatchReader.from_stream(rows).read_all()


def read_rowhaul_unsplit(url: str) -> Any:
    return read_rowhaul(url, None)


def read_connectorx(url: str) -> Any:
    """Its manual advises a partition for each core."""
    cores = len(os.sched_getaffinity(0))
    return import_module("connectorx").read_sql(
        url, SQL, return_type="arrow", partition_on=KEY[0], partition_num=cores
    )


def read_adbc(url: str) -> Any:
    with import_module("adbc_driver_postgresql.dbapi").connect(url) as link, link.cursor() as rows:
        rows.execute(SQL)
        return rows.fetch_arrow_table()


def write_rowhaul(url: str, frame: Any) -> None:
    import_module("rowhaul").write(frame, url, TABLE, key=KEY)


def write_pandas(url: str, frame: Any, method: Any = None) -> None:
    """The table is there already, since pandas would make its decimals text."""
    address = url.replace("postgres://", "postgresql+psycopg2://")
    with import_module("sqlalchemy").create_engine(address).begin() as link:
        frame.to_sql(TABLE, link, if_exists="append", index=False, chunksize=50_000, method=method)
        link.exec_driver_sql(f"ALTER TABLE {TABLE} ADD PRIMARY KEY ({', '.join(KEY)})")


def write_pandas_copy(url: str, frame: Any) -> None:
    """With a method that sends CSV through COPY, as pandas' guide suggests for PostgreSQL."""

    def by_copy(table: Any, link: Any, names: list[str], rows: Any) -> None:
        text = import_module("io").StringIO()
        import_module("csv").writer(text).writerows(rows)
        text.seek(0)
        link.connection.cursor().copy_expert(f"COPY {TABLE} FROM STDIN (FORMAT csv)", text)

    write_pandas(url, frame, by_copy)


def write_pandas_adbc(url: str, frame: Any) -> None:
    with import_module("adbc_driver_postgresql.dbapi").connect(url) as link, link.cursor() as sql:
        frame.to_sql(TABLE, link, if_exists="append", index=False)
        sql.execute(f"ALTER TABLE {TABLE} ADD PRIMARY KEY ({', '.join(KEY)})")
        link.commit()


def main(name: str, url: str, path: str) -> None:
    program = globals()[name.replace("-", "_")]
    if name.startswith("read"):
        table = program(url)
        with pyarrow.ipc.new_stream(path, table.schema) as file:
            file.write_table(table)
    else:
        table = pyarrow.ipc.open_stream(pyarrow.memory_map(path)).read_all()
        program(url, table.to_pandas(types_mapper=import_module("pandas").ArrowDtype))


if __name__ == "__main__":
    main(*sys.argv[1:])

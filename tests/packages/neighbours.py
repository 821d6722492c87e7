"""Uses rowhaul, pyarrow and psycopg in one process: neighbours.py ORDER POSTGRES MYSQL

Each has its own copies of some libraries. ORDER lists what to load first, with commas between. A
shared library in it is loaded for the whole process, as PyTorch and others do.
"""

import ctypes
import importlib
import sys
import tempfile

order, postgres, mysql = sys.argv[1:]
for name in order.split(","):
    ctypes.CDLL(name, ctypes.RTLD_GLOBAL) if ".so" in name else importlib.import_module(name)

import psycopg  # noqa: E402
import pyarrow.parquet  # noqa: E402
import rowhaul  # noqa: E402


def show(table):
    print([tuple(row.values()) for row in table.to_pylist()])


print(rowhaul.__version__)
with psycopg.connect(postgres) as connection, tempfile.TemporaryDirectory() as folder:
    rowhaul.copy(postgres, mysql)
    rowhaul.copy(mysql, f"{folder}/ours.parquet")
    table = pyarrow.parquet.read_table(f"{folder}/ours.parquet")
    show(table)

    pyarrow.parquet.write_table(table, f"{folder}/theirs.parquet")
    rowhaul.copy(f"{folder}/theirs.parquet", postgres)
    print(connection.execute("SELECT * FROM theirs ORDER BY id").fetchall())
    connection.execute("DROP TABLE theirs")
    show(pyarrow.table(rowhaul.select(postgres, "SELECT * FROM items ORDER BY id")))

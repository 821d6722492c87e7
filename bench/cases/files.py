"""Files in and out: CSV beside psql's \\copy, Parquet beside DuckDB, and the memory of both."""

import shutil
import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow.compute as pc  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from bench import pipes
from bench.contenders import ROWHAUL, fresh_load
from bench.databases import Contents
from bench.environments import PythonEnvironment
from bench.lab import Lab
from bench.measure import Failure, measure
from bench.tables import Table, lineitem
from bench.trial import Contender, Trial, memory_at_most, time_at_most

# The second package holds DuckDB's own build of the extension, whose signature DuckDB checks.
DUCKDB = PythonEnvironment("duckdb", ("duckdb==1.5.5", "duckdb-extension-postgres-scanner==1.5.5"))
LIMIT_MIB = 256


def csv_path(lab: Lab, table: Table) -> Path:
    return lab.folder / f"{table.name}-{table.rows}.csv"


def save_csv(lab: Lab, table: Table) -> Path:
    if not (path := csv_path(lab, table)).exists():
        lab.fill(table)
        measure(lab.source(table).psql("-c", f"\\copy {table.name} TO '{path}' CSV HEADER"))
    return path


def csv_pg(lab: Lab) -> Trial:
    """rowhaul finds the types by itself, and psql is given them."""
    table = lineitem(lab.rows)
    path, target = csv_path(lab, table), lab.postgres("target")
    naming = ["--into", table.name, "--key", ",".join(table.key)]
    load = f"\\copy {table.name} FROM '{path}' CSV HEADER"
    commands = {
        "rowhaul": [ROWHAUL, "copy", str(path), target.url, *naming],
        "psql": pipes.script(target.shell(table.create(with_key=False), load, table.add_key())),
    }
    contenders = [
        fresh_load(lab, name, command, target, table, lambda: save_csv(lab, table))
        for name, command in commands.items()
    ]
    return Trial(contenders, [time_at_most(0.8, "rowhaul", "psql")])


def check_parquet(path: Path, expected: Contents) -> None:
    check_batches(pq.ParquetFile(path).iter_batches(), expected)


def check_batches(batches: Iterable[Any], expected: Contents) -> None:
    rows = checksum = 0
    for batch in batches:
        lines = pc.binary_join_element_wise(*(c.cast("string") for c in batch.columns), "|")
        rows += len(lines)
        checksum += sum(map(zlib.crc32, lines.cast("binary").to_pylist()))
    if (found := Contents(rows, checksum)) != expected:
        raise Failure(f"the file has {found}, not {expected}")


def duckdb_export(url: str, table: Table, path: Path) -> list[str]:
    """It reads ranges of pages in parallel, and its manual advises letting the order go."""
    sql = (
        "SET preserve_insertion_order = false; SET enable_progress_bar = false;"
        f"ATTACH '{url}' AS source (TYPE postgres, READ_ONLY);"
        f"COPY source.{table.name} TO '{path}' (FORMAT parquet)"
    )
    program = (
        "import duckdb, pathlib, sys\n"
        "[extension] = pathlib.Path(sys.prefix).glob('lib/*/*/*/extensions/*/*.duckdb_extension')\n"
        "duckdb.load_extension(str(extension))\n"
        "duckdb.execute(sys.argv[1])"
    )
    return [DUCKDB.program(), "-c", program, sql]


def pg_parquet(lab: Lab) -> Trial:
    table = lineitem(lab.rows)
    source, path = lab.source(table), lab.folder / "out.parquet"
    ours = Contender(
        "rowhaul",
        [ROWHAUL, "copy", source.url, str(path), "-t", table.name],
        table.rows,
        prepare=lambda: lab.fill(table),
        check=lambda: check_parquet(path, lab.fill(table)),
        tidy=lambda: path.unlink(missing_ok=True),
    )
    command = duckdb_export(source.url, table, path)
    peer = replace(
        ours, name="duckdb", command=command, prepare=lambda: (DUCKDB.install(), lab.fill(table))
    )
    return Trial([ours, peer], [time_at_most(1.0, "rowhaul", "duckdb")])


def memory_files(lab: Lab) -> Trial:
    """The rows of the other cases, ten times over, and so without a key."""
    times, table = 10, lineitem(lab.rows)
    target = lab.postgres("target")
    text, parquet = lab.folder / "large.csv", lab.folder / "large.parquet"

    @cache
    def save_text() -> None:
        with save_csv(lab, table).open("rb") as once, text.open("wb") as large:
            header = once.readline()
            large.write(header)
            for _ in range(times):
                once.seek(len(header))
                shutil.copyfileobj(once, large)

    def expected() -> Contents:
        return Contents(*(figure * times for figure in lab.fill(table)))

    def check_target() -> None:
        if (found := target.contents(table)) != expected():
            raise Failure(f"the target has {found}, not {expected()}")

    def load(name: str, path: Path) -> Contender:
        def prepare() -> None:
            save_text()
            if not path.exists():
                measure(export.command)
            target.create()

        command = [ROWHAUL, "copy", str(path), target.url, "--into", table.name]
        return Contender(name, command, table.rows * times, prepare, check_target, target.drop)

    export = Contender(
        "rowhaul-csv-parquet",
        [ROWHAUL, "copy", str(text), str(parquet), "--mode", "replace"],
        table.rows * times,
        save_text,
        lambda: check_parquet(parquet, expected()),
    )
    contenders = [load("rowhaul-csv-pg", text), export, load("rowhaul-parquet-pg", parquet)]
    return Trial(contenders, [memory_at_most(LIMIT_MIB, c.name) for c in contenders], rounds=1)

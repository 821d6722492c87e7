"""Files in and out: Parquet beside DuckDB, and the memory that large files need."""

import shutil
import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow.compute as pc  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from bench.contenders import ROWHAUL
from bench.databases import Contents
from bench.lab import Lab
from bench.measure import Failure, measure
from bench.peers import duckdb
from bench.tables import lineitem
from bench.trial import Contender, Trial, memory_at_most, time_at_most

LIMIT_MIB = 256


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

    def prepare_peer() -> None:
        duckdb.ENVIRONMENT.install()
        lab.fill(table)

    command = duckdb.export_parquet(source, table, path)
    peer = replace(ours, name="duckdb", command=command, prepare=prepare_peer, peer=True)
    return Trial([ours, peer], [time_at_most(1.0, "rowhaul", "duckdb")])


def memory_files(lab: Lab) -> Trial:
    """The rows of the other cases, ten times over, and so without a key."""
    times, table = 10, lineitem(lab.rows)
    target = lab.postgres("target")
    text, parquet = lab.folder / "large.csv", lab.folder / "large.parquet"

    @cache
    def save_text() -> None:
        lab.mirror(table, lab.csv(table))
        with lab.csv(table).path.open("rb") as once, text.open("wb") as large:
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

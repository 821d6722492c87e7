"""Usage: steady_writer.py SOURCE TARGET ROWS TABLES RESULT_FILE SYNC_COMMAND...

Commits 1,000 rows a second, one at a time and to each table in turn, while a sync runs. Writes
the 99th percentile of the seconds from before a row's INSERT until a reader of the target sees it.
"""

import subprocess
import sys
import threading
import time
from pathlib import Path
from statistics import quantiles
from typing import Any
from urllib.parse import urlsplit

import psycopg
import pymysql

ROWS_A_SECOND = 1000


def connect(url: str) -> Any:
    parts = urlsplit(url)
    if parts.scheme == "postgres":
        return psycopg.connect(url, autocommit=True)
    return pymysql.connect(
        host=parts.hostname,
        port=parts.port or 3306,
        user=parts.username,
        password=parts.password or "",
        database=parts.path[1:],
        autocommit=True,
    )


def write(url: str, rows: int, tables: int, sent: list[float]) -> None:
    with connect(url) as source, source.cursor() as cursor:
        start = time.monotonic()
        for row in range(rows):
            time.sleep(max(start + row / ROWS_A_SECOND - time.monotonic(), 0))
            sent.append(time.monotonic())
            values = f"{row + 1}, {row}, '2020-01-01'"
            cursor.execute(f"INSERT INTO events_{row % tables} VALUES ({values})")


def main() -> None:
    source, target, rows, tables, result, *command = sys.argv[1:]
    sent: list[float] = []
    seen: list[float] = []
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as sync,
        connect(target) as reader,
        reader.cursor() as cursor,
    ):
        # Its first line of status says that it follows the log.
        assert sync.stderr is not None
        while (line := sync.stderr.readline()) and "lag" not in line:
            continue
        writing = (source, int(rows), int(tables), sent)
        threading.Thread(target=write, args=writing, daemon=True).start()
        while len(seen) < int(rows) and sync.poll() is None:
            # Rows arrive in the order of their commits, so the last table's shows them all.
            cursor.execute(f"SELECT coalesce(max(id), 0) FROM events_{int(tables) - 1}")
            seen += [time.monotonic()] * (cursor.fetchone()[0] - len(seen))
            time.sleep(0.005)
        sync.terminate()
    if (rate := len(sent) / (sent[-1] - sent[0])) < 0.95 * ROWS_A_SECOND:
        sys.exit(f"the source took only {rate:.0f} rows a second")
    delays = [arrival - start for start, arrival in zip(sent, seen, strict=True)]
    Path(result).write_text(str(quantiles(delays, n=100)[-1]))


if __name__ == "__main__":
    main()

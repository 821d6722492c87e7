"""A wheel has an SQLite of its own, beside the one behind Python's sqlite3."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from python.support import PACKAGE_FOLDER, output_of

START = """
import os, pyarrow, sqlite3, subprocess
assert "libsqlite3-own" in open("/proc/self/maps").read()
host = sqlite3.connect("a.db", isolation_level=None, timeout=0)
def append(n, **options):
    rowhaul.write(pyarrow.table({"n": [n]}), "a.db", "t", mode="append", progress=False, **options)
def seen_elsewhere():
    count = ["sqlite3", "a.db", "SELECT count(*) FROM t"]
    return int(subprocess.check_output(count))
"""


@pytest.fixture(scope="module")
def run_bundled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundled")
    shutil.copytree(PACKAGE_FOLDER / "rowhaul", folder / "rowhaul")
    own = shutil.copy(Path(sys.prefix, "lib/libsqlite3.so.0"), folder / "libsqlite3-own.so")
    subprocess.run(["patchelf", "--set-soname", own.name, own], check=True)
    module = folder / "rowhaul/_native.abi3.so"
    subprocess.run(["patchelf", "--replace-needed", "libsqlite3.so.0", own, module], check=True)
    return lambda code: output_of(START + code, folder=folder)


def test_a_connection_in_wal_mode_loses_nothing(run_bundled):
    code = """
host.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (n integer)")
descriptors = []
for n in range(1, 9):
    append(n)
    descriptors.append(len(os.listdir("/proc/self/fd")))
    assert seen_elsewhere() == 2 * n - 1
    host.execute("INSERT INTO t VALUES (0)")
    assert seen_elsewhere() == len(next(rowhaul.select("a.db", "SELECT * FROM t"))) == 2 * n
print(descriptors[-1] - descriptors[3], *host.execute("PRAGMA integrity_check").fetchone())
"""
    assert run_bundled(code) == "0 ok"


def test_each_side_waits_for_the_others_locks(run_bundled):
    code = """
host.executescript("CREATE TABLE t (n integer); BEGIN; INSERT INTO t VALUES (0)")
try:
    append(1, timeout=0.3)
except rowhaul.TimedOutError:
    print("waited")
host.execute("COMMIT")
append(2)
with rowhaul.select("a.db", "SELECT * FROM t a, t b, t c, t d, t e", batch_rows=1):
    try:
        host.execute("DELETE FROM t")
    except sqlite3.OperationalError as error:
        print(error)
host.execute("INSERT INTO t VALUES (3)")
print(seen_elsewhere())
"""
    assert run_bundled(code) == "waited\ndatabase is locked\n3"

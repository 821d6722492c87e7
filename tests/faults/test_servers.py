"""Servers that crash and disks that fill. These servers are this file's own."""

import contextlib
import resource
import signal

import pytest

from faults.loads import Load
from harness.databases import database_on
from harness.matrix import SERVERS
from harness.servers import MariaDb, MySql, Postgres

MEBIBYTE = 1 << 20
#: Tables go into the system tablespace only while innodb_file_per_table is off.
CAPPED_INNODB = {
    "innodb-data-file-path": "ibdata1:12M:autoextend:max:16M",
    "innodb-flush-method": "nosync",
    "local-infile": "ON",
}


class CappablePostgres(Postgres):
    """Its log files are small enough to stay under a limit on the size of files."""

    file_limit = None

    def run(self, command):
        super().run([*command, "--wal-segsize=1"])

    def command(self):
        limit = ["prlimit", f"--fsize={self.file_limit}"] if self.file_limit else []
        return [*limit, *super().command()]


class MariaDbWithUndoFiles(MariaDb):
    """MariaDB aborts if its undo log is in the tablespace that fills up."""

    def base_options(self):
        return [*super().base_options(), "--innodb-undo-tablespaces=2"]


@pytest.fixture(scope="module", params=SERVERS)
def own_server(request):
    make = {
        "postgres": lambda: CappablePostgres({"fsync": "off"}),
        "mysql": lambda: MySql(CAPPED_INNODB),
        "mariadb": lambda: MariaDbWithUndoFiles(CAPPED_INNODB),
    }
    with make[request.param]() as server:
        yield server


@pytest.fixture
def fragile(own_server):
    return database_on(own_server)


def restart(database):
    database.server.stop()
    database.server.start()
    database.connection = database.connect()


@contextlib.contextmanager
def little_space(database):
    if database.family == "mysql":
        with database.server_settings(innodb_file_per_table="OFF"):
            yield
        return
    database.server.file_limit = 2 * MEBIBYTE
    restart(database)
    try:
        yield
    finally:
        database.server.file_limit = None
        restart(database)


def add_bulk(source, chance, mebibytes):
    rows = [(n, chance.randbytes(MEBIBYTE // 64)) for n in range(1, 64 * mebibytes)]
    source.create("photos", "id integer PRIMARY KEY, image blob", rows)


def test_the_target_crashes_and_comes_back(rowhaul, source, fragile, chance):
    load = Load(rowhaul, source, fragile, chance, "mixed")
    with load.paused_at("segment-committed") as process:
        if fragile.family == "postgres":
            # Segments commit without waiting for the disk, so a crash loses the newest.
            fragile.run("CHECKPOINT")
        fragile.server.stop()
    fragile.server.start()
    fragile.connection = fragile.connect()
    result = rowhaul.finish(process)
    assert load.assert_succeeded(result)["reused"] > 0
    assert result.report["retries"] >= 1


def test_the_source_crashes_and_comes_back_changed(rowhaul, fragile, target, chance):
    load = Load(rowhaul, fragile, target, chance, "integer_key")
    with load.paused_at("created") as process:
        restart(fragile)
        load.change_source()
    result = rowhaul.finish(process)
    load.assert_succeeded(result)
    assert result.report["retries"] >= 1


def test_a_server_runs_out_of_space(rowhaul, source, fragile, chance):
    load = Load(rowhaul, source, fragile, chance, "replace")
    add_bulk(source, chance, fragile.pick(postgres=3, mysql=17))
    with little_space(fragile):
        rowhaul.copy(source, fragile, "--mode", "replace").failed(
            "photos", fragile.pick(postgres="File too large", mysql="full")
        )
        load.assert_untouched()
        assert fragile.leftovers() == []
    load.assert_succeeded(rowhaul.copy(source, fragile, "--mode", "replace"))


@pytest.mark.parametrize("kind", ["integer_key", "no_key", "replace", "append", "upsert", "mixed"])
def test_sqlite_runs_out_of_space(prepare, target, chance, kind):
    load = prepare(kind)
    limit = target.path.stat().st_size + chance.randrange(60_000, 100_000)

    def limit_files():
        # A full disk sends no signal.
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    load.run(preexec_fn=limit_files).failed("disk")
    assert target.value("PRAGMA integrity_check") == "ok"
    load.assert_untouched()
    load.rerun()

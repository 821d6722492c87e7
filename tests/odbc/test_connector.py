"""What is the ODBC connector's own: addresses, secrets, pieces, pages, locks and cancelling."""

import signal
import subprocess
from decimal import Decimal

import pytest

from conformance.portable import GROUPS
from conformance.samples import assert_copied
from harness.matrix import routes, sources, targets
from harness.odbc import driver, through_odbc
from harness.runner import wait_until
from harness.servers import PASSWORD
from harness.values import assert_rows
from loading.support import APPEND, CURSOR, ITEMS, STATE, UPSERT, at, create_stamped, numbered
from odbc.borrowing import from_each, through_each

BRACED = "{a;b}}c d'{e}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Server=x;PWD=hunter2", "names no driver"),
        ("DSN=x;PWD=hunter2;more", "has no ="),
        ("DSN=x;PWD={hunter2;Server=y", "not closed"),
        ("DSN=x;PWD={hun}hunter2", "after its closing brace"),
    ],
)
def test_a_malformed_connection_string(rowhaul, source, text, cause):
    result = rowhaul.copy(source, f"odbc:{text}").misused("target", cause)
    assert "hunter2" not in result.stdout + result.stderr


def test_an_unknown_dialect(rowhaul, source):
    rowhaul.copy(source, "odbc:DSN=x", "--dialect", "db3").misused("db3", "sqlserver")


def test_a_driver_that_is_not_there(rowhaul, source, tmp_path):
    rowhaul.copy(source, f"odbc:Driver={tmp_path}/none.so").failed("none.so", "absolute path")


@targets(["odbc-postgres"])
def test_a_connection_string_as_people_type_it(rowhaul, source, target):
    source.create("items", ITEMS, numbered([1]))
    parts = (part.split("=") for part in target.address.removeprefix("odbc:").split(";"))
    typed = " ;\n ".join(f"{key.upper()} = {value}" for key, value in parts)
    rowhaul.copy(source, f"ODBC: {typed};;").ok()
    assert target.rows("items") == numbered([1])


@targets(["odbc-sqlite"])
def test_a_data_source_name(rowhaul, source, target, tmp_path):
    source.create("items", ITEMS, numbered([1]))
    (tmp_path / ".odbc.ini").write_text(
        f"[shop]\nDriver={driver('sqlite')}\nDatabase={target.path}\n"
    )
    rowhaul.environment["ODBCINI"] = str(tmp_path / ".odbc.ini")
    rowhaul.copy(source, "odbc:DSN=shop").ok()
    assert target.rows("items") == numbered([1])


def test_a_source_file_that_is_absent_is_not_made(rowhaul, target, tmp_path):
    rowhaul.copy(through_odbc(str(tmp_path / "typo.db")), target).failed("source")
    assert not (tmp_path / "typo.db").exists()


@pytest.mark.parametrize("keyword", ["PWD", "pwd ", "Password"])
def test_a_password_that_the_driver_echoes_is_hidden(rowhaul, source, tmp_path, keyword):
    # The driver manager repeats the library's path.
    address = f"odbc:Driver={{{tmp_path}/x y;z.so}};{keyword}={{x y;z}}"
    result = rowhaul.copy(source, address).failed("***.so")
    assert "x y;z" not in result.stdout + result.stderr


@pytest.mark.parametrize("keyword", ["PWD", "Password"])
def test_a_password_in_a_misplaced_address_is_hidden(rowhaul, source, target, keyword):
    result = rowhaul.copy(source, target, f"odbc:DSN=x;{keyword}={BRACED};Port=7")
    assert result.code == 2
    assert "***;Port=7" in result.stderr
    assert "c d" not in result.stdout + result.stderr


@sources(["odbc-postgres", "odbc-mariadb"])
def test_a_password_is_not_stored_and_a_new_one_keeps_the_cursor(rowhaul, source, target):
    create_stamped(source, [(1, "a", at(0)), (2, "b", at(600))])
    address = through_odbc(source.url_as("SELECT ON items"))
    first = rowhaul.copy(address, target, *CURSOR).ok()
    user = address.split("UID=")[1].split(";")[0]
    secret = source.pick(postgres="PASSWORD", mysql="IDENTIFIED BY")
    source.run(f"ALTER USER {user} {secret} 'two; words'")
    rowhaul.copy(address, target, *CURSOR).failed("source")
    second = rowhaul.copy(address.replace(PASSWORD, "{two; words}"), target, *CURSOR).ok()
    assert (first.tables["items"]["read"], second.tables["items"]["read"]) == (2, 1)
    shown = str(target.rows(STATE)) + first.stdout + second.stdout
    assert source.name in shown
    assert PASSWORD not in shown
    assert "words" not in shown


@routes(
    [
        ("odbc-postgres", "odbc-mariadb"),
        ("odbc-mariadb", "odbc-sqlite"),
        ("odbc-sqlite", "odbc-postgres"),
    ]
)
def test_values_around_the_size_of_a_piece_arrive_whole(copy, source, target):
    sizes = [size + step for size in (2048, 4096, 8192, 16384) for step in (-2, -1, 0, 1)]
    rows = [
        (
            number,
            "x" * (size % 3) + "😀é" * (size // 6) + "y" * (size % 6),
            bytes(range(251)) * (size // 251) + bytes(size % 251),
            "end",
        )
        for number, size in enumerate([0, *sizes, 3_000_000])
    ]
    text, blob = source.pick(
        postgres=("text", "bytea"), mysql=("longtext", "longblob"), sqlite=("text", "blob")
    )
    source.create("items", f"id integer PRIMARY KEY, a {text}, b {blob}, c varchar(5)", rows)
    copy.ok()
    assert_rows(target, "items", rows)


@routes([("odbc-mariadb", "odbc-sqlite"), ("odbc-sqlite", "odbc-mariadb")])
def test_nul_within_text(copy, source, target):
    rows = [(1, "a\0b"), (2, "\0"), (3, ""), (4, None), (5, "end\0")]
    source.create("items", ITEMS, rows)
    copy.ok()
    assert target.rows("items") == rows


@from_each
@targets(["postgres"])
def test_blocks_and_pages_give_each_row_once(copy, source, target):
    rows = [(number * 3, Decimal(number) / 100, f"n{number}") for number in range(45_000)]
    stored = [(a, str(b), c) for a, b, c in rows]
    source.create("items", "id integer PRIMARY KEY, price decimal(9,2), name varchar(9)", stored)
    source.run(source.pick(mysql="ANALYZE TABLE items", default="ANALYZE"))
    copy.ok("--where", "id <> :left", "--param", "left=60000", "--chunk-rows", 10**6)
    assert target.rows("items") == [row for row in rows if row[0] != 60_000]


@through_each
def test_bulk_falls_back_to_batch_and_says_so(rowhaul, source, target):
    source.create("items", ITEMS, numbered([1]))
    entry = rowhaul.copy(source, target, "--write", "bulk").ok().tables["items"]
    assert entry["write"] == "batch"
    assert "no bulk path" in entry["write_reason"]


@through_each
def test_native_and_odbc_addresses_know_each_other(load, rowhaul, source, target):
    source.create("items", ITEMS, numbered([1]))
    target.create("items", ITEMS)
    rowhaul.copy(target.url, target, *UPSERT).failed("same table")
    process = load.held("before-commit", *APPEND)
    rowhaul.copy(source, target.url, *APPEND).failed("another load", code=4, status="busy")
    load.release(process).ok()


@sources(["odbc-postgres", "odbc-mariadb"])
def test_a_signal_cancels_the_query_on_the_server(load, source):
    sleep, running = source.pick(
        postgres=("pg_sleep(50)::text", "pg_stat_activity WHERE wait_event = 'PgSleep'"),
        mysql=("sleep(50)", "information_schema.processlist WHERE state = 'User sleep'"),
    )
    source.create("items", ITEMS, numbered([1]))
    process = load.start("--query", f"SELECT {sleep} AS nap FROM items", "--into", "naps")
    load.wait_for(process, lambda: source.query(f"SELECT 1 FROM {running}"))
    process.send_signal(signal.SIGINT)
    process.wait(10)
    load.rowhaul.finish(process).failed(code=5, status="cancelled")
    wait_until(lambda: not source.query(f"SELECT 1 FROM {running}"), seconds=5)


@targets(["odbc-postgres"])
def test_a_refused_query_leaves_a_user_with_only_insert_able_to_append(load, source, target):
    for table in ("items", "logs"):
        source.create(table, ITEMS, numbered([5, 6]))
        target.create(table, "id serial PRIMARY KEY, name varchar(20)", [(1, "old")])
    target.run(f"REVOKE TEMPORARY ON DATABASE {target.name} FROM PUBLIC")
    target.url = target.url_as("INSERT ON items", "INSERT ON logs")
    assert "the next value of column items.id" in load.ok(*APPEND).remarks
    assert target.rows("items") == target.rows("logs") == [(1, "old"), *numbered([5, 6])]


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
@pytest.mark.parametrize("cancelled", [False, True])
@targets(["odbc-sqlite"])
def test_a_wait_for_a_files_lock_lasts_until_a_signal(
    load, source, target, session, lock, cancelled
):
    source.create("items", ITEMS, numbered([1]))
    target.create("items", ITEMS)
    other = session(target)
    other.run(f"BEGIN {lock}")
    process = load.start(*APPEND)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.7)
    if cancelled:
        process.send_signal(signal.SIGINT)
        process.wait(10)
    other.run("ROLLBACK")
    assert load.rowhaul.finish(process).code == (5 if cancelled else 0)
    assert target.rows("items") == ([] if cancelled else numbered([1]))


@pytest.mark.parametrize("group", GROUPS)
@routes([("postgres", "odbc-postgres15")])
def test_values_go_through_the_generic_dialect(copy, rowhaul, source, target, group):
    # It speaks UTF-16 and binds arrays, as the dialects for Oracle and SQL Server do.
    target.dialect = "generic"
    # It has no type for instants.
    assert_copied(copy, *(sample for sample in GROUPS[group] if sample.name != "instant"))
    assert rowhaul.run("verify", source, target).code == 0


@routes([("odbc-postgres", "sqlite")])
def test_a_value_that_cannot_be_read_exactly_is_named(copy, rowhaul, source):
    source.create("items", "id integer, day date", [(1, "2020-01-01"), (2, "0044-03-15 BC")])
    copy.refused(naming=("items", "day", "row 2", "0044-03-15 BC", "--query"))
    assert rowhaul.run("select", source, "SELECT * FROM items").error.endswith("in the SQL")

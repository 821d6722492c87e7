"""A server's zone, character set and quirks have no effect on what arrives."""

import contextlib

import pytest

from conformance.portable import EVERYTHING
from conformance.samples import (
    PLANTED,
    Sample,
    assert_arrived,
    assert_copied,
    load,
    plant,
)
from harness.matrix import ENGINES, MYSQLS, POSTGRES, both_writes, main_pairs, pairs, ring
from harness.runner import Copy

ODD_POSTGRES = {
    "DateStyle": "'SQL, DMY'",
    "IntervalStyle": "sql_standard",
    "extra_float_digits": "-5",
    "standard_conforming_strings": "off",
    "bytea_output": "escape",
    "client_encoding": "LATIN1",
}
ODD_SQL_MODE = "NO_BACKSLASH_ESCAPES,ANSI_QUOTES,PAD_CHAR_TO_FULL_LENGTH,PIPES_AS_CONCAT"


@pytest.fixture
def configure(source, target):
    """Sets what new sessions of a database start with. The tests' own sessions keep theirs."""
    with contextlib.ExitStack() as changes:

        def change(database, postgres=None, mysql=None):
            if database.family == "postgres":
                for name, value in (postgres or {}).items():
                    database.run(f"ALTER DATABASE {database.name} SET {name} = {value}")
            elif database.family == "mysql":
                changes.enter_context(database.server_settings(**mysql or {}))

        yield change


@main_pairs
@both_writes
def test_odd_settings_and_three_time_zones(copy, rowhaul, source, target, configure):
    rowhaul.environment["TZ"] = "Pacific/Chatham"
    zones = [(source, "America/New_York", "-05:00"), (target, "Europe/Berlin", "+05:45")]
    for database, zone, offset in zones:
        mode = ODD_SQL_MODE + database.pick(mariadb=",EMPTY_STRING_IS_NULL", default="")
        configure(
            database,
            postgres={**ODD_POSTGRES, "TimeZone": f"'{zone}'"},
            mysql={"sql_mode": mode, "time_zone": offset, "sql_select_limit": 3, "autocommit": 0},
        )
    assert_copied(copy, *EVERYTHING, Sample("fixed", None, ["ab"], mysql="char(5)"))


@ring
def test_odd_settings_leave_defaults_intact(copy, source, target, configure):
    for database in (source, target):
        configure(database, postgres=ODD_POSTGRES, mysql={"sql_mode": ODD_SQL_MODE})
    text = source.pick(mysql=r"'a\\b''c'", default=r"'a\b''c'")
    columns = f"id integer PRIMARY KEY, t varchar(9) DEFAULT {text}, d date DEFAULT '2020-03-04'"
    source.create("notes", columns)
    copy.ok()
    target.run("INSERT INTO notes (id) VALUES (1)")
    assert [(t, str(d)) for _, t, d in target.rows("notes")] == [("a\\b'c", "2020-03-04")]


@pairs(POSTGRES, MYSQLS)
@both_writes
def test_a_server_that_is_not_strict_still_refuses(copy, source, target, configure):
    configure(target, mysql={"sql_mode": ""})
    plant(source, "text", "'日本'")
    target.create("readings", "id int PRIMARY KEY, tricky varchar(9) CHARACTER SET latin1")
    copy.refused(naming=PLANTED)


@pairs(ENGINES, MYSQLS)
@both_writes
@pytest.mark.parametrize("charset", ["latin1", "utf8mb3"])
def test_new_tables_hold_emoji_whatever_the_default(copy, target, configure, charset):
    configure(target, mysql={"character_set_server": charset})
    target.run(f"ALTER DATABASE {target.name} CHARACTER SET {charset}")
    assert_copied(copy, Sample("a", "text", ["€é😀"]), Sample("b", "varchar(3)", ["€é😀"]))


@pairs(ENGINES, MYSQLS)
@both_writes
def test_an_existing_latin1_column_takes_what_it_can_hold(copy, source, target):
    rows = load(source, [Sample("western", "text", ["€é"])])
    target.create("samples", "id int PRIMARY KEY, western varchar(2) CHARACTER SET latin1")
    copy.ok()
    assert_arrived(target, rows)


@both_writes
@pairs(["postgres", "mariadb"], ["postgres"])
def test_a_latin1_postgres_database(rowhaul, new_database, source, target, write):
    western = new_database("postgres", "ENCODING LATIN1 TEMPLATE template0")
    rows = load(source, [Sample("words", "text", ["éß"])])
    Copy(rowhaul, source, western, write).ok()
    Copy(rowhaul, western, target, write).ok()
    assert_arrived(target, rows)
    plant(source, "text", "'😀'")
    Copy(rowhaul, source, western, write).refused("-t", "readings", naming=PLANTED)


@pairs(POSTGRES, MYSQLS)
@pytest.mark.parametrize("write", ["auto", "bulk"])
def test_bulk_falls_back_to_batch_where_local_infile_is_off(copy, target, configure):
    configure(target, mysql={"local_infile": 0})
    entry = assert_copied(copy, *EVERYTHING).tables["samples"]
    assert entry["write"] == "batch"
    assert "local_infile" in entry["write_reason"]

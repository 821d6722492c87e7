"""Large values, and rows that strain the servers' limits."""

import contextlib
import hashlib
import random

from conformance.samples import BAD_ID, PLANTED
from harness.matrix import MYSQLS, SQLITE, both_writes, pairs, ring, routes, targets

MEGABYTE = 1 << 20


def make_blob(source, size):
    """Gives the MD5 of the value."""
    piece = random.Random(1).randbytes(1024)
    declared = source.pick(postgres="bytea", mysql="longblob", sqlite="BLOB")
    source.create("readings", f"id integer PRIMARY KEY, tricky {declared}")
    whole = piece * (size // len(piece))
    if source.family == "mysql":
        # A literal of this size would be slow to escape.
        source.query(f"INSERT INTO readings VALUES ({BAD_ID}, repeat(%s, %s))", piece, size // 1024)
    else:
        source.insert("readings", [(BAD_ID, whole)])
    return hashlib.md5(whole).hexdigest()


def md5_of(database):
    if database.engine == "sqlite":
        return hashlib.md5(database.value("SELECT tricky FROM readings")).hexdigest()
    return database.value("SELECT md5(tricky) FROM readings")


def packet_limit(database, size):
    if database.family != "mysql":
        return contextlib.nullcontext()
    return database.server_settings(max_allowed_packet=size)


@routes([("sqlite", "postgres"), ("postgres", "mysql"), ("mariadb", "sqlite")])
@both_writes
def test_a_value_of_100_megabytes(copy, source, target):
    with packet_limit(source, 256 * MEGABYTE), packet_limit(target, 256 * MEGABYTE):
        # A session takes the limit when it starts.
        for database in (source, target):
            database.reconnect()
        digest = make_blob(source, 100 * MEGABYTE)
        copy.ok()
        assert md5_of(target) == digest


@pairs(SQLITE, MYSQLS)
@both_writes
def test_a_value_past_the_packet_limit_is_refused_naming_the_limit(copy, source, target):
    make_blob(source, 3 * MEGABYTE)
    with packet_limit(target, MEGABYTE):
        copy.refused(naming=(*PLANTED, "max_allowed_packet"))


@pairs(SQLITE, MYSQLS)
@both_writes
def test_batches_shrink_to_the_packet_limit(copy, source, target):
    rows = [(n, "\\'" * 2500) for n in range(1000)]
    source.create("pages", "id INTEGER PRIMARY KEY, body TEXT", rows)
    with packet_limit(target, MEGABYTE):
        copy.ok()
    assert target.rows("pages") == rows


@targets()
@both_writes
def test_batches_shrink_to_the_parameter_limit(copy, source, target):
    # InnoDB's limit on a row's size comes before its limit of 1017 columns.
    width = target.pick(mysql=900, default=1600)
    rows = [tuple(range(n, n + width)) for n in range(120)]
    source.create("wide", ", ".join(f"c{n} SMALLINT" for n in range(width)), rows)
    copy.ok("--cast", "SMALLINT=smallint")
    assert target.rows("wide") == rows


@pairs(["postgres"], MYSQLS)
def test_long_varchars_that_together_pass_mysqls_row_size(copy, source, target):
    rows = [(1, *["é" * 5000] * 8)]
    columns = ", ".join(f"c{n} varchar(5000)" for n in range(8))
    source.create("wide", f"id integer PRIMARY KEY, {columns}", rows)
    copy.ok()
    assert target.rows("wide") == rows


@ring
@both_writes
def test_a_memory_budget_smaller_than_the_table(copy, source, target):
    rows = [(n, f"{n:04}" * 10_000) for n in range(100)]
    source.create("pages", "id integer PRIMARY KEY, body text", rows)
    copy.ok("--memory", "1MB", "--jobs", 2)
    assert target.rows("pages") == rows

"""The harness itself, without rowhaul: other tests rely on what it writes and reads."""

import http.client
import ssl
from datetime import datetime

import pytest

from clickhouse.borrowing import into_clickhouse
from conformance.portable import EVERYTHING
from conformance.samples import assert_arrived, load
from harness.clickhouse import ClickHouseDatabase, ClickHouseError, GivenClickHouse
from harness.databases import Column
from harness.servers import PASSWORD


@into_clickhouse
def test_portable_values_come_back(target):
    assert_arrived(target, load(target, EVERYTHING))


@into_clickhouse
def test_portable_statements(target):
    name = 'o"dd\\ %s'
    columns = 'a integer, "b c" text, n integer NOT NULL DEFAULT 9 CHECK (n > 0), tags text[]'
    target.create(name, f'{columns}, PRIMARY KEY ("b c", a)', [(1, "x", 2, ["it's, ]", None])])
    assert target.primary_key(name) == ["b c", "a"]
    assert target.rows(name) == [(1, "x", 2, ["it's, ]", None])]
    with pytest.raises(ClickHouseError, match="VIOLATED_CONSTRAINT"):
        target.insert(name, [(2, "x", 0, [])])

    target.create("t", "id int PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2) STORED")
    target.insert("t", [(1, 1), (2, 2), (3, None)])
    target.run(
        "UPDATE t SET n = n + 1 WHERE id = 1",
        "UPDATE t SET id = -id, n = id WHERE id = 2",
        "DELETE FROM t WHERE n IS NULL",
        "ALTER TABLE t ADD COLUMN seen timestamp DEFAULT '2020-01-02 03:04:05'",
        "ALTER TABLE t RENAME TO u",
    )
    seen = datetime(2020, 1, 2, 3, 4, 5)
    assert target.rows("u") == [(-2, 2, 4, seen), (1, 2, 4, seen)]
    assert target.columns("u")["twice"] == Column("Int32", True, True, "")
    assert target.state()["names"] == [name, "u"]


def test_a_mutation_reads_another_table_in_the_release_before(new_database):
    database = new_database("clickhouse2611")
    database.create("t", "id integer PRIMARY KEY", [(1,), (2,)])
    database.create("gone", "id integer NOT NULL", [(1,)])
    database.run("DELETE FROM t WHERE id IN (SELECT id FROM gone)")
    assert database.rows("t") == [(2,)]


def test_a_given_address_is_used(server):
    running = server("clickhouse")
    with GivenClickHouse(running.url("default")) as given:
        database = ClickHouseDatabase(given)
        assert database.url == running.url(database.name)
        assert database.value("SELECT currentDatabase()") == database.name
        database.drop()


def test_the_old_server_has_tls_and_a_reader(new_database):
    old = new_database("clickhouse18")
    old.run("CREATE TABLE t (id Int32, s Nullable(String)) ENGINE = MergeTree ORDER BY id")
    old.insert("t", [(2, None), (1, "a")])
    assert (old.rows("t"), old.sorting_key("t")) == ([(1, "a"), (2, None)], ["id"])

    trust = ssl.create_default_context(cafile=old.server.authority.certificate)
    secure = http.client.HTTPSConnection("127.0.0.1", old.server.secure_port, context=trust)
    secure.request("POST", f"/?user=reader&password={PASSWORD}", f"DROP TABLE {old.name}.t")
    assert b"readonly" in secure.getresponse().read()
    secure.close()

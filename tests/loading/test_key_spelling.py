"""Keys that only the target's collation takes for equal never become one row."""

import pytest

from harness.matrix import routes
from loading.support import REPLACE, SKIP, UPSERT, assert_counts

NONDETERMINISTIC = (
    "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
)
blind_keys = pytest.mark.parametrize(
    ("target", "declared", "twin"),
    [
        ("postgres", "citext", "A"),
        ("postgres", "text COLLATE blind", "á"),
        ("mysql", "varchar(9) COLLATE utf8mb4_0900_ai_ci", "á"),
        ("mysql", "varchar(9) COLLATE utf8mb4_bin", "a "),
        ("mariadb", "varchar(9) COLLATE utf8mb4_general_ci", "A"),
        ("mariadb", "varchar(9) COLLATE latin1_general_cs", "a "),
        ("sqlite", "text COLLATE NOCASE", "A"),
        ("sqlite", "text COLLATE RTRIM", "a "),
    ],
    indirect=["target"],
)


def create_keyed(database, declared, rows=()):
    if database.engine == "postgres":
        database.run("CREATE EXTENSION citext" if declared == "citext" else NONDETERMINISTIC)
    database.create("items", f"code {declared} PRIMARY KEY, n integer", rows)


@blind_keys
def test_two_incoming_keys_are_not_merged(load, source, target, declared, twin):
    create_keyed(source, "text", [("a", 1), (twin, 2)])
    create_keyed(target, declared, [("z", 0)])
    load.refused(*UPSERT, naming=("items", "collation"))


@blind_keys
def test_an_incoming_key_does_not_take_the_row_of_another(load, source, target, declared, twin):
    create_keyed(source, "text", [(twin, 2), ("b", 3)])
    create_keyed(target, declared, [("a", 1), ("b", 1)])
    load.refused(*UPSERT, naming=("items", "collation"))
    load.refused(*SKIP, naming=("items", "collation"))
    assert_counts(load.rejecting(*UPSERT), written=1, rejected=1)
    assert target.rows("items", "n", "code") == [(1, "a"), (3, "b")]
    load.ok(*REPLACE)
    assert target.rows("items", "n", "code") == [(2, twin), (3, "b")]


@routes([("sqlite", "mariadb")])
def test_a_cursor_does_not_take_such_a_row_for_one_that_it_has_loaded(load, source, target):
    create_keyed(source, "text", [("a", 1)])
    create_keyed(target, "varchar(9) COLLATE utf8mb4_general_ci")
    load.ok("--cursor", "n", "--mode", "append")
    source.run("UPDATE items SET code = 'A'")
    load.refused("--cursor", "n", "--mode", "append", naming=("items", "collation"))


@routes([("sqlite", "mariadb")])
def test_a_repair_overwrites_such_a_row_only_if_it_may_delete_it(rowhaul, source, target):
    create_keyed(source, "text", [("A", 2)])
    create_keyed(target, "varchar(9) COLLATE utf8mb4_general_ci", [("a", 1)])
    rowhaul.run("verify", source, target, "--json", "--repair").failed("collation")
    assert target.rows("items") == [("a", 1)]
    assert rowhaul.run("verify", source, target, "--repair", "--delete-extra").code == 0
    assert target.rows("items") == [("A", 2)]


@pytest.mark.parametrize(
    ("source", "declared", "target", "other"),
    [
        ("sqlite", "text COLLATE NOCASE", "sqlite", "text COLLATE NOCASE"),
        ("mariadb", "varchar(9) COLLATE utf8mb4_general_ci", "postgres", "citext"),
        ("postgres", "citext", "mariadb", "varchar(9) COLLATE utf8mb4_unicode_ci"),
    ],
    indirect=["source", "target"],
)
def test_a_key_that_the_source_too_takes_for_the_same_is_updated(
    load, source, target, declared, other
):
    create_keyed(source, declared, [("A", 2)])
    create_keyed(target, other, [("a", 1)])
    load.ok(*UPSERT)
    assert target.rows("items") == [("A", 2)]
    if target.engine == "mariadb":
        source.insert("items", [("á", 3)])
        source.run("DELETE FROM items WHERE n = 2")
        load.refused(*UPSERT, naming=("items", "collation"))


@routes([("postgres", "postgres")])
@pytest.mark.parametrize(
    ("declared", "old", "new"),
    [
        ("interval", "1 day", "24:00:00"),
        ("numeric", "5", "5.00"),
        ("float8", "0", "-0"),
        ("numeric[]", "{5}", "{5.0}"),
        ("jsonb", "[5]", "[5.0]"),
    ],
)
def test_an_equal_key_of_another_form_is_updated(load, source, target, declared, old, new):
    target.create("items", f"id {declared} PRIMARY KEY, name text", [(old, "a")])
    for mode, key in [(UPSERT, new), (REPLACE, old)]:
        source.run("DROP TABLE IF EXISTS items")
        source.create("items", f"id {declared} PRIMARY KEY, name text", [(key, "a")])
        assert_counts(load.ok(*mode), written=1, unchanged=0)
        assert target.query("SELECT id::text FROM items") == [(key,)]

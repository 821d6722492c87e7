"""What one engine gives out must go in again, whether by way of another or directly."""

import json

from harness.matrix import SERVERS, both_writes, routes


@routes(("postgres", engine) for engine in SERVERS)
def test_defaults_survive_a_stay_in_sqlite(rowhaul, new_database, source, target):
    source.create(
        "items",
        "id serial PRIMARY KEY, made timestamptz NOT NULL DEFAULT now(),"
        " token uuid NOT NULL DEFAULT gen_random_uuid(), name text",
    )
    source.run("INSERT INTO items (name) VALUES ('first')")
    stay = new_database("sqlite")
    rowhaul.copy(source, stay).ok()
    assert rowhaul.copy(stay, target).ok().report["left_behind"] == []
    target.run("INSERT INTO items (name) VALUES ('second')")
    assert target.query("SELECT max(id), count(made), count(DISTINCT token) FROM items") == [
        (2, 2, 2)
    ]


@routes([("mysql", "mysql")])
@both_writes
def test_json_numbers_that_mysql_would_round_on_the_way_in(copy, source, target):
    source.create("items", "id int PRIMARY KEY, computed json, plain json")
    for n in range(1, 41):
        source.run(f"INSERT INTO items VALUES ({n}, JSON_ARRAY({n} / 41e0), '[1.5]')")
    copy.ok()
    assert target.columns("items")["plain"].type == "json"
    arrived = target.query("SELECT computed FROM items ORDER BY id")
    assert [json.loads(text) for (text,) in arrived] == [[n / 41] for n in range(1, 41)]


@routes([("postgres", "mysql"), ("postgres", "mariadb")])
def test_an_upsert_sees_the_last_digit_of_the_longest_double(copy, source, target):
    source.create("items", "id int PRIMARY KEY, x float8", [(1, -2.2250738585072024e-308)])
    target.create("items", "id int PRIMARY KEY, x double", [(1, -2.2250738585072014e-308)])
    assert copy.ok("--mode", "upsert").tables["items"]["unchanged"] == 0
    assert target.rows("items") == source.rows("items")

"""Loads: layers of options, settings, variables, paths and named connections."""

import json
import sqlite3
from contextlib import closing

import pytest

from harness.duckdb_file import staging_in
from harness.matrix import routes, sources
from harness.servers import PASSWORD


def test_the_nearest_option_wins(project, source):
    for name in "abcd":
        source.create(name, "id integer PRIMARY KEY", [(1,), (2,), (3,), (4,), (5,)])
    project.write(
        """
        defaults: {where: id > 1, write: batch}
        loads:
          plain: {from: dst, to: staging}
          by_connection: {from: src, to: dst, tables: a}
          by_load:
            from: src
            to: dst
            where: id > 3
            tables: [b, {name: c, where: id > 4, write: bulk}, {name: d, where: null}]
        """,
        src="where: id > 2",
    )
    assert project.run("by_connection").ok().tables["a"]["written"] == 3
    tables = project.run("by_load").ok().tables.values()
    assert [(t["written"], t["write"]) for t in tables] == [(2, "batch"), (1, "bulk"), (5, "batch")]
    assert project.run("plain").ok().tables["d"]["written"] == 4


def test_a_connections_mode_holds_only_where_it_is_the_target(project, orders):
    project.target.create("orders", "id integer PRIMARY KEY, region text, total int", [(9, "", 0)])
    project.write("loads: {x: {from: src, to: dst}}", src="mode: replace")
    project.run("x").failed("already has rows", "use `mode` append")
    assert project.target.rows("orders") == [(9, "", 0)]


def test_wider_options_give_way_to_those_they_contradict(project, orders):
    project.write("""
        defaults: {cursor: id, lookback: 5, on_duplicate: skip, casts: {money: text}}
        loads:
          again: {from: src, to: dst, mode: replace}
          newer: {from: src, to: dst, mode: upsert}
        """)
    assert "cursor" not in project.run("again").ok().tables["orders"]
    project.source.run("UPDATE orders SET total = 0")
    project.run("newer").ok()
    assert project.target.value("SELECT sum(total) FROM orders") == 0


def test_defaults_for_databases_do_not_reach_a_file(project, orders):
    project.write("""
        defaults:
          {mode: upsert, key: id, write_batch_rows: 9, headers: {A: "${UNSET}"}, encoding: latin1}
        loads:
          file: {from: src, to: out.csv, tables: orders, columns: "id, total"}
          database: {from: src, to: dst}
        """)
    project.run("file").ok()
    assert (project.rowhaul.folder / "out.csv").read_text() == "id,total\n1,10\n2,20\n3,30\n"
    assert project.run("database").ok().tables["orders"]["mode"] == "upsert"


@routes([("sqlite", "postgres"), ("postgres", "mariadb"), ("mariadb", "sqlite")])
def test_tables_with_options_of_their_own_load_as_one(project, source, target):
    source.create("Users", "id integer PRIMARY KEY, age integer", [(1, 30), (2, 40)])
    source.create("events", "id integer PRIMARY KEY, n integer", [(1, 1), (2, 2)])
    source.create("notes", "code integer, n integer", [(1, 1), (1, 2)])
    target.create("log", "id integer PRIMARY KEY, n integer CHECK (n < 100)")
    project.write("""
        settings: {least: 35}
        loads:
          x:
            from: src
            to: dst
            mode: upsert
            tables:
              - {name: Users, names: lower, mode: replace, where: "age > :least", columns: [id]}
              - {name: events, into: log, cursor: id, lookback: 0}
              - {name: "not*", key: code, on_duplicate: skip, casts: {notes.n: bigint}}
        """)
    project.run("x").ok()
    assert (target.rows("users"), target.rows("notes")) == ([(2,)], [(1, 1)])
    assert target.primary_key("notes") == ["code"]
    source.insert("Users", [(3, 50)])
    source.insert("events", [(3, 100)])
    project.run("x").failed("log", "id=3")
    assert target.rows("users") == [(2,)]
    source.run("UPDATE events SET n = 3 WHERE id = 3")
    assert project.run("x").ok().tables["log"]["read"] < 3
    assert (target.rows("users"), target.rows("log")) == ([(2,), (3,)], [(1, 1), (2, 2), (3, 3)])


def test_a_table_has_its_own_limit_of_rejects(project, source, target):
    for name in "ab":
        source.create(name, "n integer", [(1,), (200,)])
        target.create(name, "n integer CHECK (n < 100)")
    project.write("loads: {x: {from: src, to: dst, tables: [{name: a, max_rejects: 5}, b]}}")
    project.run("x").failed("table b")
    source.run("DELETE FROM b WHERE n = 200")
    assert project.run("x").code == 3
    assert target.rows("a") == target.rows("b") == [(1,)]


def test_two_entries_for_one_table_are_refused(project, orders):
    project.write("loads: {x: {from: src, to: dst, tables: [{name: 'o*'}, {name: '*s'}]}}")
    project.run("x").failed("both o* and *s")


def test_a_load_and_a_copy_share_their_cursor(project, copy, orders):
    copy.attempt("-t", "orders", "--cursor", "id", "--lookback", "0").ok()
    project.write("loads: {x: {from: src, to: dst, tables: [{name: orders, cursor: id}]}}")
    assert "no cursor yet" not in project.run("x").ok().remarks


@sources(["sqlite", "postgres", "mariadb"])
def test_settings_are_bound_and_keep_their_spelling(project, source):
    spellings = ["00123", "1.10", "no", "1e3", "0x1F", "2024-01-01", "x' OR '1' = '1"]
    others = ["123", "1.1", "false", ":a"]
    source.create("codes", "code varchar(20)", [(code,) for code in spellings + others])
    names = "abcdefg"
    project.write(
        "settings:\n  unused: ${UNSET}\n"
        + "".join(f"  {name}: {text}\n" for name, text in zip(names, spellings, strict=True))
        + "loads:\n  x:\n    from: src\n    to: dst\n    into: got\n    mode: replace\n"
        + "    query: SELECT code FROM codes /* :no */ WHERE code <> ':z' AND code IN "
        + f"(:{', :'.join(names)})"
    )
    project.run("x").ok()
    assert {code for (code,) in project.target.rows("got")} == set(spellings)
    project.run("x", "--set", "a=123", "--set", "unused=${NOT_EXPANDED}").ok()
    assert ("123",) in project.target.rows("got")


def test_a_setting_without_a_value_must_be_given(project, orders):
    project.write("""
        settings:
          region:
        loads:
          x: {from: src, to: dst, where: "region = :region"}
          own: {from: src, to: staging, where: "region = :region", params: {region: EU, other: 1}}
        """)
    project.run("x").misused("rowhaul.yaml:5", "--set region=")
    assert project.run("x", "--set", "region=US").ok().tables["orders"]["written"] == 1
    assert project.run("own").ok().tables["orders"]["written"] == 2


def test_only_the_variables_of_the_run_are_needed(project, orders):
    project.rowhaul.environment |= {"SHOP": project.source.url, "EMPTY": ""}
    project.write_whole("""
        connections:
          shop: ${SHOP}
          other: ${OTHER}
        loads:
          x: {from: shop, to: "${EMPTY:-out}.db", into: "$${a}", jobs: "${JOBS:-2}"}
          y: {from: shop, to: other}
        scripts:
          both: [{load: x}, {load: y}]
        """)
    project.run("both").misused("rowhaul.yaml:3", "OTHER")
    assert not (project.rowhaul.folder / "out.db").exists()
    assert list(project.run("x").ok().tables) == ["${a}"]
    assert (project.rowhaul.folder / "out.db").exists()


@sources(["postgres"])
def test_values_of_variables_are_never_shown(project, orders):
    secret = "t0p-secret-value"
    project.rowhaul.environment |= {"SECRET": secret, "PW": PASSWORD}
    project.write_whole(f"""
        connections:
          shop: {project.source.url.replace(PASSWORD, "${PW}")}
          absent: ${{SECRET}}.db
        settings: {{id: "${{SECRET}}"}}
        loads:
          parameter: {{from: shop, to: staging, where: "id = :id"}}
          option: {{from: shop, to: staging, mode: "${{SECRET}}"}}
          address: {{from: absent, to: staging}}
        scripts:
          step: [{{sql: "DELETE FROM orders WHERE id = :id", connection: shop}}]
        """)
    commands = [("run", name) for name in ("parameter", "option", "address", "step")]
    for command in [*commands, ("check",), ("copy", "absent", "staging")]:
        result = project.rowhaul.run(*command, "--json")
        assert result.code != 0
        assert "${SECRET}" in result.error
        assert secret not in result.stdout + result.stderr


@sources(["postgres"])
def test_a_password_needs_no_escaping(project, source, orders):
    user = source.url_as().split("://")[1].split(":")[0]
    source.run(f"ALTER ROLE {user} PASSWORD 'a/b?c#d@e:f%'", f"GRANT SELECT ON orders TO {user}")
    project.rowhaul.environment["PW"] = "a/b?c#d@e:f%"
    address = f"postgres://{user}:${{PW}}@{source.url.split('@')[1]}"
    project.write(f"loads: {{x: {{from: '{address}', to: dst}}}}")
    assert project.run("x").ok().tables["orders"]["written"] == 3


def test_paths_are_relative_to_the_project_file(rowhaul):
    folder = rowhaul.folder / "etl"
    folder.mkdir()
    (folder / "in.csv").write_text("id\n1\n1\n")
    (folder / "p.yaml").write_text("""
        x-shared: &shared {key: id, max_rejects: 1}
        defaults: {rejects: bad.jsonl}
        loads:
          a: {from: in.csv, to: "sqlite:///a.db", <<: *shared}
          b: {from: in.csv, to: staging, <<: *shared}
        scripts: {both: [{load: a}, {load: b}]}
        """)
    assert rowhaul.run("run", "both", "-f", "etl/p.yaml").code == 3
    assert [path.name for path in rowhaul.folder.iterdir()] == ["etl"]
    for name in ("bad.jsonl", "bad-step2.jsonl"):
        assert json.loads((folder / name).read_text())["row"] == {"id": 1}
    with closing(sqlite3.connect(folder / "a.db")) as database:
        assert database.execute('SELECT id FROM "in"').fetchall() == [(1,)]
    assert staging_in(folder, "p").rows("in") == [(1,)]


def test_connections_are_addresses_of_other_commands(project, rowhaul, orders):
    project.write("defaults: {where: id = 0}", dst="write: batch, cursor: id")
    assert rowhaul.copy("src", "dst").ok().tables["orders"]["write"] == "batch"
    assert rowhaul.run("verify", "src", "dst").code == 0
    assert "orders" in rowhaul.run("cursors", "dst").stdout
    replaced = rowhaul.copy("src", "dst", "--mode", "replace", "--write", "bulk").ok()
    assert replaced.tables["orders"]["write"] == "bulk"
    (rowhaul.folder / "rowhaul.yaml").rename(rowhaul.folder / "other.yaml")
    selected = rowhaul.run("select", "dst", "SELECT count(*) n FROM orders", "-f", "other.yaml")
    assert selected.stdout == "n\n3\n"
    rowhaul.copy("scr", "dst", "-f", "other.yaml").misused("did you mean src?")


def test_a_copys_transform_gets_settings(project, rowhaul, copy, orders):
    (rowhaul.folder / "t.js").write_text(
        "export const transform = (rows, ctx) => rows.map(r => ({id: r.id, ...ctx.settings}));"
    )
    copy.ok("--transform", "t.js", "--set", "a=007")
    assert project.target.rows("orders", "a") == [("007",)] * 3
    project.write("settings: {a: x, b: y}")
    rowhaul.copy("src", "dst", "--transform", "t.js", "--set", "a=z", "--into", "named").ok()
    assert project.target.rows("named", "a", "b") == [("z", "y")] * 3


def test_a_broken_project_does_not_stop_a_copy_between_addresses(project, copy, orders):
    project.write_whole("loads: [")
    copy.ok()


@pytest.mark.parametrize("key", ["defaults: {json: true}", ""])
def test_rows_on_standard_output_stay_apart_from_the_report(project, orders, key):
    project.write(key + "\nloads: {x: {from: src, to: '-', format: csv, columns: id}}")
    result = project.rowhaul.run("run", "x")
    assert result.stdout == "id\n1\n2\n3\n"
    assert ('"status":"ok"' in result.stderr) == bool(key)

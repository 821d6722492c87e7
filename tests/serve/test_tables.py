"""The object browser, loads that are made from it, and saved settings."""

import json

import pytest

from harness.matrix import sources, targets
from serve.conftest import ITEMS, ROWS

ODD = "<b>'a' & ${HOME} 100%/"
DRAFT = {"kind": "load", "name": ODD, "from": "src", "to": "dst", "table": ODD}


def save(server, name, table, status=200, *naming, **saved):
    body = {"name": name, "table": table, "saved": saved}
    return server.call("PUT", "/api/table-settings", body).expect(status, *naming)


@sources()
def test_browsing(plain, source):
    blob = source.pick(postgres="bytea", default="blob")
    rows = [(2**63 - 1, "é" * 300, b"\0\xff"), (1, None, None)]
    source.create(ODD, f'id bigint NOT NULL PRIMARY KEY, "a b" text, data {blob}', rows[::-1])
    source.create("_rowhaul_state", "id integer")
    kinds = {each["name"]: each["kind"] for each in plain.get("/api/connections")}
    assert kinds == {"src": source.engine, "dst": "sqlite", "staging": "duckdb"}
    [schema] = plain.get("/api/schemas", connection="src")
    place = {"connection": "src", "schema": schema["name"]}
    assert [table["name"] for table in plain.get("/api/tables", **place)] == [ODD, "items"]
    table = plain.get("/api/table", **place, table=ODD)
    assert (table["key"], [c["name"] for c in table["columns"]]) == (["id"], ["id", "a b", "data"])
    assert plain.get("/api/preview", **place, table=ODD) == {
        "columns": ["id", "a b", "data"],
        "rows": [["1", None, None], [str(2**63 - 1), "é" * 250 + "…", "\\x00ff"]],
        "more": False,
    }
    preview = plain.get("/api/preview", connection="src", table="items", limit=2)
    assert (len(preview["rows"]), preview["more"]) == (2, True)
    for absent in ("items; DROP TABLE items", "_rowhaul_state"):
        plain.call("GET", "/api/preview", connection="src", table=absent).expect(404)
    plain.call("GET", "/api/tables", connection=source.url.split("@")[-1]).expect(404)
    assert plain.get("/api/tables", connection="staging") == []


def test_browsing_a_file(serve):
    (serve.file.parent / "people.csv").write_text("id,name\n1,Ann\n2,Bob\n3,Cy\n")
    serve.write("", people="people.csv")
    preview = serve.start().get("/api/preview", connection="people", table="people", limit=2)
    assert (preview["rows"], preview["more"]) == ([["1", "Ann"], ["2", "Bob"]], True)


@sources(["postgres", "sqlite"])
def test_making_a_load_from_a_table(plain, source, target, rowhaul):
    source.create(ODD, ITEMS, ROWS)
    written = plain.file.read_bytes()
    draft = DRAFT | {"mode": "upsert", "key": ["id"], "schedule": "0 2 1 1 *"}
    [planned] = plain.call("POST", "/api/plan", draft).expect(200)["tables"]
    assert (planned["table"], planned["created"], target.tables()) == (ODD, True, [])
    plain.ask(ODD).expect(404)
    made = plain.call("POST", "/api/runnables", draft).expect(201)
    assert (made["made_here"], made["tables"], made["next_run"][4:]) == (
        True,
        [ODD],
        "-01-01T02:00:00.000Z",
    )
    plain.call("POST", "/api/runnables", draft).expect(409)
    plain.run(ODD)
    assert target.rows(ODD) == ROWS
    save(plain, ODD, ODD, write="bulk")
    assert rowhaul.run("run", ODD, "--json").ok().tables[ODD]["write"] == "bulk"
    plain.call("DELETE", "/api/runnables", name="items").expect(422, "project file")
    plain.call("DELETE", "/api/runnables", name=ODD).expect(204)
    rowhaul.run("run", ODD, "--json").misused("no load")
    assert plain.file.read_bytes() == written


def test_mistakes_in_a_draft(plain):
    for change, status, naming in [
        ({"to": "/tmp/elsewhere.db"}, 422, "connections"),
        ({"from": "absent"}, 404, "absent"),
        ({"table": "absent"}, 404, "absent"),
        ({"mode": "merge"}, 422, "mode"),
        ({"mode": "replace", "cursor": "id"}, 422, "cursor"),
        ({"schedule": "daily"}, 422, "schedule"),
        ({"kind": "script"}, 422, "kind"),
        ({"kind": "sync", "cursor": "id"}, 422, "sync"),
        ({"where": "1 = 1"}, 400, "where"),
        ({"name": "items"}, 409, "items"),
    ]:
        for path in ("/api/plan", "/api/runnables"):
            plain.call("POST", path, DRAFT | {"table": "items"} | change).expect(status, naming)
    assert not list(plain.file.parent.glob("*.json"))


@pytest.mark.parametrize(
    "tables",
    [
        "null",
        "[items, others]",
        "[{name: items, where: id > 0}, others]",
        "[{name: '*', where: id > 0}]",
    ],
)
def test_saved_settings_hold_for_one_table(serve, source, target, rowhaul, tables):
    for table in ("items", "others"):
        source.create(table, ITEMS, [(0, "zero"), *ROWS])
    serve.write(
        f"loads: {{all: {{from: src, to: dst, tables: {tables}, mode: upsert, write: bulk}}}}",
        src=source,
        dst=target,
    )
    written = serve.start().file.read_bytes()
    serve.run("all")
    saved = {"write": "batch", "mode": "append", "on_duplicate": "skip", "read_batch_rows": 2}
    save(serve, "all", "items", **saved, jobs=2)
    items, others = serve.get("/api/table-settings", name="all")["tables"]
    assert (items["saved"], others["saved"]) == (saved | {"jobs": 2}, {"jobs": 2})
    assert (items["inherited"]["write"], items["columns"]) == ("bulk", ["id", "name"])
    for report in (serve.run("all"), rowhaul.run("run", "all", "--json").ok().report):
        items, others = report["tables"]
        assert (items["write"], items["skipped"]) == ("batch", 3 if "where" in tables else 4)
        assert (others["write"], others["skipped"]) == ("bulk", 0)
    source.run("DROP TABLE items")
    serve.run("all", "failed" if "items" in tables else "ok")
    assert serve.file.read_bytes() == written


def test_settings_of_a_query(serve, source, target):
    source.create("items", ITEMS, ROWS)
    serve.write(
        "loads: {q: {from: src, to: dst, query: SELECT * FROM items, into: copy}}",
        src=source,
        dst=target,
    )
    [table] = serve.start().get("/api/table-settings", name="q")["tables"]
    save(serve, "q", "items", 422, "no table items", mode="replace")
    save(serve, "q", table["table"], 422, "split_by", split_by="absent")
    save(serve, "q", table["table"], mode="replace", split_by="id")
    assert [serve.run("q")["tables"][0]["mode"] for _ in range(2)] == ["replace"] * 2
    save(serve, "q", table["table"])
    serve.run("q", "failed")


def test_mistakes_in_settings(plain):
    save(plain, "items", "items", 422, "write", write="fast")
    save(plain, "items", "items", 422, "jobs", jobs=0)
    save(plain, "items", "items", 422, "where", where="1 = 1")
    save(plain, "items", "items", 422, "sync", cdc_write="bulk")
    save(plain, "absent", "items", 404, write="bulk")
    save(plain, "items", "itmes", 422, "no table itmes", "did you mean items", write="bulk")
    save(plain, "items", "items", 422, "split_by", "did you mean name", split_by="nmae")
    assert not list(plain.file.parent.glob("*.json"))
    body = {"name": "items", "table": "items", "saved": {"write": "bulk"}}
    body["revision"] = plain.get("/api/table-settings", name="items")["revision"]
    plain.call("PUT", "/api/table-settings", body).expect(200)
    plain.call("PUT", "/api/table-settings", body).expect(409, "someone else")


@targets(["mariadb"])
def test_the_reason_why_there_is_no_bulk(plain, target):
    assert plain.get("/api/table-settings", name="items")["bulk"]["available"]
    target.run("SET GLOBAL local_infile = OFF")
    try:
        bulk = plain.get("/api/table-settings", name="items")["bulk"]
    finally:
        target.run("SET GLOBAL local_infile = ON")
    assert bulk == {"available": False, "reason": "the server has local_infile off"}


def test_a_saved_file_that_was_edited(plain, rowhaul):
    save(plain, "items", "items", write="batch")
    file = plain.file.with_suffix(".saved.json")
    text = file.read_text()
    assert json.loads(text)["tables"] == {"items": {"items": {"write": "batch"}}}
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert rowhaul.run("run", "items", "--json").ok().tables["items"]["write"] == "batch"
    for broken, naming in [
        (text.replace('"version": 1', '"version": 2').encode(), "version 1"),
        (text.replace("batch", "fast").encode(), "write"),
        (text.encode()[:-9], "JSON"),
        (text.encode("utf-16"), "UTF-8"),
    ]:
        file.write_bytes(broken)
        rowhaul.run("run", "items", "--json").misused(file.name, naming)
        save(plain, "items", "items", 422, file.name, write="bulk")
        assert file.read_bytes() == broken


def test_a_file_is_browsed_with_its_connections_options(serve):
    (serve.file.parent / "days.csv").write_text("03/04/2025,1\n")
    serve.file.write_text("connections: {days: {url: days.csv, header_line: 0, date_order: dmy}}")
    preview = serve.start().get("/api/preview", connection="days", table="days")
    assert (preview["columns"], preview["rows"]) == (["column1", "column2"], [["2025-04-03", "1"]])

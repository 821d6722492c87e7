"""Starting, watching and cancelling runs."""

import contextlib
import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.matrix import needs, pairs, targets
from harness.runner import wait_until
from serve.conftest import ITEMS, ROWS


def test_a_run_and_its_report(plain, target):
    stream = plain.events()
    run = plain.run("items", token=plain.add_user("ann", "operator"))
    assert target.rows("items") == ROWS
    assert (run["started_by"], run["cancelled_by"], run["rows"]) == ("ann", None, 3)
    assert [(table["table"], table["written"]) for table in run["tables"]] == [("items", 3)]
    assert stream.until("ended") == plain.runnable("items")["last_run"] == plain.get("/api/runs")[0]
    log = plain.get(f"/api/runs/{run['id']}/log")
    assert log[-1]["text"].startswith("load items: ok")
    assert plain.get(f"/api/runs/{run['id']}/log", after=log[0]["id"], limit=1) == log[1:2]
    samples = plain.get(f"/api/runs/{run['id']}/samples")
    assert (samples[0]["rows"], samples[-1]["rows"]) == (0, 3)
    plain.call("POST", f"/api/runs/{run['id']}/cancel").expect(409, "ok")
    plain.call("GET", "/api/runs/99").expect(404)


def test_a_plan_changes_nothing(plain, target):
    plan = plain.run("items", dry_run=True)
    assert [column["name"] for column in plan["tables"][0]["columns"]] == ["id", "name"]
    assert (target.tables(), plain.runnable("items")["last_run"]) == ([], None)


def test_columns_are_added_only_when_asked(plain, target):
    target.create("items", "id integer PRIMARY KEY")
    assert "name" in plain.run("items", "failed")["error"]
    plain.run("items", add_columns=True)
    assert target.rows("items") == ROWS


def test_paging_and_filters(plain):
    ann = plain.add_user("ann", "operator")
    ids = [plain.run("items", token=token)["id"] for token in (None, ann, None, ann, None)]

    def listed(**query):
        return [run["id"] for run in plain.get("/api/runs", **query)]

    assert listed(limit=2) + listed(before=ids[3]) == ids[::-1]
    assert listed(started_by="ann", status="ok", kind="load", name="items") == [ids[3], ids[1]]
    assert listed(status="failed") == listed(started_by="' OR 1=1 --") == []


def test_who_may_give_settings(serve, source, target):
    source.create("items", ITEMS, [*ROWS, (4, "1.10"), (5, "' OR ''='")])
    serve.write(
        """
        settings: {name: null, least: 0}
        loads:
          some: {from: src, to: dst, tables: [items], mode: replace,
                 where: "name = :name AND id > :least"}
        """,
        src=source,
        dst=target,
    )
    ann = serve.start().add_user("ann", "operator")
    assert serve.runnable("some")["problem"] is None
    serve.ask("some").expect(422, "name")
    run = serve.run("some", token=ann, settings={"name": "' OR ''='"})
    assert (target.rows("items"), run["settings"]) == ([(5, "' OR ''='")], {"name": "' OR ''='"})
    serve.ask("some", token=ann, settings={"name": "two", "least": 1}).expect(403, "least")
    body = b'{"name": "some", "settings": {"name": 1.10, "least": 1}}'
    serve.wait(serve.call("POST", "/api/runs", body).expect(202)["id"])
    assert target.rows("items") == [(4, "1.10")]


@targets()
def test_fifty_requests_start_one_run(held, gate, target):
    held.start()
    with ThreadPoolExecutor(50) as pool:
        answers = list(pool.map(held.ask, ["a", "twin", "both", "a", "a"] * 10))
    assert Counter(answer.status for answer in answers) == {202: 1, 409: 49}
    [run] = held.get("/api/runs")
    assert {answer.json["id"] for answer in answers} == {run["id"]}
    gate.open()
    assert held.wait(run["id"])["status"] == "ok"
    assert target.rows("a") == ROWS


@targets()
def test_a_busy_table_is_refused_with_its_run(held, gate, target):
    run = held.start().begin("a")
    for name in ("a", "also_a", "both"):
        assert held.ask(name).expect(409, run)["id"] == held.runnable(name)["busy_run"] == run
    assert held.runnable("b")["busy_run"] is None
    held.run("also_a", dry_run=True)
    gate.open()
    held.wait(run)
    held.run("also_a")
    assert len(target.rows("a")) == 6


@targets(["postgres"])
def test_a_table_is_known_by_any_address_or_glob(serve, gate, target, source):
    for table in ("items", "others"):
        source.create(table, ITEMS, ROWS)
    serve.write(
        """
        loads:
          first: {from: gate, to: dst, tables: [held], into: items}
          all: {from: src, to: alias}
          rest: {from: src, to: alias, tables: ["o*"]}
        """,
        gate=gate,
        src=source,
        dst=target,
        alias=target.url.replace("postgres://", "postgresql://"),
    )
    run = serve.start().begin("first")
    assert serve.ask("all").expect(409, "items")["id"] == run
    serve.run("rest")


@targets()
@needs(target="sharing")
def test_the_command_line_and_the_server_exclude_each_other(held, gate, target, rowhaul):
    held.start()
    outside = rowhaul.start("run", "a", "--json")
    wait_until(gate.waiting)
    assert held.ask("also_a").expect(409, "outside", "table a")["id"] is None
    assert held.get("/api/runs") == []
    gate.open()
    rowhaul.finish(outside).ok()
    gate.close()
    held.wait_planned(held.begin("a"))
    rowhaul.run("run", "also_a", "--json").failed(code=4, status="busy")


def test_a_file_that_the_command_line_writes_is_busy(serve, gate, rowhaul):
    serve.write("loads: {out: {from: src, to: out.csv, tables: [held]}}", src=gate)
    serve.start()
    rowhaul.start("run", "out")
    wait_until(gate.waiting)
    serve.ask("out").expect(409, "outside")


@targets(["postgres"])
def test_one_user_cancels_anothers_run(held, gate, target):
    held.start()
    ann, bob = held.add_user("ann", "operator"), held.add_user("bob", "operator")
    stream = held.events(bob)
    run = held.begin("both", token=ann)
    [shown] = stream.until("active", lambda runs: runs and runs[0]["status"] == "running")
    assert (shown["id"], shown["started_by"]) == (run, "ann")
    wait_until(gate.waiting)
    live = held.get(f"/api/runs/{run}")
    assert [step["status"] for step in live["steps"]] == ["running", "waiting"]
    assert [table["table"] for table in live["tables"]] == ["a"]
    ended = held.cancel(run, token=bob)
    assert (ended["started_by"], ended["cancelled_by"]) == ("ann", "bob")
    assert [step["status"] for step in ended["steps"]] == ["cancelled", "skipped"]
    assert stream.until("ended")["status"] == "cancelled"
    assert target.tables() == []
    wait_until(lambda: not gate.waiting())


@targets(["postgres"])
def test_the_queue(held, gate, target):
    held.start("--max-runs", 1, "--max-queued", 2)
    a, b, c = (held.begin(name) for name in "abc")
    held.ask("d").expect(429, "queue")
    held.ask("b").expect(409, b)
    held.wait_planned(a)
    assert [run["status"] for run in held.get("/api/runs")] == ["queued", "queued", "running"]
    held.run("d", dry_run=True)
    assert held.cancel(b)["started_at"] is None
    gate.open()
    assert held.wait(a)["ended_at"] <= held.wait(c)["started_at"]
    assert target.tables() == ["a", "c"]


def test_a_timeout(held):
    assert "0.3s" in held.start().run("slow", "timeout")["error"]


def test_a_hundred_streams_starve_nothing(held):
    held.start()
    streams = [held.events() for _ in range(120)]
    run = held.begin("a")
    assert held.cancel(run)["status"] == "cancelled"
    assert {stream.until("ended")["id"] for stream in streams} == {run}
    assert "rowhaul_event_streams 120\n" in held.call("GET", "/metrics").text


@pytest.mark.parametrize("rejects", ["", ", rejects: kept.jsonl"])
def test_rejected_rows_belong_to_their_run(serve, source, target, rejects):
    big = 2**63 - 1
    source.create("items", "id bigint, name text", [(1, "ok"), (big, '<b>,"column":')])
    target.create("items", "id bigint CHECK (id < 5), name text")
    serve.write(
        f"loads: {{items: {{from: src, to: dst, mode: append, max_rejects: 5{rejects}}}}}",
        src=source,
        dst=target,
    )
    serve.start()
    for _ in range(2):
        run = serve.run("items", "rejects")
        [reject] = serve.get(f"/api/runs/{run['id']}/rejects")
        assert json.loads(reject["row"]) == {"id": big, "name": '<b>,"column":'}
        assert (reject["table"], run["rejected"]) == ("items", 1)
    assert len(list(serve.file.parent.glob("*.jsonl"))) == (1 if rejects else 2)
    source.run("DROP TABLE items", "CREATE TABLE items (other text)")
    assert serve.get(f"/api/runs/{serve.run('items', 'failed')['id']}/rejects") == []


@pairs(["postgres"], ["postgres"])
def test_the_slower_side_is_named(serve, source, target):
    source.create("items", ITEMS, ROWS)
    target.create("slow", ITEMS)
    target.run(
        "CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql "
        "AS $$BEGIN PERFORM pg_sleep(0.3); RETURN NEW; END$$",
        "CREATE TRIGGER nap BEFORE INSERT ON slow FOR EACH ROW EXECUTE FUNCTION nap()",
    )
    serve.write(
        """
        loads:
          source: {from: src, to: dst, into: quick, query: "SELECT id FROM items, pg_sleep(1)"}
          target: {from: src, to: dst, into: slow, tables: [items]}
        """,
        src=source,
        dst=target,
    )
    serve.start()
    for side, run in {side: serve.begin(side) for side in ("source", "target")}.items():
        limit = serve.wait(run)["limit"]
        assert limit["side"] == side
        assert limit[f"waited_for_{side}"] > 0.5


def test_edits_of_the_project_are_picked_up(plain, source, target):
    stream = plain.events()
    plain.write("loads: {items: {from: src, too: dst}}", src=source, dst=target)
    assert stream.until("project") == {}
    assert "rowhaul.yaml:2" in plain.get("/api/project")["error"]
    plain.ask("items").expect(422, "too")
    plain.write(
        """
        loads:
          renamed: {from: src, to: dst}
          piped: {from: src, to: "-", format: csv}
          unset: {from: "${ABSENT}", to: dst}
        """,
        src=source,
        dst=target,
    )
    plain.run("renamed")
    for name, naming in [("piped", "standard"), ("unset", "ABSENT")]:
        assert plain.ask(name).expect(422, naming)["error"] == plain.runnable(name)["problem"]


def test_a_mistyped_filter_is_refused(plain):
    run = plain.run("items")["id"]
    plain.call("GET", "/api/runs", stauts="ok").expect(400, "stauts", "status")
    plain.call("GET", "/api/runs", status="faild").expect(400, "failed")
    plain.call("GET", "/api/runs", kind="lod").expect(400, "load")
    plain.call("GET", "/api/runs", name="itmes").expect(404, "did you mean items")
    plain.call("GET", f"/api/runs/{run}/log", afer=1).expect(400, "after")
    assert [found["id"] for found in plain.get("/api/runs", status="ok", kind="load")] == [run]


def test_a_run_gives_way_to_calls(held, gate):
    held.start().call("POST", "/api/runs", {"name": "a"}).expect(202)
    wait_until(gate.waiting)
    threads = [int(thread) for thread in os.listdir(f"/proc/{held.process.pid}/task")]
    priorities = set()
    for thread in threads:
        with contextlib.suppress(ProcessLookupError):
            priorities.add(os.getpriority(os.PRIO_PROCESS, thread))
    assert priorities == {os.nice(0), min(os.nice(0) + 10, 19)}

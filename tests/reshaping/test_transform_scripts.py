"""A transform's file, its limits, and its faults."""

import signal

import pytest

from harness.matrix import targets
from reshaping.support import counts, make_orders


@pytest.fixture(autouse=True)
def orders(source):
    make_orders(source)


def test_it_gets_batches_of_read_batch_rows(copy, target, script):
    copy.ok(script("return [{size: rows.length, name: ctx.table}];"), "--read-batch-rows=2")
    assert target.query("SELECT * FROM orders") == [(2, "orders"), (1, "orders")]


@pytest.mark.parametrize(
    ("body", "naming"),
    [
        ("\n\nthrow new Error('no good');", ("change.js:3: no good",)),
        ("\nreturn rows.map(r =>\n r.note.length);", ("change.js:3", "TypeError")),
        ("\nconst f = () => f(); f();", ("change.js:2", "stack overflow")),
        ("const all = []; for (;;) all.push('x'.repeat(1e6) + all.length);", ("256 MiB",)),
        ("return Array(1e4).fill({a: 'x'.repeat(1e6)});", ("256 MiB",)),
        ("return rows[0];", ("change.js", "array")),
        ("return rows.map(r => { r.id = 1; });", ("row 1", "undefined")),
        ("return rows.map(r => [r.id]);", ("row 1", "no object")),
        ("(async () => { throw new Error('unheard'); })(); return rows;", ("unheard",)),
        ("for (const row of rows) row.id++;", ("returned nothing",)),
        ("for (const row of rows) row.executed_at = 1;", ("returned nothing",)),
        ("return new Promise(() => {});", ("nothing settles",)),
        ("return import('os');", ("cannot import",)),
        ("\nctx.execute('elsewhere', 'SELECT 1');", ("change.js:2", "source, target")),
    ],
)
def test_a_fault_fails_the_load_and_says_where(copy, script, body, naming):
    copy.refused(script(body), naming=naming)


@pytest.mark.parametrize(
    ("text", "naming"),
    [
        ("export function transform(rows) {\n return rows +; }", ("change.js:2", "SyntaxError")),
        ("import * as std from 'std'; export const transform = r => r;", ("cannot import",)),
        ("export function other() {}", ("export function transform",)),
    ],
)
def test_a_file_that_is_no_transform_is_a_usage_error(copy, script, text, naming):
    copy.attempt(script(text)).misused(*naming)
    copy.attempt("--transform=absent.js").misused("absent.js")


def test_it_has_no_way_out(copy, target, script):
    names = "['std', 'os', 'require', 'process', 'fetch', 'scriptArgs', 'Worker', 'setTimeout']"
    copy.ok(script(f"return [{{found: {names}.filter(name => name in globalThis).join()}}];"))
    assert target.rows("orders") == [("",)]


def test_files_as_editors_save_them(copy, target, tmp_path):
    text = "// é\nexport default async function (rows) {\n  return [{word: await 'é'}];\n}\n"
    for saved in (text.encode("utf-8-sig"), text.replace("\n", "\r\n").encode()):
        (tmp_path / "t.js").write_bytes(saved)
        copy.ok("--transform=t.js", "--mode=replace")
        assert target.rows("orders") == [("é",)]
    for encoding in ("utf-16", "cp1252"):
        (tmp_path / "t.js").write_bytes(text.encode(encoding))
        copy.attempt("--transform=t.js").misused("UTF-8")


@pytest.mark.parametrize(
    "endless",
    [
        "for (;;) try { for (;;); } catch {}",
        "/(a*)*b/.test('a'.repeat(99));",
        "const again = () => Promise.resolve().then(again); again();",
    ],
)
def test_a_timeout_stops_an_endless_script(copy, target, script, endless):
    copy.attempt(script(endless), "--timeout=300ms").failed("timeout", code=5, status="timeout")
    assert target.tables() == []


@targets(["postgres"])
def test_a_cancel_stops_it_and_undoes_its_statements(rowhaul, source, target, script):
    target.create("audit", "id integer")
    endless = "ctx.execute('target', 'INSERT INTO audit VALUES (1)'); console.log('in'); for (;;);"
    process = rowhaul.start("copy", source, target, "--json", script(endless))
    assert "in\n" in iter(process.stderr.readline, "")
    process.send_signal(signal.SIGINT)
    rowhaul.finish(process).failed(code=5, status="cancelled")
    assert (target.tables(), target.rows("audit")) == (["audit"], [])


def test_a_dry_run_does_not_run_it(copy, target, script):
    target.create("orders", "other text NOT NULL")
    assert "no transform" in copy.ok(script("throw 1;"), "--dry-run").remarks


def test_an_interrupted_load_is_not_resumed(copy, rowhaul, target, script):
    options = ("--memory=64KiB", "--read-batch-rows=1")
    rowhaul.environment["ROWHAUL_FAIL_AT"] = "loaded:1:kill"
    assert copy.attempt(script("return rows;"), *options).code != 0
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    result = copy.ok(script("rows[0].note = 'new'; return rows;"), *options)
    assert counts(result, "orders", "written", "reused") == (3, 0)
    assert target.rows("orders", "note") == [("new",)] * 3

"""The HTTP target, against mock servers."""

import base64
import json
import signal
import threading
from email.utils import formatdate

import pytest

from exports.api import Reply
from harness.certificates import ELSEWHERE, Authority
from harness.matrix import sources
from harness.runner import wait_until

TEN = list(range(1, 11))
TOKEN = "tok/3n-Xy7+q9"
BEARER = ("--header", f"Authorization: Bearer {TOKEN}")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("ca"), "authority")


@sources()
def test_a_post_for_each_batch(items, export, api):
    options = ["--write-batch-rows", 4, "--read-batch-rows", 3, *BEARER]
    entry = export(f"{api.url}/a%20b?x=1&y=%2B%26", *options).ok().tables["items"]
    assert (entry["written"], entry["requests"]) == (10, 3)
    rows = [{"id": number, "name": name} for number, name in items]
    assert [request.json for request in api.requests] == [rows[:4], rows[4:8], rows[8:]]
    assert len({request.key for request in api.requests}) == 3
    for request in api.requests:
        assert (request.method, request.path) == ("POST", "/load/a%20b?x=1&y=%2B%26")
        assert request.headers.get_all("Content-Length") == [str(len(request.body))]
        assert request.headers["Content-Type"] == "application/json"
        assert request.headers["Authorization"] == f"Bearer {TOKEN}"


def test_no_request_without_rows_or_in_a_dry_run(items, export, api):
    export(api.url, "--where", "id < 0").ok()
    export(api.url, "--dry-run").ok()
    assert api.requests == []


def test_envelopes(source, items, export, api):
    export(api.url, "--where", "id = 1", "--columns", "id", "--envelope", "data").ok()
    source.create('o"dd', "id integer", [(1,)])
    export(api.url).failed("2 tables", "--envelope")
    envelope = '{"from": "{table}", "in": {"rows": "{rows}"}}'
    export(api.url, "--where", "id = 1", "--columns", "id", "--envelope", envelope).ok()
    assert [request.json for request in api.requests] == [
        {"data": [{"id": 1}]},
        {"from": "items", "in": {"rows": [{"id": 1}]}},
        {"from": 'o"dd', "in": {"rows": [{"id": 1}]}},
    ]


def test_the_byte_limit(source, items, export, api):
    source.run("UPDATE items SET name = printf('%.200c', 'x') WHERE id = 5")
    result = export(api.url, "--request-bytes", 76, "--max-rejects", 1)
    assert (result.code, result.tables["items"]["rejected"]) == (3, 1)
    assert api.ids() == [1, 2, 3, 4, 6, 7, 8, 9, 10]
    assert [len(request.body) for request in api.requests] == [76, 76, 51, 28]
    export(api.url, "--request-bytes", 76).failed("id=5", "--request-bytes")


def test_concurrency_is_reached_and_bounded(items, export, api):
    together = threading.Barrier(5, timeout=20)
    waiting = []

    def reply(_):
        waiting.append(sum(request.status is None for request in api.requests))
        together.wait()
        return Reply()

    api.usual = reply
    export(api.url, "--write-batch-rows", 1, "--concurrency", 5).ok()
    assert max(waiting) == 5
    assert sorted(api.ids()) == TEN


@pytest.mark.parametrize("status", [429, 500, 503, None])
def test_a_retry_repeats_the_request(items, export, api, status):
    api.script = [Reply(), Reply(status)]
    assert export(api.url, "--write-batch-rows", 5).ok().tables["items"]["requests"] == 2
    first, failed, repeated = api.requests
    assert (failed.key, failed.body) == (repeated.key, repeated.body)
    assert first.key != repeated.key


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after(items, export, api, as_date):
    def not_before(request):
        return int(request.arrived) + 2 if as_date else request.arrived + 1

    def busy(request):
        when = formatdate(not_before(request), usegmt=True) if as_date else "1"
        return Reply(429, {"Retry-After": when})

    api.script = [busy]
    export(api.url).ok()
    assert api.requests[1].arrived >= not_before(api.requests[0])


def test_a_wait_of_days_is_refused(items, export, api):
    api.usual = Reply(503, {"Retry-After": "9" * 30})
    export(api.url).failed("503", "asks for a wait")


def test_a_failure_says_what_was_delivered(items, export, api):
    api.script = [Reply(), Reply(), Reply(422, body="name is\ntaken")]
    result = export(api.url, "--write-batch-rows", 3)
    result.failed("422", "name is taken", "6 rows were delivered")
    assert (result.tables["items"]["written"], result.tables["items"]["requests"]) == (6, 2)
    assert len(api.requests) == 3


def test_a_request_with_no_answer_is_in_doubt(items, export, api):
    api.script, api.usual = [Reply()], Reply(None)
    result = export(api.url, "--write-batch-rows", 3, "--http-retries", 1)
    result.failed("3 rows were delivered, 3 more may have been", "--http-retries")
    assert len(api.requests) == 3


def test_no_server(items, export, dead_port):
    result = export(f"http://127.0.0.1:{dead_port}/", "--http-retries", 0)
    result.failed("no connection", "no rows were delivered")


def test_a_fault_of_the_source_does_not_send_rows_twice(rowhaul, items, export, api):
    rowhaul.environment["ROWHAUL_FAIL_AT"] = "rows-written:2:transient"
    result = export(api.url, "--read-batch-rows", 2, "--write-batch-rows", 2).failed("delivered")
    assert api.ids() == [1, 2, 3, 4]
    assert result.tables["items"]["written"] == 4


def test_cancel_and_timeout_reach_a_waiting_request(rowhaul, source, items, export, api):
    api.script, api.usual = [api.never], Reply(503, {"Retry-After": "600"})
    process = rowhaul.start("copy", source, api.url, "--json")
    wait_until(lambda: api.requests)
    process.send_signal(signal.SIGINT)
    rowhaul.finish(process).failed("10 rows may have been", code=5, status="cancelled")
    export(api.url, "--timeout", "500ms").failed(code=5, status="timeout")


@pytest.mark.parametrize(("location", "path"), [("/v2?a=1", "/v2?a=1"), ("../v2/in", "/v2/in")])
def test_a_redirect_on_the_same_server_keeps_everything(items, export, api, location, path):
    api.script = [Reply(307, {"Location": location})]
    export(api.url, *BEARER).ok()
    first, second = api.requests
    assert (second.method, second.path, second.body) == ("POST", path, first.body)
    assert second.headers.items() == first.headers.items()


@pytest.mark.parametrize("other", ["port", "host"])
def test_credentials_do_not_follow_a_redirect(items, export, api, new_api, other):
    elsewhere = new_api() if other == "port" else api
    location = elsewhere.url.replace("127.0.0.1", "localhost" if other == "host" else "127.0.0.1")
    api.script = [Reply(308, {"Location": location})]
    export(api.url.replace("//", "//ann:p%40ss@") + "?key=k3y", "--header", f"X-Key: {TOKEN}").ok()
    login = base64.b64encode(b"ann:p@ss").decode()
    assert api.requests[0].headers["Authorization"] == f"Basic {login}"
    followed = elsewhere.requests[-1]
    assert (followed.path, len(followed.json)) == ("/load", 10)
    assert not {"Authorization", "X-Key"} & set(followed.headers)


@pytest.mark.parametrize("status", [301, 302, 303, 304])
def test_a_redirect_never_turns_the_post_into_a_get(items, export, api, status):
    api.script = [Reply(status, {"Location": "/login"})]
    assert export(api.url).failed(status).tables["items"]["written"] == 0
    assert len(api.requests) == 1


def test_endless_redirects(items, export, api):
    api.usual = Reply(307, {"Location": "/load"})
    export(api.url).failed("redirects again")


def test_certificates_are_verified(items, export, new_api, authority, tmp_path):
    trusted = ("--ca-file", authority.certificate)
    good = new_api(authority.issue(tmp_path, "good"))
    misnamed = new_api(authority.issue(tmp_path, "misnamed", ELSEWHERE))
    export(good.url).failed("certificate", "--ca-file")
    export(good.url, "--ca-file", "absent.pem").failed("--ca-file")
    export(misnamed.url, *trusted).failed("another host")
    assert good.requests == misnamed.requests == []
    export(good.url, *trusted, "--write-batch-rows", 3).ok()
    assert good.ids() == TEN

    plain = new_api()
    good.usual = Reply(307, {"Location": plain.url})
    export(good.url, *trusted).failed("without TLS")
    assert plain.requests == []


def test_secrets_stay_out_of_messages_and_state(rowhaul, source, items, export, api, tmp_path):
    secrets = ["pa55word", "qu3ryKey", "3n-Xy7", "h00k" * 5]
    url = api.url.replace("//", "//ann:pa55word@") + f"/{'h00k' * 5}?api_key=qu3ryKey"
    options = ["--header", f"X-Token: {TOKEN}", "--cursor", "id"]

    def echo(request):
        heard = [request.path, request.headers["X-Token"], request.headers["Authorization"]]
        return Reply(401, body=json.dumps(heard).replace("/", "\\/"))

    api.script = [echo]
    results = [
        export(url, *options).failed("401"),
        export(url, *options).ok(),
        rowhaul.run("copy", source, url, *options, "--dry-run"),
        rowhaul.run("cursors", url, "--json"),
        rowhaul.run("copy", source, "t.db", url.replace("h00k", "")),
        rowhaul.run("copy", source, url, "--header", f"X-Token {TOKEN}"),
        rowhaul.run("copy", source, url, "--header", f"X-Token {TOKEN}: 1"),
        rowhaul.run("copy", source, url.replace("pa55word", "pa55word/x")),
    ]
    [state] = (tmp_path / ".rowhaul/cursors").iterdir()
    said = "".join(each.stdout + each.stderr for each in results) + state.read_text("latin-1")
    for secret in [*secrets, base64.b64encode(b"ann:pa55word").decode()]:
        assert secret not in said


@pytest.mark.parametrize(
    ("option", "value", "naming"),
    [
        ("--header", "X-A: 1\r\nX-B: 2", "line break"),
        ("--header", "X-A\r\nX-B: 2", "name"),
        ("--header", "Content-Length: 1", "Content-Length"),
        ("--header", "idempotency-key: 1", "idempotency-key"),
        ("--envelope", '{"data": []}', "--envelope"),
        ("--envelope", '{"{rows}": 1}', "--envelope"),
        ("--mode", "replace", "--mode"),
        ("--format", "csv", "--format"),
        ("--ca-file", "ca.pem", "https"),
    ],
)
def test_bad_options_send_nothing(items, export, api, option, value, naming):
    export(api.url, option, value).misused(naming)
    assert api.requests == []


def test_a_query_is_sent_as_given(items, export, api):
    query = "?X-Sig=a%2fb%2B+c%20d~%7E&flag&empty=&&list=1,2;3&list=*&b64=AA==&at=1:2/3"
    api.script = [Reply(307, {"Location": "/v2" + query})]
    export(api.url + query).ok()
    assert [request.path for request in api.requests[:2]] == ["/load" + query, "/v2" + query]

"""Logins, TLS, compression and late errors, on Debian's real server where it can show them."""

import pytest

from clickhouse.borrowing import from_clickhouse, into_clickhouse
from harness.http_front import Answer, Front
from harness.matrix import sources
from harness.servers import PASSWORD

old_server = sources(["clickhouse18"])
both_servers = sources(["clickhouse18", "clickhouse"])
ROWS = [(1, "é\t", 1.5), (2, None, -0.25)]


@pytest.fixture
def filled(source):
    source.run("CREATE TABLE t (id Int32, s Nullable(String), x Float64) ENGINE = Log")
    source.insert("t", ROWS)
    return source


@both_servers
@pytest.mark.parametrize("user", ["admin", "reader"])
def test_compressed_reading(rowhaul, filled, target, user):
    coding = "gzip" if filled.engine == "clickhouse18" else "zstd"
    with Front(filled.server.port) as front:
        address = f"clickhouse://{user}:{PASSWORD}@127.0.0.1:{front.port}/{filled.name}"
        answers = []
        front.handle = lambda sent, forward: answers.append(forward(sent)) or answers[-1]
        rowhaul.copy(f"{address}?compress={coding}", target).ok()
    assert target.rows("t") == ROWS
    assert front.requests[-1].headers["Content-Encoding"] == coding
    assert user == "reader" or answers[-1].headers["content-encoding"] == coding


@into_clickhouse
@pytest.mark.parametrize("coding", ["zstd", "gzip"])
def test_compressed_writing(copy, source, target, coding):
    source.create("t", "id int PRIMARY KEY, s text", [(n, "text" * 99) for n in range(3000)])
    target.url += f"?compress={coding}"
    copy.ok()
    assert target.rows("t") == source.rows("t")
    [insert] = [r for r in target.server.requests(target.name) if "T Native" in r["statement"]]
    assert (insert["encoding"], insert["bytes"] < 100_000) == (coding, True)


@both_servers
def test_logins(rowhaul, filled, target):
    wrong = rowhaul.copy(filled.server.url(filled.name, password="wr0ng-word"), target).failed()
    assert wrong.report["error_kind"] == "permission"
    assert "wr0ng-word" not in wrong.stdout + wrong.stderr
    rowhaul.environment |= {"CLICKHOUSE_USER": "admin", "CLICKHOUSE_PASSWORD": PASSWORD}
    rowhaul.copy(f"clickhouse://127.0.0.1:{filled.server.port}/{filled.name}", target).ok()
    assert target.rows("t") == ROWS


@old_server
def test_tls_needs_a_trusted_certificate(rowhaul, filled, target):
    server = filled.server
    address = f"clickhouse+https://127.0.0.1:{server.secure_port}/{filled.name}"
    rowhaul.copy(address, target).failed("not signed by a trusted authority", "ssl-ca")
    rowhaul.copy(f"{address}?ssl-ca={server.authority.certificate}", target).ok()
    assert target.rows("t") == ROWS


@old_server
def test_an_old_server_is_no_target(rowhaul, source, target):
    target.create("t", "id int")
    rowhaul.copy(target, source).failed("18.16", "25.3 or later")


@both_servers
@pytest.mark.parametrize("coding", ["none", "gzip"])
def test_an_error_after_the_200_fails_the_run(copy, source, target, coding):
    source.url += f"?compress={coding}"
    rows = (
        "SELECT number, toString(number) AS s, throwIf(number = 300000) AS x FROM numbers(400000)"
    )
    copy.refused("--query", rows, "--into", "t", naming=("throwIf", "error 395"))
    assert target.tables() == []


@from_clickhouse
@pytest.mark.parametrize("cut", [0.5, 1])
def test_an_answer_that_is_cut_is_read_again(copy, filled, target, cut):
    """Also between two blocks, where the rows so far look whole."""

    def cut_once(request, forward):
        answer = forward(request)
        if "format=Native" not in request.path:
            return answer
        front.handle = lambda request, forward: forward(request)
        return Answer(200, body=answer.body * 2, cut_at=int(len(answer.body) * cut))

    with Front(filled.server.port) as front:
        filled.url = filled.url.replace(f":{filled.server.port}/", f":{front.port}/")
        front.handle = cut_once
        assert copy.ok().report["retries"] == 1
    assert target.rows("t") == ROWS


@from_clickhouse
def test_a_proxy_is_used_and_another_machine_gets_tls(rowhaul, filled, target):
    with Front(filled.server.port) as proxy:
        rowhaul.environment |= {"http_proxy": proxy.url, "https_proxy": proxy.url}
        rowhaul.copy(f"clickhouse://warehouse.invalid/{filled.name}", target).failed("https://")
        assert proxy.requests == []
        rowhaul.copy(f"clickhouse+http://warehouse.invalid/{filled.name}", target).ok()
    assert proxy.requests[-1].path.startswith("http://warehouse.invalid:8123/")
    assert proxy.requests[-1].headers["Content-Encoding"] == "zstd"
    assert target.rows("t") == ROWS


@from_clickhouse
def test_a_profile_that_cuts_results_is_overridden(rowhaul, filled, target):
    def limit(request, forward):
        if "limit=" not in request.path and b"system.settings" not in request.body:
            request.path += "&limit=1"
        answer = forward(request)
        answer.body = answer.body.replace(b"limit\t0\t", b"limit\t1\t")
        return answer

    with Front(filled.server.port) as front:
        front.handle = limit
        address = f"clickhouse://%s:{PASSWORD}@127.0.0.1:{front.port}/{filled.name}"
        rowhaul.copy(address % "reader", target).failed("limit = 1", "readonly = 2")
        rowhaul.copy(address % "admin", target).ok()
    assert target.rows("t") == ROWS


@pytest.mark.parametrize(
    ("address", "naming"),
    [
        ("clickhouse://127.0.0.1:1/d?pasword=hidden-word", "did you mean password"),
        ("clickhouse://127.0.0.1:1/d?compress=lz5", "zstd, gzip or none"),
        ("clickhouse+native://127.0.0.1:1/d", "HTTP interface"),
    ],
)
def test_a_malformed_address(rowhaul, target, address, naming):
    assert "hidden-word" not in rowhaul.copy(address, target).misused(naming).stderr

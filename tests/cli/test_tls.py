"""Encrypted connections, and certificates that must be refused."""

import contextlib
import functools
import shutil
from urllib.parse import urlencode, urlsplit

import pytest

from harness.certificates import ELSEWHERE, LOOPBACK, Authority
from harness.databases import database_on
from harness.matrix import SERVERS, sources
from harness.servers import MariaDb, MySql, Postgres

servers = pytest.mark.parametrize("engine", SERVERS)
POSTGRES_MODES = {
    "disabled": "disable",
    "preferred": "prefer",
    "required": "require",
    "verify_ca": "verify-ca",
    "verify_identity": "verify-full",
}
#: Each gives one row, whose value is empty unless the session is encrypted.
CIPHER = {
    "postgres": "SELECT coalesce(cipher, '') AS c FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
    "mysql": "SELECT variable_value AS c FROM performance_schema.session_status"
    " WHERE variable_name = 'Ssl_cipher'",
    "mariadb": "SELECT variable_value AS c FROM information_schema.session_status"
    " WHERE variable_name = 'Ssl_cipher'",
}


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"), "trusted")


def server_with_tls(engine, authority, host):
    server = {"postgres": Postgres, "mysql": MySql, "mariadb": MariaDb}[engine]()
    certificate, key = authority.issue(server.folder, "server", host)
    trusted = shutil.copy(authority.certificate, server.folder)
    if engine == "postgres":
        server.own(key)
        files = {"ssl_cert_file": certificate, "ssl_key_file": key, "ssl_ca_file": trusted}
        server.settings |= {"ssl": "on", "fsync": "off", **files}
    else:
        server.settings |= {"ssl-cert": certificate, "ssl-key": key, "ssl-ca": trusted}
    return server


@pytest.fixture(scope="module")
def secured(authority):
    """Gives a database on a server whose certificate is for `host`."""
    with contextlib.ExitStack() as running:

        @functools.cache
        def database(engine, host=LOOPBACK):
            made = database_on(running.enter_context(server_with_tls(engine, authority, host)))
            running.callback(made.drop)
            return made

        yield database


def address(database, mode=None, ca=None, client=None, url=None):
    certificate, key = client or (None, None)
    parameters = database.pick(
        postgres={
            "sslmode": POSTGRES_MODES.get(mode),
            "sslrootcert": ca,
            "sslcert": certificate,
            "sslkey": key,
        },
        mysql={"ssl-mode": mode, "ssl-ca": ca, "ssl-cert": certificate, "ssl-key": key},
    )
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{url or database.url}?{query}"


@pytest.fixture
def probe(rowhaul, target):
    """Copies the session's cipher into the target's table `cipher`."""

    def run(database, *arguments, **keywords):
        url = address(database, *arguments, **keywords)
        return rowhaul.copy(url, target, "--query", CIPHER[database.engine], "--into", "cipher")

    return run


def encrypted(target):
    return bool(target.value("SELECT c FROM cipher"))


def assert_distrusted(result):
    assert "certificate" in result.failed().error.lower()


@servers
@pytest.mark.parametrize("mode", POSTGRES_MODES)
def test_each_mode(secured, authority, probe, target, engine, mode):
    probe(secured(engine), mode, authority.certificate if "verify" in mode else None).ok()
    assert encrypted(target) == (mode != "disabled")


@servers
def test_a_target_over_tls(rowhaul, source, secured, authority, items, engine):
    database = secured(engine)
    rowhaul.copy(source, address(database, "verify_identity", authority.certificate)).ok()
    assert database.rows("items") == items


@servers
@pytest.mark.parametrize("mode", [None, "required", "verify_ca", "verify_identity"])
def test_a_certificate_from_another_authority_is_refused(secured, probe, tmp_path, engine, mode):
    assert_distrusted(probe(secured(engine), mode, Authority(tmp_path, "stranger").certificate))


@servers
def test_verifying_without_a_ca_refuses_an_unknown_authority(secured, probe, engine):
    assert_distrusted(probe(secured(engine), "verify_identity"))


@servers
def test_a_certificate_for_another_host_passes_only_verify_ca(
    secured, authority, probe, target, engine
):
    database = secured(engine, ELSEWHERE)
    assert_distrusted(probe(database, "verify_identity", authority.certificate))
    probe(database, "verify_ca", authority.certificate).ok()
    assert encrypted(target)


@pytest.mark.parametrize("engine", ["mysql", "mariadb"])
def test_a_client_certificate_for_mysql(rowhaul, secured, authority, target, tmp_path, engine):
    database = secured(engine)
    database.create("guarded", "n integer", [(1,)])
    url = database.url_as("SELECT ON guarded")
    database.run(f"ALTER USER {urlsplit(url).username} REQUIRE X509")
    rowhaul.copy(address(database, "required", url=url), target).failed()
    client = authority.issue(tmp_path, "client")
    rowhaul.copy(address(database, "required", client=client, url=url), target).ok()
    assert target.rows("guarded") == [(1,)]


def test_a_client_certificate_for_postgres(rowhaul, secured, authority, target, tmp_path):
    url = address(secured("postgres"), "required", client=authority.issue(tmp_path, "client"))
    query = "SELECT client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    rowhaul.copy(url, target, "--query", query, "--into", "seen").ok()
    assert target.rows("seen") == [("/CN=client",)]


@sources(["postgres", "mariadb"])
def test_a_server_without_tls_is_refused_when_it_is_required(probe, source, target):
    error = probe(source, "required").failed().error.lower()
    assert "ssl" in error or "tls" in error
    probe(source, "preferred").ok()
    assert not encrypted(target)

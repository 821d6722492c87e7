import contextlib
import functools

import pytest

pytest.register_assert_rewrite("packages.user", "serve.server")

from cli.test_tls import server_with_tls  # noqa: E402
from harness.certificates import LOOPBACK, Authority  # noqa: E402
from harness.databases import database_on  # noqa: E402
from packages.user import User  # noqa: E402


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"), "trusted")


@pytest.fixture(scope="module")
def tls_server(authority):
    with contextlib.ExitStack() as running:
        yield functools.cache(
            lambda engine: running.enter_context(server_with_tls(engine, authority, LOOPBACK))
        )


@pytest.fixture
def user(rowhaul, monkeypatch, authority, tls_server, new_database):
    with contextlib.ExitStack() as made:

        def secured(engine):
            database = database_on(tls_server(engine))
            made.callback(database.drop)
            return database

        yield User(rowhaul, monkeypatch, authority, secured, new_database)
        rowhaul.kill_all()

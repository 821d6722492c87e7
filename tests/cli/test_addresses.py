"""The ways to name a database."""

import contextlib
import sqlite3
from urllib.parse import quote, urlsplit

import pytest

from harness.matrix import MYSQLS, POSTGRES, SERVERS, sources
from harness.servers import PASSWORD


@pytest.fixture
def assert_reaches(rowhaul, target, items):
    """Checks that an address leads to the source."""

    def check(address):
        rowhaul.copy(address, target).ok()
        assert target.rows("items") == items

    return check


@pytest.mark.parametrize(
    ("source", "scheme"),
    [
        ("postgres", "postgresql"),
        ("postgres", "postgresql+psycopg2"),
        ("mysql", "mysql+pymysql"),
        ("mysql", "mariadb"),
        ("mariadb", "mysql"),
        ("mariadb", "mariadb+mariadbconnector"),
    ],
    indirect=["source"],
)
def test_spellings_of_the_scheme(source, assert_reaches, scheme):
    assert_reaches(scheme + "://" + source.url.partition("://")[2])


@sources(MYSQLS)
def test_sqlalchemys_charset_parameter(source, assert_reaches):
    assert_reaches(source.url + "?charset=utf8mb4")


@sources(SERVERS)
def test_a_percent_encoded_password(source, assert_reaches):
    password = "p@ss:w/rd?#% +&"
    user = urlsplit(source.url_as("SELECT ON items")).username
    source.run(
        f"ALTER USER {user} {source.pick(postgres='PASSWORD', mysql='IDENTIFIED BY')} '{password}'"
    )
    assert_reaches(source.server.url(source.name, user, quote(password, safe="")))


@sources(POSTGRES)
@pytest.mark.parametrize(
    "form",
    [
        "postgres://postgres:{password}@/{name}?host={folder}&port={port}",
        "postgres://postgres:{password}@{encoded_folder}:{port}/{name}",
        "postgres:///?host=127.0.0.1&port={port}&user=postgres&password={password}&dbname={name}",
        "postgres://postgres:{password}@127.0.0.1:{dead_port},127.0.0.1:{port}/{name}",
    ],
    ids=["socket", "encoded_socket", "parameters", "two_hosts"],
)
def test_libpq_forms(source, assert_reaches, dead_port, form):
    folder = str(source.server.folder)
    assert_reaches(
        form.format(
            password=PASSWORD,
            name=source.name,
            port=source.server.port,
            dead_port=dead_port,
            folder=folder,
            encoded_folder=quote(folder, safe=""),
        )
    )


@sources(POSTGRES)
def test_libpq_parameters_reach_the_server(rowhaul, source, target):
    query = "SELECT current_setting('application_name') AS a, current_setting('work_mem') AS b"
    address = source.url + "?application_name=nightly&options=-c%20work_mem%3D7MB"
    rowhaul.copy(address, target, "--query", query, "--into", "seen").ok()
    assert target.rows("seen") == [("nightly", "7MB")]


@sources(POSTGRES)
def test_pg_variables(rowhaul, source, assert_reaches):
    rowhaul.environment |= {
        "PGHOST": "127.0.0.1",
        "PGPORT": str(source.server.port),
        "PGUSER": "postgres",
        "PGPASSWORD": PASSWORD,
        "PGDATABASE": source.name,
    }
    assert_reaches("postgres://")


@sources(POSTGRES)
def test_the_password_file(rowhaul, source, assert_reaches):
    path = rowhaul.folder / ".pgpass"
    path.touch(0o600)
    path.write_text(f"127.0.0.1:{source.server.port}:*:postgres:{PASSWORD}\n")
    assert_reaches(source.url.replace(f":{PASSWORD}", ""))


def write_option_file(rowhaul, **options):
    lines = [f"{name}={value}\n" for name, value in options.items()]
    (rowhaul.folder / ".my.cnf").write_text("[client]\n" + "".join(lines))


@sources(MYSQLS)
def test_a_mysql_socket(rowhaul, source, assert_reaches):
    # Hides the socket that the system's option file may name.
    write_option_file(rowhaul, socket=rowhaul.folder / "absent.sock")
    server = source.server
    assert_reaches(f"mysql://{server.user}:{PASSWORD}@/{source.name}?socket={server.socket}")


@sources(MYSQLS)
@pytest.mark.parametrize("route", ["tcp", "socket"])
def test_an_option_file(rowhaul, source, assert_reaches, route):
    server = source.server
    place = {"host": "127.0.0.1", "port": server.port, "socket": rowhaul.folder / "absent.sock"}
    if route == "socket":
        place = {"socket": server.socket}
    write_option_file(rowhaul, user=server.user, password=PASSWORD, **place)
    assert_reaches(f"mysql:///{source.name}")


@sources(MYSQLS)
def test_the_address_wins_over_the_option_file(rowhaul, source, assert_reaches, dead_port):
    write_option_file(rowhaul, user="nobody", password="stale", port=dead_port)
    assert_reaches(source.url)


@sources(MYSQLS)
def test_an_option_files_character_set_has_no_effect(rowhaul, source, target):
    source.create("words", "word text", [("é😀",)])
    write_option_file(rowhaul, **{"default-character-set": "latin1"})
    rowhaul.copy(source, target).ok()
    assert target.rows("words") == [("é😀",)]


@pytest.mark.parametrize(
    ("address", "file"),
    [
        ("new.db", "new.db"),
        ("new.sqlite", "new.sqlite"),
        ("./with space ?#%41.sqlite3", "with space ?#%41.sqlite3"),
        ("{folder}/new.db", "new.db"),
        ("sqlite:///relative.data", "relative.data"),
        ("sqlite:///{folder}/absolute", "absolute"),
        ("sqlite+pysqlite:///new.db", "new.db"),
    ],
)
def test_sqlite_forms(rowhaul, source, items, assert_reaches, address, file):
    address = address.format(folder=rowhaul.folder)
    before = set(rowhaul.folder.iterdir())
    rowhaul.copy(source, address).ok()
    assert set(rowhaul.folder.iterdir()) - before == {rowhaul.folder / file}
    with contextlib.closing(sqlite3.connect(rowhaul.folder / file)) as made:
        assert made.execute("SELECT * FROM items").fetchall() == items
    assert_reaches(address)

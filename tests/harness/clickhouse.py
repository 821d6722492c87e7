"""ClickHouse servers, and their databases as a plain client of the HTTP interface sees them."""

import http.client
import json
import os
import re
import secrets
import signal
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Self
from urllib.parse import unquote, urlencode, urlsplit

from harness import clickhouse_sql as sql_of
from harness.certificates import Authority
from harness.clickhouse_sql import BYTES, NAME, UNIQUE_KEY, literal
from harness.databases import Column, Database, ForeignKey, Index, Row, quote, serial_numbers
from harness.servers import PASSWORD, ROOT, Server, find_program, free_port, install_once
from harness.stores import with_variables

TESTS = ROOT / "tests"
STATE = "_rowhaul_state"
ADDRESS_VARIABLE = "ROWHAUL_TEST_CLICKHOUSE"


class ClickHouseError(Exception):
    """The server's own text."""


class ClickHouseServer(Server):
    """Has the users `admin`, `reader` (with readonly=1), and `default`, who needs no password."""

    engine = scheme = "clickhouse"
    user = "admin"
    password = PASSWORD
    host = "127.0.0.1"
    is_secure = False
    stop_signal = signal.SIGKILL
    #: For the harness's own requests: they wait for their effects, and lose nothing in text.
    session: dict[str, object] = {
        "async_insert": 0,
        "insert_deduplicate": 0,
        "deduplicate_insert": "disable",
        "mutations_sync": 2,
        "input_format_null_as_default": 0,
        "precise_float_parsing": 1,
        "date_time_input_format": "best_effort",
        "date_time_output_format": "iso",
        "output_format_decimal_trailing_zeros": 1,
        "max_query_size": 1 << 28,
    }

    def request(self, sql: str | bytes, **parameters: object) -> bytes:
        """Sends a statement as it is. `parameters` go into the address."""
        kind = http.client.HTTPSConnection if self.is_secure else http.client.HTTPConnection
        login = {"X-ClickHouse-User": self.user, "X-ClickHouse-Key": self.password}
        path = "/?" + urlencode({"wait_end_of_query": 1} | self.session | parameters)
        connection = kind(self.host, self.port, timeout=600)
        try:
            connection.request("POST", path, sql.encode() if isinstance(sql, str) else sql, login)
            answer = connection.getresponse()
            body = answer.read()
        finally:
            connection.close()
        if answer.status != 200:
            raise ClickHouseError(body.decode(errors="replace").strip())
        return body

    def connect(self, database: str | None = None) -> "Connection":
        self.request("SELECT 1")
        return Connection(self, database or "default")


class ClickHouse(ClickHouseServer):
    """The current engine, behind harness.clickhouse_front. `settings` are its environment."""

    def initialise(self) -> None:
        self.data.mkdir()

    def command(self) -> list[object]:
        variables = {"PYTHONPATH": str(TESTS), "TZ": "UTC"} | self.settings
        front = [sys.executable, "-m", "harness.clickhouse_front", self.port, self.data]
        return with_variables(variables, *front)

    def requests(self, database: str) -> list[dict[str, Any]]:
        """Those that have ended and that named the database as their parameter."""
        entries = map(json.loads, (self.data / "requests.jsonl").read_bytes().splitlines())
        return [entry for entry in entries if entry["parameters"].get("database") == database]


class ClickHouse2611(ClickHouse):
    """The release before, in which a mutation can read another table."""

    engine = "clickhouse2611"
    package = "chdb-core==26.11.1"
    installed = ROOT / "build/chdb-26.11"

    def initialise(self) -> None:
        super().initialise()
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        install_once(self.installed, self.package, [*pip, "--target", self.installed, self.package])
        self.settings = {"PYTHONPATH": f"{self.installed}:{TESTS}"} | self.settings


class GivenClickHouse(ClickHouseServer):
    """One that runs already. Its user must be allowed to create databases."""

    def __init__(self, address: str) -> None:
        self.given = urlsplit(address)
        self.is_secure = self.given.scheme.endswith("s")
        self.host = self.given.hostname or self.host
        self.port = self.given.port or (8443 if self.is_secure else 8123)
        self.user = unquote(self.given.username or "default")
        self.password = unquote(self.given.password or "")
        self.process = None

    def __enter__(self) -> Self:
        wanted, self.session = self.session, {}
        known = self.request("SELECT name FROM system.settings").decode().split()
        self.session = {name: value for name, value in wanted.items() if name in known}
        return self

    def __exit__(self, *_: object) -> None:
        """It is not the suite's to stop."""

    def url(self, database: str, user: str | None = None, password: str | None = None) -> str:
        login, _, place = self.given.netloc.rpartition("@")
        if user or password is not None:
            login = f"{user or self.user}:{PASSWORD if password is None else password}"
        netloc = f"{login}@{place}" if login else place
        return self.given._replace(netloc=netloc, path=f"/{database}").geturl()


def current_clickhouse() -> ClickHouseServer:
    address = os.environ.get(ADDRESS_VARIABLE)
    return GivenClickHouse(address) if address else ClickHouse()


class ClickHouse18(ClickHouseServer):
    """Debian's server: old, but real. `authority` signed the certificate of `secure_port`."""

    engine = "clickhouse18"
    session: dict[str, object] = {}

    def __init__(self, settings: dict[str, str] | None = None) -> None:
        way_out = "install Debian's clickhouse-server package"
        self.program = find_program("clickhouse-server", ["/usr/sbin"], way_out)
        super().__init__(settings)
        self.secure_port = free_port()

    def initialise(self) -> None:
        def user(password: str, profile: str) -> dict[str, object]:
            networks = {"ip": self.host}
            return {"password": password, "profile": profile, "quota": "any", "networks": networks}

        self.authority = Authority(self.folder, "authority")
        certificate, key = self.authority.issue(self.folder, "server")
        tls = {"certificateFile": certificate, "privateKeyFile": key, "verificationMode": "none"}
        config = {
            "logger": {"console": 1, "level": "warning"},
            "listen_host": self.host,
            "http_port": self.port,
            "https_port": self.secure_port,
            "openSSL": {"server": tls},
            "path": f"{self.data}/",
            "timezone": "UTC",
            "mark_cache_size": 1 << 26,
            "profiles": {"default": {}, "reading": {"readonly": 1}},
            "quotas": {"any": {}},
            "users": {
                "default": user("", "default"),
                "admin": user(PASSWORD, "default"),
                "reader": user(PASSWORD, "reading"),
            },
        }
        (self.folder / "config.xml").write_text(as_xml({"yandex": config | self.settings}))

    def command(self) -> list[object]:
        return [self.program, f"--config-file={self.folder / 'config.xml'}"]


def as_xml(value: object) -> str:
    if not isinstance(value, dict):
        return str(value)
    return "".join(f"<{name}>{as_xml(inner)}</{name}>" for name, inner in value.items())


class Connection:
    """Takes portable SQL, and ClickHouse's own. It is its own cursor, and holds no socket."""

    def __init__(self, server: ClickHouseServer, database: str) -> None:
        self.server = server
        self.database = database
        self.found: list[Row] = []

    def cursor(self) -> "Connection":
        return Connection(self.server, self.database)

    def close(self) -> None:
        pass

    def send(self, sql: str) -> list[Row]:
        text = self.server.request(
            sql, database=self.database, default_format="TabSeparatedWithNamesAndTypes"
        )
        lines = [line.split(b"\t") for line in text.split(b"\n")[1:-1]]
        types = [sql_of.unescape(name).decode() for name in lines[0]] if lines else []
        return [tuple(map(sql_of.value_of, line, types)) for line in lines[1:]]

    def sorting_key(self, table: str) -> list[str]:
        own = f"database = currentDatabase() AND name = {literal(table)}"
        found = self.send(f"SELECT sorting_key FROM system.tables WHERE {own}")
        # A key of one column keeps the parentheses that it was written with.
        keys = (re.sub(rf"^\(({NAME})\)$", r"\1", key) for (key,) in found)
        return [sql_of.unquote(part) for key in keys for part in sql_of.split(key)]

    def translate(self, sql: str) -> list[str]:
        def parts(pattern: str) -> Sequence[str]:
            found = re.fullmatch(pattern, sql.strip(), re.DOTALL)
            return found.groups() if found else ()

        words = (token[0].upper() for token in sql_of.outermost(sql))
        if (found := parts(rf"CREATE TABLE ({NAME})\s*\((.*)\)")) and "ENGINE" not in words:
            return [sql_of.table_for(*found)]
        if found := parts(rf"UPDATE ({NAME})\s+SET\s(.*)"):
            return sql_of.update_for(*found, self.sorting_key(sql_of.unquote(found[0])))
        if found := parts(rf"DELETE FROM ({NAME})(?:\s+WHERE\s(.*))?"):
            return [f"ALTER TABLE {found[0]} DELETE WHERE {found[1] or 1}"]
        if found := parts(rf"ALTER TABLE ({NAME})\s+((?:ADD|DROP|RENAME|ALTER)\s.*)"):
            return [sql_of.alteration_for(found[0], action) for action in sql_of.split(found[1])]
        return [] if parts(r"(ANALYZE) .*") else [sql]

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        sql = sql_of.with_plain_backslashes(sql)
        for statement in self.translate(sql % (*map(literal, parameters),) if parameters else sql):
            self.found = self.send(statement)

    def fetchall(self) -> list[Row]:
        return self.found


def as_marked(value: Any, is_bytes: bool) -> Any:
    return value.encode() if is_bytes and isinstance(value, str) else value


class ClickHouseDatabase(Database):
    """Reads with a plain SELECT, never with FINAL. Instants come in UTC, without a zone."""

    family = "clickhouse"
    own_table = "database = currentDatabase() AND {} = %s"

    def __init__(self, server: ClickHouseServer, options: str = "") -> None:
        self.server = server
        self.engine = server.engine
        # A given server is shared with other runs of the suite.
        run = f"_{secrets.token_hex(4)}" * isinstance(server, GivenClickHouse)
        self.name = f"db{next(serial_numbers)}{run}"
        self.url = server.url(self.name)
        server.request(f"CREATE DATABASE {self.name} {options}")
        self.connection = self.connect()

    def connect(self) -> Connection:
        return Connection(self.server, self.name)

    def drop(self) -> None:
        at_once = "" if self.engine == "clickhouse18" else "SYNC"
        self.server.request(f"DROP DATABASE IF EXISTS {self.name} {at_once}")

    def pick(self, **choices: Any) -> Any:
        """Its own choice, else the portable one, which is translated from PostgreSQL's spelling."""
        keys = (self.engine, self.family, "default", "postgres")
        return next((choices[key] for key in keys if key in choices), None)

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        name = sql_of.with_plain_backslashes(quote(table))
        self.connection.send(f"INSERT INTO {name} VALUES {values}")

    def rows(self, table: str, *columns: str) -> list[Row]:
        known = self.columns(table)
        if not known:
            raise ClickHouseError(f"there is no table {table!r}, only {self.tables()}")
        names = [quote(name) for name in columns or known]
        # The old server takes ORDER BY 1 for a constant.
        found = self.query(f"SELECT {', '.join(names)} FROM {quote(table)} ORDER BY {names[0]}")
        marks = [known[name].comment.endswith(BYTES) for name in columns or known]
        return [tuple(map(as_marked, row, marks)) for row in found]

    def names(self) -> list[str]:
        found = self.query("SELECT name FROM system.tables WHERE database = currentDatabase()")
        return [name for (name,) in found]

    def leftovers(self) -> list[str]:
        """The state's table stays, even once it is empty."""
        names = super().leftovers()
        is_used = STATE in names and self.query(f"SELECT 1 FROM {STATE} FINAL WHERE NOT is_removed")
        return [name for name in names if name != STATE or is_used]

    def tables(self) -> list[str]:
        sql = """SELECT name FROM system.tables WHERE database = currentDatabase()
                 AND engine NOT LIKE '%View' AND name NOT LIKE '.inner%'"""
        return sorted(name for (name,) in self.query(sql))

    def columns(self, table: str) -> dict[str, Column]:
        """A type is given without the Nullable around it."""
        sql = "SELECT name, type, default_kind, comment FROM system.columns WHERE "
        return {
            name: Column(
                re.sub(r"^Nullable\((.*)\)$", r"\1", declared),
                declared.removeprefix("LowCardinality(").startswith("Nullable("),
                default in ("MATERIALIZED", "ALIAS"),
                comment,
            )
            for name, declared, default, comment in self.query(
                sql + self.own_table.format("table"), table
            )
        }

    def comment(self, table: str) -> str:
        own = self.own_table.format("name")
        return str(self.value(f"SELECT comment FROM system.tables WHERE {own}", table))

    def sorting_key(self, table: str) -> list[str]:
        return list(self.connection.sorting_key(table))

    def primary_key(self, table: str) -> list[str]:
        """The sorting key, if the table's comment calls it unique."""
        is_unique = self.comment(table).rpartition("\n")[2] == UNIQUE_KEY
        return self.sorting_key(table) if is_unique else []

    def indexes(self, table: str) -> set[Index]:
        return set()

    def foreign_keys(self, table: str) -> set[ForeignKey]:
        return set()

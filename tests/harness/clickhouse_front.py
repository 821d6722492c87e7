"""ClickHouse's HTTP interface on loopback, in front of chdb, which is its engine and cannot listen.

    python -m harness.clickhouse_front PORT FOLDER

Each request has a connection of its own, so its settings end with it, and leaves a line in
FOLDER/requests.jsonl. Where this differs from a server:

- The engine knows one user, `default`. Logins are checked here, and there are no grants.
- The engine picks its own query ids. A request's id is kept in `log_comment`, and statements on
  `system.processes` and `KILL QUERY` are rewritten to look there.
- Only formats without a header or a footer are streamed. Others are made whole, then sent.
- The engine's `input()` gets no data, so the body is put in a file and read with `file()`.
- An insert with data is never asynchronous, whatever `async_insert` says.
- In chdb 26.12 a mutation that reads another table fails, as if its database did not exist.
- A read whose client has gone ends at the next write to the socket.
- There are no sessions, progress headers, `compress=1` frames, external data, TLS or replicas.
"""

import base64
import contextlib
import itertools
import json
import os
import random
import re
import string
import sys
import tempfile
import threading
import time
import uuid
import zlib
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import zstandard
from chdb import _chdb

from harness.servers import PASSWORD

PASSWORDS = {"default": "", "admin": PASSWORD, "reader": PASSWORD}
PROFILES = {"reader": {"readonly": "1"}}
# Where the embedded engine's defaults are not a server's.
SERVER_DEFAULTS = {"implicit_select": "0", "allow_introspection_functions": "0"}
NOT_SETTINGS = {
    *("query", "database", "default_format", "query_id", "user", "password", "quota_key"),
    *("stacktrace", "buffer_size", "wait_end_of_query", "client_protocol_version"),
    *("compress", "decompress", "session_id", "session_timeout", "session_check"),
}
# A server holds back this much of a result, and until then can still answer with an error.
BUFFER_BYTES = 1 << 20
PIECE_BYTES = 1 << 20
MAX_QUERY_BYTES = 1 << 18
MAX_LATE_ERROR_BYTES = 16 * 1024 - 77
STATUSES = {
    400: (
        *(6, 8, 15, 25, 26, 27, 36, 38, 41, 44, 53, 62, 72, 117, 167, 168, 223, 321, 376),
        *(37, 427, 441, 675, 676),
    ),
    401: (194,),
    403: (192, 193, 497, 512, 516),
    404: (46, 47, 50, 56, 60, 63, 73, 78, 81, 115, 336, 511),
    408: (159,),
    411: (381,),
    413: (229,),
    501: (48,),
    503: (76, 209, 439),
}
STREAMED_FORMATS = {
    *("native", "rowbinary", "tabseparated", "tsv", "tabseparatedraw", "tsvraw", "csv"),
    *("jsoneachrow", "jsoncompacteachrow"),
}

TOKEN = re.compile(
    rb"""\s+|--[^\n]*|/\*.*?\*/|(?P<token>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|"""
    rb"""`(?:[^`\\]|\\.)*`|\w+|.)""",
    re.DOTALL,
)
FORMAT_NAME = re.compile(rb"\s+(\w+)[ \t\f]*\r?\n?")
FINAL_FORMAT = re.compile(rb"\bFORMAT\s+(\w+)\s*(?:SETTINGS\s[^()]*)?;?\s*$", re.IGNORECASE)
INPUT = re.compile(rb"\bFROM\s+input\s*\(", re.IGNORECASE)
PROCESSES = re.compile(rb"\bFROM\s+`?system`?\.`?processes\b`?", re.IGNORECASE)
REQUEST_ID = b"Settings['log_comment']"


class Refusal(RuntimeError):
    """An error of the HTTP layer, worded as the engine words its own."""

    def __init__(self, code: int, name: str, text: str) -> None:
        super().__init__(f"Code: {code}. DB::Exception: {text}. ({name})")


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def identifier(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true")


def words(text: bytes) -> Iterator[tuple[bytes, re.Match[bytes]]]:
    """The tokens outside of parentheses, in upper case."""
    depth = 0
    for match in TOKEN.finditer(text):
        if token := match["token"]:
            depth += (token == b"(") - (token == b")")
            if depth == 0:
                yield token.upper(), match


def first_word(text: bytes) -> bytes:
    return next((match["token"].upper() for match in TOKEN.finditer(text) if match["token"]), b"")


def split_insert(text: bytes) -> tuple[bytes, str, bytes] | None:
    """An insert's statement, its format, and the first of its data, if it names a format."""
    if first_word(text) != b"INSERT":
        return None
    for word, match in words(text):
        if word == b"VALUES" or (word in (b"SELECT", b"WITH") and not INPUT.search(text)):
            return None
        if word == b"FORMAT" and (name := FORMAT_NAME.match(text, match.end())):
            return text[: match.start()], name[1].decode(), text[name.end() :]
    return None


def with_request_ids(statement: bytes, query_id: str) -> bytes:
    """Has a statement about running queries see the ids that their clients gave."""
    if first_word(statement) == b"KILL":
        return re.sub(rb"`?\b(?:initial_)?query_id\b`?", REQUEST_ID, statement)
    if not PROCESSES.search(statement):
        return statement
    renamed = b"%b AS query_id, %b AS initial_query_id" % (REQUEST_ID, REQUEST_ID)
    statement = PROCESSES.sub(
        b"FROM (SELECT * REPLACE (%b) FROM system.processes)" % renamed, statement
    )
    return re.sub(rb"(?i)\bquery_?id\(\)", lambda _: literal(query_id).encode(), statement)


def decoded(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    if encoding not in ("gzip", "deflate", "zstd"):
        raise Refusal(48, "NOT_IMPLEMENTED", f"Unknown compression method '{encoding}'")
    decoder: Any = None
    try:
        for piece in pieces:
            while piece:
                if decoder is None or decoder.eof:
                    decoder = (
                        zstandard.ZstdDecompressor().decompressobj(write_size=PIECE_BYTES)
                        if encoding == "zstd"
                        else zlib.decompressobj(31 if encoding == "gzip" else 15)
                    )
                yield decoder.decompress(piece)
                piece = decoder.unused_data if decoder.eof else b""
        if decoder and not decoder.eof:
            raise zlib.error("unexpected end of the stream")
    except (zlib.error, zstandard.ZstdError) as error:
        if encoding == "zstd":
            raise Refusal(561, "ZSTD_DECODER_FAILED", f"ZSTD stream failed: {error}") from error
        raise Refusal(354, "ZLIB_INFLATE_FAILED", f"inflate failed: {error}") from error


class Encoder:
    def __init__(self, encoding: str) -> None:
        self.stream: Any
        if encoding == "zstd":
            self.stream = zstandard.ZstdCompressor(level=3).compressobj()
            self.flush_mode = zstandard.COMPRESSOBJ_FLUSH_BLOCK
        else:
            self.stream = zlib.compressobj(3, wbits=31 if encoding == "gzip" else 15)
            self.flush_mode = zlib.Z_SYNC_FLUSH

    def encode(self, data: bytes) -> bytes:
        return bytes(self.stream.compress(data) + self.stream.flush(self.flush_mode))

    def end(self) -> bytes:
        return bytes(self.stream.flush())


class Front(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port: int, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # The engine keeps a folder of its own there, which a kill would leave behind.
        os.environ["TMPDIR"] = str(folder)
        _chdb.set_signal_handlers_enabled(False)
        self.folder = folder
        self.path = str(folder / "engine")
        # The engine stops with its last connection.
        self.keeper = _chdb.connect(self.path)
        self.version = self.ask("version()")
        self.zone = self.ask("timezone()")
        self.compresses = self.ask("getSetting('enable_http_compression')")
        self.running: set[str] = set()
        self.changed = threading.Condition()
        self.requests = (folder / "requests.jsonl").open("ab", buffering=0)
        super().__init__(("127.0.0.1", port), Handler)

    def ask(self, expression: str) -> str:
        return str(self.keeper.query(f"SELECT {expression}", "TSVRaw").bytes().decode().strip())

    @contextlib.contextmanager
    def session(self, query_id: str, replaces: bool) -> Iterator[Any]:
        with contextlib.closing(_chdb.connect(self.path)) as connection:
            with self.changed:
                if replaces and query_id in self.running:
                    kill = f"KILL QUERY WHERE {REQUEST_ID.decode()} = {literal(query_id)}"
                    connection.query(kill)
                    self.changed.wait_for(lambda: query_id not in self.running, 5)
                if query_id in self.running:
                    text = f"Query with id = {query_id} is already running"
                    raise Refusal(216, "QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING", text)
                self.running.add(query_id)
            try:
                yield connection
            finally:
                with self.changed:
                    self.running.remove(query_id)
                    self.changed.notify_all()


class Exchange:
    """One request and its answer."""

    def __init__(self, http: "Handler", parameters: dict[str, str]) -> None:
        self.http = http
        self.front = http.server
        self.parameters = parameters
        self.query_id = self.option("query_id", "Query-Id") or str(uuid.uuid4())
        self.format = self.option("default_format", "Format") or "TabSeparated"
        self.tag = "".join(random.choices(string.ascii_lowercase, k=16))
        self.began = time.monotonic_ns()
        self.counts = dict.fromkeys(("read_rows", "read_bytes", "written_rows", "written_bytes"), 0)
        self.statement = b""
        self.received = 0
        self.body = self.read_body()
        self.held: list[bytes] = []
        self.has_answered = False
        self.encoding = ""
        if is_on(parameters.get("enable_http_compression", self.front.compresses)):
            accepted = http.headers.get("Accept-Encoding", "")
            self.encoding = next((e for e in ("zstd", "gzip", "deflate") if e in accepted), "")
        self.encoder = Encoder(self.encoding) if self.encoding else None

    def option(self, parameter: str, header: str) -> str:
        return self.parameters.get(parameter) or self.http.headers.get(f"X-ClickHouse-{header}", "")

    def read_exactly(self, size: int) -> Iterator[bytes]:
        while size:
            piece = self.http.rfile.read(min(size, PIECE_BYTES))
            if not piece:
                raise ConnectionAbortedError
            size -= len(piece)
            self.received += len(piece)
            yield piece

    def read_body(self) -> Iterator[bytes]:
        if self.http.headers.get("Transfer-Encoding", "").lower() != "chunked":
            yield from self.read_exactly(int(self.http.headers.get("Content-Length", 0)))
            return
        while True:
            line = self.http.rfile.readline()
            if not line.endswith(b"\n"):
                raise ConnectionAbortedError
            size = int(line.split(b";")[0], 16)
            yield from self.read_exactly(size)
            self.http.rfile.readline()
            if not size:
                return

    def log_in(self) -> str:
        headers = self.http.headers
        user = headers.get("X-ClickHouse-User", "")
        password = headers.get("X-ClickHouse-Key", "")
        scheme, _, encoded = headers.get("Authorization", "").partition(" ")
        in_address = "user" in self.parameters or "password" in self.parameters
        if bool(user or password) + bool(scheme) + in_address > 1:
            text = "Invalid authentication: it is not allowed to use two methods simultaneously"
            raise Refusal(516, "AUTHENTICATION_FAILED", text)
        if scheme:
            user, _, password = base64.b64decode(encoded).decode(errors="replace").partition(":")
        elif in_address:
            user, password = self.parameters.get("user", ""), self.parameters.get("password", "")
        user = user or "default"
        if PASSWORDS.get(user) != password:
            reason = "password is incorrect, or there is no user with such name"
            raise Refusal(516, "AUTHENTICATION_FAILED", f"{user}: Authentication failed: {reason}")
        return user

    def configure(self, connection: Any, user: str) -> None:
        profile = SERVER_DEFAULTS | {"log_comment": self.query_id} | PROFILES.get(user, {})
        asked = {
            name: value
            for name, value in self.parameters.items()
            if name not in NOT_SETTINGS and name != "log_comment"
        }
        if self.http.command != "POST" and "readonly" not in profile:
            asked["readonly"] = "1" if asked.get("readonly") == "1" else "2"
        if database := self.option("database", "Database"):
            connection.query(f"USE {identifier(database)}")
        for settings in filter(None, (profile, asked)):
            pairs = (f"{identifier(name)} = {literal(value)}" for name, value in settings.items())
            connection.query(f"SET {', '.join(pairs)}".encode(errors="surrogateescape"))

    def count(self, result: Any) -> None:
        self.counts["read_rows"] += result.storage_rows_read()
        self.counts["read_bytes"] += result.storage_bytes_read()
        self.counts["written_rows"] += result.rows_written()
        self.counts["written_bytes"] += result.bytes_written()

    def insert(self, connection: Any, data_format: str, pieces: Iterator[bytes]) -> None:
        statement = self.statement
        self.statement += b"FORMAT " + data_format.encode()
        if INPUT.search(statement):
            with tempfile.NamedTemporaryFile(dir=self.front.folder) as spool:
                spool.writelines(pieces)
                spool.flush()
                call = f"FROM file({literal(spool.name)}, {literal(data_format)}, ".encode()
                self.count(connection.query(INPUT.sub(lambda _: call, statement)))
            return
        stream = connection.send_insert(statement, data_format)
        try:
            for piece in filter(None, pieces):
                connection.insert_append(stream, piece)
        except BaseException:
            connection.insert_cancel(stream)
            raise
        self.count(connection.insert_done(stream))

    def select(self, connection: Any, statement: bytes) -> None:
        waits = any(
            is_on(self.parameters.get(name))
            for name in ("wait_end_of_query", "http_wait_end_of_query")
        )
        stream = connection.send_query(statement, self.format)
        try:
            while (result := connection.streaming_fetch_result(stream)).rows_read():
                self.count(result)
                self.held.append(result.bytes())
                if self.has_answered or (not waits and sum(map(len, self.held)) > BUFFER_BYTES):
                    self.flush()
        except OSError:
            connection.streaming_cancel_query(stream)
            raise

    def execute(self) -> None:
        headers = self.http.headers
        has_length = "Content-Length" in headers or "Transfer-Encoding" in headers
        if self.http.command == "POST" and not has_length:
            text = "The Transfer-Encoding is not chunked and there is no Content-Length header"
            raise Refusal(381, "HTTP_LENGTH_REQUIRED", f"{text} for POST request")
        user = self.log_in()
        for name in ("compress", "decompress", "session_id"):
            if self.parameters.get(name, "0") != "0":
                raise Refusal(48, "NOT_IMPLEMENTED", f"This front has no `{name}`")
        encoding = headers.get("Content-Encoding")
        pieces = decoded(self.body, encoding) if encoding else self.body
        text = self.parameters.get("query", "").encode(errors="surrogateescape")
        text += b"\n" if text else b""
        # A server starts an insert once it has this much, or the whole body.
        for piece in pieces:
            text += piece
            if len(text) > int(self.parameters.get("max_query_size", MAX_QUERY_BYTES)):
                break
        replaces = is_on(self.parameters.get("replace_running_query"))
        with self.front.session(self.query_id, replaces) as connection:
            self.configure(connection, user)
            if insert := split_insert(text):
                self.statement, data_format, data = insert
                self.insert(connection, data_format, itertools.chain([data], pieces))
            else:
                self.statement = b"".join([text, *pieces])
                self.run_statement(connection)

    def run_statement(self, connection: Any) -> None:
        statement = self.statement
        first = first_word(statement)
        if not first:
            raise Refusal(62, "SYNTAX_ERROR", "Empty query")
        if first != b"INSERT":
            if len(statement) > int(self.parameters.get("max_query_size", MAX_QUERY_BYTES)):
                raise Refusal(62, "SYNTAX_ERROR", "Syntax error: Max query size exceeded")
            if b";" in statement and connection.classify_query(statement)["statement_count"] > 1:
                raise Refusal(62, "SYNTAX_ERROR", "Syntax error (Multi-statements are not allowed)")
            statement = with_request_ids(statement, self.query_id)
            if named := FINAL_FORMAT.search(statement):
                self.format = named[1].decode()
        if first in (b"SELECT", b"WITH", b"(") and self.format.lower() in STREAMED_FORMATS:
            self.select(connection, statement)
        else:
            result = connection.query(statement, self.format)
            self.count(result)
            self.held.append(result.bytes())

    def send_head(self, status: int, code: int = 0) -> None:
        self.has_answered = True
        summary = self.counts | {"elapsed_ns": time.monotonic_ns() - self.began}
        headers = {
            "Connection": "Close" if self.http.close_connection else "Keep-Alive",
            "Content-Type": "text/plain; charset=UTF-8" if code else "application/octet-stream",
            "Transfer-Encoding": "chunked",
            "Content-Encoding": self.encoding if any(self.held) else "",
            "X-ClickHouse-Query-Id": self.query_id,
            "X-ClickHouse-Format": self.format,
            "X-ClickHouse-Timezone": self.front.zone,
            "X-ClickHouse-Exception-Tag": self.tag,
            "X-ClickHouse-Exception-Code": str(code or ""),
            "X-ClickHouse-Summary": json.dumps(
                {name: str(count) for name, count in summary.items()}, separators=(",", ":")
            ),
        }
        if not headers["Content-Encoding"]:
            self.encoder = None
        self.http.send_response(status)
        for name, value in headers.items():
            if value:
                self.http.send_header(name, value)
        self.http.end_headers()

    def send_chunk(self, data: bytes) -> None:
        if data:
            self.http.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def flush(self) -> None:
        if not self.has_answered:
            self.send_head(200)
        for data in self.held:
            self.send_chunk(self.encoder.encode(data) if self.encoder else data)
        self.held.clear()

    def finish(self) -> None:
        self.flush()
        if self.encoder:
            self.send_chunk(self.encoder.end())
        self.http.wfile.write(b"0\r\n\r\n")

    def fail(self, code: int, message: bytes) -> None:
        if self.has_answered:
            message = message[:MAX_LATE_ERROR_BYTES] + b"\n"
            tag = self.tag.encode()
            marker = b"\r\n__exception__\r\n"
            self.held = [b"%b%b\r\n%b%d %b%b" % (marker, tag, message, len(message), tag, marker)]
            # Neither the compressed stream nor the chunks are ended, so that clients notice.
            self.flush()
            self.http.close_connection = True
            return
        for _ in self.body:
            pass
        self.held = [message + b"\n"]
        self.send_head(next((s for s, codes in STATUSES.items() if code in codes), 500), code)
        self.finish()

    def answer(self) -> None:
        code, text = 0, ""
        try:
            self.execute()
        except (RuntimeError, UnicodeDecodeError) as error:
            # The binding cannot decode a message that quotes binary data.
            is_binary = isinstance(error, UnicodeDecodeError)
            text = error.object.decode(errors="replace") if is_binary else str(error)
            if found := re.search(r"Code: (\d+)\. ", text):
                code, text = int(found[1]), text[found.start() :].rstrip()
            else:
                code, text = 1001, f"Code: 1001. DB::Exception: {text}. (STD_EXCEPTION)"
        finally:
            self.record(code)
        if code:
            self.fail(code, f"{text} (version {self.front.version} (official build))".encode())
        else:
            self.finish()

    def record(self, code: int) -> None:
        entry = {
            "statement": self.statement[:4096].decode(errors="replace").strip(),
            "parameters": {k: v for k, v in self.parameters.items() if k != "query"},
            "encoding": self.http.headers.get("Content-Encoding"),
            "bytes": self.received,
            "written_rows": self.counts["written_rows"],
            "code": code,
            "seconds": round((time.monotonic_ns() - self.began) / 1e9, 4),
        }
        self.front.requests.write(json.dumps(entry).encode() + b"\n")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Front

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        if address.path == "/ping" or (self.command == "GET" and self.path == "/"):
            self.reply(200, "Ok.\n")
        elif address.path not in ("/", "/query"):
            self.close_connection = True
            self.reply(404, f"There is no handle {address.path}\n")
        else:
            parameters = parse_qsl(address.query, keep_blank_values=True, errors="surrogateescape")
            Exchange(self, dict(parameters)).answer()

    def do_POST(self) -> None:
        self.do_GET()

    def reply(self, status: int, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


if __name__ == "__main__":
    Front(int(sys.argv[1]), Path(sys.argv[2]).resolve()).serve_forever()

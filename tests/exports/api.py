"""A mock API on loopback that records what it is sent."""

import json
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import time

from harness import http_front
from harness.certificates import Credentials


@dataclass
class Request(http_front.Request):
    arrived: float
    status: int | None = None

    @property
    def json(self):
        return json.loads(self.body, parse_float=Decimal)

    @property
    def key(self):
        return self.headers["Idempotency-Key"]


@dataclass
class Reply:
    #: None closes the connection with no answer.
    status: int | None = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body, time())
        reply = self.server.reply_to(request)
        request.status = reply.status
        if reply.status is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(reply.body.encode())}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body.encode())

    do_POST = do_GET = answer

    def log_message(self, *_):
        pass


class Api(ThreadingHTTPServer):
    """Answers with the items of `script` in turn, and then with `usual`."""

    def __init__(self, credentials: Credentials | None = None):
        super().__init__(("127.0.0.1", 0), Handler)
        if credentials:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*credentials)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if credentials else ''}://127.0.0.1:{self.server_port}/load"
        self.requests: list[Request] = []
        self.script: list[Reply | Callable[[Request], Reply]] = []
        self.usual: Reply | Callable[[Request], Reply] = Reply()
        self.closing = threading.Event()
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reply_to(self, request):
        with self.lock:
            self.requests.append(request)
            reply = self.script.pop(0) if self.script else self.usual
        return reply(request) if callable(reply) else reply

    def never(self, _):
        self.closing.wait()
        return Reply(None)

    def ids(self):
        """Of the rows that it has accepted."""
        return [row["id"] for each in self.requests if each.status == 200 for row in each.json]

    def handle_error(self, *_):
        """Clients that hang up are part of the tests."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

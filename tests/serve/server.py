"""A `rowhaul serve` process. Every answer is checked against the API's own document."""

import http.client
import json
import re
import signal
import ssl
import textwrap
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from jsonschema import Draft202012Validator

from harness.duckdb_file import free_files
from harness.runner import Rowhaul, wait_until
from harness.servers import PASSWORD, ROOT

API = json.loads((ROOT / "src/app/server/openapi.json").read_text())
TOKEN = "the-administrators-token"
ACTIVE = ("queued", "running")


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self) -> Any:
        return json.loads(self.text)

    def expect(self, status: int, *naming: object) -> Any:
        assert self.status == status, f"{self.status}, not {status}: {self.text}"
        for word in map(str, naming):
            assert word in self.json["error"], f"{word!r} is not named in: {self.text}"
        return self.json if self.text else None


def check_documented(method: str, path: str, answer: Answer) -> None:
    for pattern, operations in API["paths"].items():
        operation = operations.get(method.lower())
        if not operation or not re.fullmatch(re.sub(r"{\w+}", "[^/]+", pattern), path):
            continue
        documented = operation["responses"].get(str(answer.status))
        assert documented or answer.status >= 400, f"{method} {path} gave {answer.status}"
        content = (documented or API["components"]["responses"]["Error"]).get("content", {})
        if "application/json" in content:
            schema = content["application/json"]["schema"] | {"components": API["components"]}
            Draft202012Validator(schema).validate(answer.json)


class Events:
    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self.connection = connection
        self.response = connection.getresponse()
        assert self.response.headers["Content-Type"] == "text/event-stream"

    def until(self, name: str, condition: Any = lambda data: True) -> Any:
        """The data of the next such event, or None if the stream ends first."""
        while line := self.response.readline().decode():
            if line == f"event: {name}\n":
                data = json.loads(self.response.readline().removeprefix(b"data: "))
                if condition(data):
                    return data
        return None


class Server:
    def __init__(self, rowhaul: Rowhaul) -> None:
        self.rowhaul = rowhaul
        self.file = rowhaul.folder / "rowhaul.yaml"
        self.token = TOKEN
        self.tls: ssl.SSLContext | None = None
        self.streams: list[Events] = []
        rowhaul.environment["ROWHAUL_TOKEN"] = TOKEN

    def write(self, text: str, **connections: Any) -> None:
        """Each connection is a database or an address."""
        urls = {name: getattr(each, "url", each) for name, each in connections.items()}
        part = self.file.with_suffix(".part")
        part.write_text(f"connections: {json.dumps(urls)}\n{textwrap.dedent(text)}")
        part.replace(self.file)

    def start(self, *options: object, port: int = 0) -> "Server":
        self.process = self.rowhaul.start("serve", "--port", port, *options)
        line = self.process.stdout.readline()
        assert line.startswith("Serving "), self.process.stderr.read()
        self.url = line.split()[-1]
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        result = self.rowhaul.finish(self.process)
        assert (result.code, result.stderr) == (0 if how == signal.SIGTERM else -how, "")

    def connect(self) -> http.client.HTTPConnection:
        address = urlsplit(self.url).netloc
        if self.tls:
            return http.client.HTTPSConnection(address, timeout=30, context=self.tls)
        return http.client.HTTPConnection(address, timeout=30)

    def call(self, method, path, body=None, /, token=None, headers=None, **query) -> Answer:
        """A `token` that is empty sends none. A `body` of bytes is sent as it is."""
        free_files()
        token = self.token if token is None else token
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        connection = self.connect()
        connection.request(method, f"{path}?{urlencode(query)}" if query else path, data, headers)
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read().decode())
        connection.close()
        assert PASSWORD not in answer.text
        check_documented(method, path, answer)
        return answer

    def get(self, path: str, /, **query: Any) -> Any:
        return self.call("GET", path, **query).expect(200)

    def ask(self, name: str, token: str | None = None, **more: Any) -> Answer:
        return self.call("POST", "/api/runs", {"name": name, **more}, token=token)

    def begin(self, name: str, **more: Any) -> int:
        return self.ask(name, **more).expect(202)["id"]

    def wait(self, run: int, condition: Any = lambda run: run["status"] not in ACTIVE) -> Any:
        return wait_until(lambda: condition(found := self.get(f"/api/runs/{run}")) and found)

    def wait_planned(self, run: int) -> Any:
        return self.wait(run, lambda run: run["tables"])

    def run(self, name: str, status: str = "ok", **more: Any) -> Any:
        report = self.wait(self.begin(name, **more))
        assert report["status"] == status, report
        return report

    def cancel(self, run: int, token: str | None = None) -> Any:
        self.call("POST", f"/api/runs/{run}/cancel", token=token).expect(202)
        return self.wait(run)

    def runnable(self, name: str) -> Any:
        return {each["name"]: each for each in self.get("/api/project")["runnables"]}[name]

    def add_user(self, name: str, role: str) -> str:
        return self.call("POST", "/api/users", {"name": name, "role": role}).expect(201)["token"]

    def events(self, token: str | None = None) -> Events:
        connection = self.connect()
        connection.request(
            "GET", "/api/events", None, {"Authorization": f"Bearer {token or self.token}"}
        )
        self.streams.append(Events(connection))
        return self.streams[-1]

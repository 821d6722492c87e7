"""Usage: dashboards.py ROWHAUL PROJECT_FOLDER RESULT_FILE

Serves a project with the loads `tiny`, `once` and `load0` to `load3`. Fills its history, sends 50
requests for `once` at one moment, and then keeps the four loads running while 100 dashboards are
open. Writes the percentiles of the calls' milliseconds, and the seconds that a cancel took.
"""

import http.client
import json
import random
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlsplit

HISTORY, DASHBOARDS, REQUESTS, SECONDS = 10_000, 100, 50, 20
LOADS = [f"load{number}" for number in range(4)]
ACTIVE = ("queued", "running")


class Client:
    """One connection, which times its calls."""

    def __init__(self, link: str, timings: list[float]) -> None:
        address = urlsplit(link)
        self.connection = http.client.HTTPConnection(address.netloc, timeout=60)
        self.headers = {"Authorization": "Bearer " + address.fragment.removeprefix("token=")}
        self.timings = timings

    def call(self, path: str, body: object = None) -> tuple[int, bytes]:
        started = time.monotonic()
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
        self.connection.request(method, "/api/" + path, data, self.headers)
        response = self.connection.getresponse()
        answer = response.status, response.read()
        self.timings.append(1000 * (time.monotonic() - started))
        return answer

    def json(self, path: str, body: object = None) -> Any:
        status, text = self.call(path, body)
        if status >= 300:
            raise RuntimeError(f"{path} gave {status}: {text!r}")
        return json.loads(text)

    def status_at_end(self, run: int) -> str:
        while (status := self.json(f"runs/{run}")["status"]) in ACTIVE:
            time.sleep(0.02)
        return str(status)


@contextmanager
def serving(rowhaul: str, folder: Path) -> Iterator[str]:
    """Gives the link that signs in."""
    command = [rowhaul, "serve", "--json", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, env={}, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["sign_in"]
        finally:
            server.terminate()
            if server.wait() != 0:
                sys.exit(f"the server ended with {server.returncode}")


def fill_history(rowhaul: str, folder: Path) -> None:
    """With copies of one real run."""
    with serving(rowhaul, folder) as link:
        client = Client(link, [])
        client.status_at_end(client.json("runs", {"name": "tiny"})["id"])
    copies = f"WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {HISTORY})"
    with closing(sqlite3.connect(folder / ".rowhaul/server/rowhaul.db")) as history:
        history.executescript(f"""
            {copies} INSERT INTO runs SELECT i, name, kind, started_by, is_result, status, ended_at,
                json_set(summary, '$.id', i) FROM n, runs WHERE id = 1;
            {copies} INSERT INTO details
                SELECT i, json_set(report, '$.id', i), samples FROM n, details WHERE run = 1;
            {copies} INSERT INTO log SELECT i, id, entry FROM n, log WHERE run = 1;""")


def request_at_once(link: str) -> None:
    together = threading.Barrier(REQUESTS)

    def request(client: Client) -> tuple[int, bytes]:
        together.wait()
        return client.call("runs", {"name": "once"})

    with ThreadPoolExecutor(REQUESTS) as pool:
        answers = list(pool.map(request, [Client(link, []) for _ in range(REQUESTS)]))
    client = Client(link, [])
    runs = client.json("runs?name=once")
    outcomes = Counter((status, json.loads(text)["id"]) for status, text in answers)
    if len(runs) != 1 or outcomes != {(202, runs[0]["id"]): 1, (409, runs[0]["id"]): REQUESTS - 1}:
        sys.exit(f"{REQUESTS} requests started {len(runs)} runs: {outcomes}")
    client.status_at_end(runs[0]["id"])


def read_events(client: Client, counts: list[int], number: int) -> None:
    client.connection.request("GET", "/api/events", None, client.headers)
    stream = client.connection.getresponse()
    while piece := stream.read1():
        counts[number] += piece.count(b"event: active")


def browse(client: Client, number: int, running: dict[str, int], end: float) -> None:
    """A dashboard's calls: two a second."""
    choices = random.Random(number)
    time.sleep(choices.random() / 2)
    while time.monotonic() < end:
        live, old = choices.choice(list(running.values())), choices.randint(1, HISTORY)
        paths = ["project", "runs", f"runs?before={old}", "runs?started_by=nobody", f"runs/{old}"]
        paths += [f"runs/{live}", f"runs/{live}/samples", f"runs/{live}/log"]
        if (status := client.call(choices.choice(paths))[0]) != 200:
            raise RuntimeError(f"a call gave {status}")
        time.sleep(0.5)


def keep_loading(client: Client, name: str, running: dict[str, int], end: float) -> None:
    while time.monotonic() < end:
        run = client.json(f"runs/{running[name]}")
        if run["status"] == "ok":
            running[name] = client.json("runs", {"name": name})["id"]
        elif run["status"] not in ACTIVE:
            raise RuntimeError(f"{name}: {run['error']}")
        time.sleep(0.1)


def cancel_seconds(client: Client, name: str, run: int) -> float:
    """A load that ends before it can be cancelled is started again."""
    while True:
        started = time.monotonic()
        client.call(f"runs/{run}/cancel", {})
        if client.status_at_end(run) == "cancelled":
            return time.monotonic() - started
        run = client.json("runs", {"name": name})["id"]


def main() -> None:
    rowhaul, folder, result = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    fill_history(rowhaul, folder)
    timings: list[float] = []
    events = [0] * DASHBOARDS
    with ThreadPoolExecutor(2 * DASHBOARDS + len(LOADS)) as pool, serving(rowhaul, folder) as link:
        request_at_once(link)
        for number in range(DASHBOARDS):
            pool.submit(read_events, Client(link, []), events, number)
        running = {name: Client(link, timings).json("runs", {"name": name})["id"] for name in LOADS}
        end = time.monotonic() + SECONDS
        loaders = [pool.submit(keep_loading, Client(link, timings), n, running, end) for n in LOADS]
        browsers = [
            pool.submit(browse, Client(link, timings), number, running, end + 3)
            for number in range(DASHBOARDS)
        ]
        for loader in loaders:
            loader.result()
        cancel = cancel_seconds(Client(link, timings), LOADS[0], running[LOADS[0]])
        for browser in browsers:
            browser.result()
    if min(events) < SECONDS:
        sys.exit(f"a dashboard got only {min(events)} events")
    figures = {"median": median(timings), "p99": quantiles(timings, n=100)[-1], "max": max(timings)}
    result.write_text(json.dumps(figures | {"calls": len(timings), "cancel": cancel}))


if __name__ == "__main__":
    main()

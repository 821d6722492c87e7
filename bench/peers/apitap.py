"""apitap: a Rust engine behind one Python call."""

import json
from pathlib import Path

from bench.environments import PythonEnvironment
from bench.peers.peer import Job, Peer, add_keys, command, url_of

ENVIRONMENT = PythonEnvironment("apitap", ("apitap==0.63.0",))
PROGRAM = "import apitap, json, sys; apitap.transfer(**json.loads(sys.argv[1]))"


def steps(job: Job, folder: Path) -> list[str]:
    """`durable=False` is not used: it leaves a table that a crash empties."""
    call: dict[str, object] = {
        "src": url_of(job.source, mariadb="mysql"),
        "dst": url_of(job.target, mariadb="mysql"),
    }
    if len(job.tables) > 1:
        call["schema"] = "public"
    else:
        call["table"] = job.tables[0].name
    if job.source.engine == "mariadb":
        call["cursor"] = job.split_column
    load = command(ENVIRONMENT.program(), "-c", PROGRAM, json.dumps(call))
    # It keeps the key of a table that it replaces.
    return [load, add_keys(job)] if job.target.engine == "pg" and not job.is_repeated else [load]


PEER = Peer("apitap", ENVIRONMENT, ("pg-pg", "mariadb-pg", "pg-mariadb"), steps)

"""pgcopydb, which copies a whole PostgreSQL database with pg_dump, COPY and pg_restore."""

from pathlib import Path

from bench.environments import DebianEnvironment
from bench.peers.peer import Job, Peer, command
from bench.pipes import STREAMS

ENVIRONMENT = DebianEnvironment("pgcopydb", ("pgcopydb",))


def steps(job: Job, folder: Path) -> list[str]:
    # It fails to plan the ranges of a skewed key.
    split = [] if job.tables[0].skewed else ["--split-tables-larger-than=32MB"]
    clone = command(
        ENVIRONMENT.program("pgcopydb"),
        "clone",
        f"--source={job.source.url}",
        f"--target={job.target.url}",
        f"--dir={folder / 'work'}",
        f"--table-jobs={STREAMS}",
        f"--index-jobs={STREAMS}",
        *split,
        "--skip-large-objects",
        "--skip-extensions",
    )
    return [clone]


PEER = Peer("pgcopydb", ENVIRONMENT, ("pg-pg",), steps)

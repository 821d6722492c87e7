"""One copy in three steps, for a scheduler to spread over many machines."""

import threading
from datetime import timedelta
from typing import TypedDict, Unpack

from rowhaul._calls import ProgressChoice, call
from rowhaul._keywords import PathLike
from rowhaul._options import CopyOptions
from rowhaul._reports import Report

__all__ = ["finish", "plan", "run"]


class LocalOptions(TypedDict, total=False):
    # In place of the plan's addresses, which have no passwords
    source: PathLike | None
    target: PathLike | None
    jobs: int | None
    memory: str | int | None
    timeout: str | float | timedelta | None


def plan(
    source: PathLike,
    target: PathLike,
    path: PathLike,
    *,
    shards: int | None = None,
    hold: bool = False,
    at_rest: bool = False,
    progress: ProgressChoice = True,
    cancel: threading.Event | None = None,
    **options: Unpack[CopyOptions],
) -> Report:
    """Makes the work tables and writes the plan file at `path`, as `rowhaul shard plan` does.

    With `hold`, it then keeps the source's snapshot, and returns only when all shards are in.
    """
    arguments = {"source": source, "target": target, "path": path}
    keywords = {"shards": shards, "hold": hold, "at_rest": at_rest, **options}
    return call("shard plan", arguments, keywords, Report, progress, cancel)


def run(
    path: PathLike,
    shard: int,
    *,
    progress: ProgressChoice = True,
    cancel: threading.Event | None = None,
    **options: Unpack[LocalOptions],
) -> Report:
    """Loads one shard, counted from 0. It is safe to repeat, also at the same time."""
    return call("shard run", {"path": path}, {"shard": shard, **options}, Report, progress, cancel)


def finish(
    path: PathLike,
    *,
    progress: ProgressChoice = True,
    cancel: threading.Event | None = None,
    **options: Unpack[LocalOptions],
) -> Report:
    """Checks that all shards are in, builds the indexes and publishes the tables."""
    return call("shard finish", {"path": path}, options, Report, progress, cancel)

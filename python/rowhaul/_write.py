"""Loads the rows of any Arrow producer."""

import threading
from typing import Any, Protocol, Unpack

from rowhaul import _native
from rowhaul._calls import ProgressChoice, call
from rowhaul._errors import ArgumentError, Error
from rowhaul._frames import is_a, made_exact
from rowhaul._keywords import PathLike, text_of
from rowhaul._options import WriteOptions
from rowhaul._reports import Report
from rowhaul._select import Batch, Rows

# To the rules for options and projects, a frame is an Arrow file.
_ADDRESS = "<frame>.arrow"
_IN_MEMORY = {"pandas": ["DataFrame"], "polars": ["DataFrame"], "pyarrow": ["Table", "RecordBatch"]}


class ArrowProducer(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def _keeping(frame: object, target: str) -> str:
    """How the rows are kept for a second reading."""
    if isinstance(frame, Batch) or any(
        is_a(frame, package, name) for package, names in _IN_MEMORY.items() for name in names
    ):
        return "held"
    # An SQLite or DuckDB file cannot be written while a statement reads it.
    is_local = "://" not in target or target.startswith(("sqlite", "duckdb"))
    reads_target = isinstance(frame, Rows) and frame._source == target
    return "at_once" if is_local and reads_target else "if_needed"


def write(
    frame: ArrowProducer,
    target: PathLike,
    table: str,
    *,
    progress: ProgressChoice = True,
    cancel: threading.Event | None = None,
    **options: Unpack[WriteOptions],
) -> Report:
    """Loads a pandas, Polars, DuckDB or pyarrow frame, or any other Arrow stream, into a table.

    It is a `copy` whose source is the frame, with the same modes, checks and report.
    """
    if not hasattr(frame, "__arrow_c_stream__"):
        kind = type(frame).__name__
        raise ArgumentError(f"write() takes a frame with __arrow_c_stream__, which {kind} lacks")
    table = text_of("table", table)
    keeping = _keeping(frame, text_of("target", target))
    frame = made_exact(frame)

    def start(request: _native.Request) -> _native.Command:
        name = table.partition(".")[2] or table
        return _native.Command(request, name, frame.__arrow_c_stream__(), keeping)

    arguments = {"source": _ADDRESS, "target": target}
    fixed = {"into": table}
    try:
        return call("write", arguments, options, Report, progress, cancel, fixed=fixed, start=start)
    except Error as error:
        # A producer that is written in Python can pass on a Ctrl-C only as a message.
        if str(error).rstrip().endswith("KeyboardInterrupt"):
            raise KeyboardInterrupt from error
        raise

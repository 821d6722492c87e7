"""Loads the rows of any Arrow producer."""

import sys
import threading
from typing import Any, Protocol, Unpack

from rowhaul import _native
from rowhaul._calls import ProgressChoice, call
from rowhaul._errors import ArgumentError, Error, UsageError
from rowhaul._keywords import PathLike, text_of
from rowhaul._options import WriteOptions
from rowhaul._reports import Report
from rowhaul._select import Batch, Rows

# To the rules for options and projects, a frame is an Arrow file.
_ADDRESS = "<frame>.arrow"
_IN_MEMORY = {"pandas": ["DataFrame"], "polars": ["DataFrame"], "pyarrow": ["Table", "RecordBatch"]}


class ArrowProducer(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def _is_a(frame: object, package: str, name: str) -> bool:
    """Imports nothing."""
    return isinstance(frame, getattr(sys.modules.get(package), name, ()))


def _without_index(frame: Any) -> Any:
    """Named levels of a pandas index become columns. Row numbers are no data."""
    kept = []
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is None and values.dtype.kind not in "iu" and len(values) > 0:
            raise UsageError(
                "the frame's index has no name; keep it with frame.rename_axis(NAME), or leave it "
                "out with frame.reset_index(drop=True)"
            )
        if name is None:
            continue
        if name not in frame.columns:
            kept.append(name)
        elif not values.equals(sys.modules["pandas"].Index(frame[name])):
            raise UsageError(f"the frame has an index and a column named {name}; rename one")
    # Shallow, so that no values are copied.
    plain = frame.copy(deep=False)
    for place, name in enumerate(kept):
        plain.insert(place, name, frame.index.get_level_values(name))
    plain.index = range(len(plain))
    return plain


def _refuse_objects(frame: Any) -> None:
    """Polars would hand over their addresses in memory."""
    for name, kind in frame.schema.items():
        if kind.is_object():
            raise UsageError(f"column {name} holds Python objects; convert them first")


def _keeping(frame: object, target: str) -> str:
    """How the rows are kept for a second reading."""
    if isinstance(frame, Batch) or any(
        _is_a(frame, package, name) for package, names in _IN_MEMORY.items() for name in names
    ):
        return "held"
    # An SQLite file cannot be written while a statement reads it.
    is_local = "://" not in target or target.startswith("sqlite")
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
    if _is_a(frame, "pandas", "DataFrame"):
        frame = _without_index(frame)
    if _is_a(frame, "polars", "DataFrame"):
        _refuse_objects(frame)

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

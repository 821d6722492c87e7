"""Runs a command to its end, and turns its report into a result or an exception."""

import contextlib
import json
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias, TypeVar, cast

from rowhaul import _native
from rowhaul._errors import ArgumentError, Error, error_of
from rowhaul._keywords import request_for, with_keywords
from rowhaul._reports import Progress, Report, VerifyReport

ProgressChoice: TypeAlias = bool | Callable[[Progress], object]
AnyReport = TypeVar("AnyReport", bound=Report | VerifyReport)

# Python runs signal handlers between two waits.
_WAIT_MILLISECONDS = 50


@contextlib.contextmanager
def typed_errors(function: str) -> Iterator[None]:
    try:
        yield
    except _native.Failure as failure:
        kind, message = failure.args
        raise error_of(kind, with_keywords(function, message.decode(errors="replace"))) from None


def _follow(
    command: _native.Command, progress: ProgressChoice, cancel: threading.Event | None
) -> str:
    told = None
    while True:
        if cancel is not None and cancel.is_set():
            command.cancel()
        report = command.wait(_WAIT_MILLISECONDS)
        if callable(progress) and (now := command.progress()) and now != told:
            told = now
            progress(Progress(json.loads(now)))
        if report is not None:
            return report


def _stop(command: _native.Command, cause: BaseException) -> None:
    """Waits until the servers have stopped too. A second Ctrl-C ends the wait."""
    command.cancel()
    report = json.loads(_follow(command, False, None))
    vars(cause)["_rowhaul_report"] = Report(report)
    cause.add_note(f"rowhaul: {report.get('error', 'the run had finished, and its rows stay')}")


def report_behind(cause: BaseException) -> Report | VerifyReport | None:
    """Of the run that failed with this exception, or was stopped by it."""
    return cause.report if isinstance(cause, Error) else vars(cause).get("_rowhaul_report")


def call(
    function: str,
    arguments: Mapping[str, object],
    keywords: Mapping[str, object],
    report_type: type[AnyReport],
    progress: ProgressChoice,
    cancel: threading.Event | None,
    *,
    fixed: Mapping[str, str] | None = None,
    start: Callable[[_native.Request], _native.Command] = _native.Command,
) -> AnyReport:
    """`function` is the name of a command, such as "copy"."""
    if not (isinstance(progress, bool) or callable(progress)):
        raise ArgumentError("progress takes True, False or a function")
    request = request_for(function, arguments, keywords, draws=progress is True, fixed=fixed)
    with typed_errors(function):
        command = start(request)
    try:
        fields: dict[str, Any] = json.loads(_follow(command, progress, cancel))
    except BaseException as cause:
        _stop(command, cause)
        raise
    if "error" in fields:
        fields["error"] = with_keywords(function, fields["error"])
    report = cast(AnyReport, report_type(fields))
    if report.error is not None:
        raise error_of(report.error_kind or report.status, report.error, report)
    return report

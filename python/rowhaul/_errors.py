"""One exception for each kind of failure."""

from rowhaul._reports import Report, VerifyReport


class Error(Exception):
    """A run failed. `report` is its report, if it got that far."""

    def __init__(self, message: str, report: Report | VerifyReport | None = None) -> None:
        super().__init__(message)
        self.report = report


class UsageError(Error, ValueError):
    """A mistake in the call or in the project file."""


class ArgumentError(UsageError, TypeError):
    """An unknown keyword, or a value of the wrong type."""


class BadRowError(Error):
    """A value cannot arrive exactly, or the target refuses its row."""


class DuplicateError(BadRowError):
    """A row's key is there already."""


class OrphanError(BadRowError):
    """A row refers to one that is not there."""


class PermissionDeniedError(Error):
    """The user lacks a privilege."""


class TransientError(Error):
    """A fault that may pass, such as a lost connection or a deadlock."""


class ExhaustedError(Error):
    """A server, or this machine, ran out of disk or memory."""


class BusyError(Error):
    """Another load holds the table. This one did nothing."""


class CancelledError(Error):
    """The run was stopped through `cancel`."""


class TimedOutError(Error):
    """The run was stopped at its `timeout`."""


_BY_KIND: dict[str, type[Error]] = {
    "usage": UsageError,
    "bad_row": BadRowError,
    "duplicate": DuplicateError,
    "orphan": OrphanError,
    "permission": PermissionDeniedError,
    "transient": TransientError,
    "exhausted": ExhaustedError,
    "busy": BusyError,
    "cancelled": CancelledError,
    "timeout": TimedOutError,
}


def error_of(kind: str, message: str, report: Report | VerifyReport | None = None) -> Error:
    return _BY_KIND.get(kind, Error)(message, report)


for _class in (Error, ArgumentError, *_BY_KIND.values()):
    _class.__module__ = "rowhaul"

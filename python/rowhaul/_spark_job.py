"""The Spark job that loads a plan's shards, one in each task."""

import json
import os
import re
import tempfile
import threading
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, wait
from typing import Any

from rowhaul import _native, shard
from rowhaul._errors import Error, error_of
from rowhaul._reports import Report

# Spark hands a task's exception to the driver as text. In that, JSON follows this mark.
_MARK = "rowhaul failed: "


class _Orphaned(threading.Event):
    """Is set once the process that started this one has died."""

    def __init__(self) -> None:
        super().__init__()
        self._parent = os.getppid()

    def is_set(self) -> bool:
        return os.getppid() != self._parent


def load(plan: str, number: int, options: Mapping[str, Any]) -> Report:
    """Runs within the executor's Python worker, so the load cannot outlive that."""
    # A file without a name, since Spark ends a task by killing it.
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(plan.encode())
        path = f"/dev/fd/{file.fileno()}"
        return shard.run(path, number, progress=False, cancel=_Orphaned(), **options)


def _task(plan: str, options: Mapping[str, object]) -> Callable[[int], int]:
    """Its function gives a shard's retries.

    That travels as code and names nothing of this module, so it also runs where rowhaul is missing.
    """
    version, mark = _native.version, _MARK

    def load_shard(number: int) -> int:
        import json
        import socket
        import sys

        def failure(kind: str, message: str, **fields: object) -> Exception:
            return RuntimeError(mark + json.dumps(fields | {"error_kind": kind, "error": message}))

        def unfit(problem: str) -> Exception:
            return failure(
                "usage",
                f"{problem} in {sys.executable} on the executor {socket.gethostname()}; install "
                f"rowhaul {version}, which the driver has, for the Python of every executor",
                status="usage",
            )

        try:
            import rowhaul
        except ImportError as error:
            raise unfit(f"rowhaul cannot be imported ({error})") from None
        if (found := getattr(rowhaul, "__version__", "of no known version")) != version:
            raise unfit(f"there is rowhaul {found}")
        from pyspark import TaskContext

        from rowhaul._spark_job import load

        try:
            return load(plan, number, {**options, "jobs": TaskContext.get().cpus()}).retries
        except rowhaul.Error as error:
            report = error.report or rowhaul.Report({"status": "usage"})
            kind = report.error_kind or report.status
            raise failure(kind, f"shard {number}: {error}", status=report.status) from None

    return load_shard


def _typed(failure: Exception) -> Error:
    """The error of the task that made Spark give up, or else Spark's own reason."""
    text = str(failure)
    if found := re.search(_MARK + "(?={)", text):
        fields = json.JSONDecoder().raw_decode(text, found.end())[0]
    else:
        reason = re.search(r"^: [\w.]+: (.*)", text, re.MULTILINE)
        message = f"the Spark job failed: {reason[1] if reason else text}"
        fields = {"status": "failed", "error_kind": "failed", "error": message}
    empty = {"seconds": 0.0, "retries": 0, "tables": [], "notes": [], "left_behind": []}
    return error_of(fields["error_kind"], fields["error"], Report(empty | fields))


class SparkJob:
    """Runs on a thread of `threads`. Its `outcome` is the number of retries within the shards."""

    def __init__(
        self, context: Any, threads: Executor, plan: str, options: Mapping[str, object]
    ) -> None:
        from pyspark import inheritable_thread_target

        self._context = context
        self._tag = f"rowhaul-{uuid.uuid4().hex}"
        # The job keeps the caller's group and scheduler pool.
        run = inheritable_thread_target(self._run)
        self.outcome: Future[int] = threads.submit(run, plan, options)

    def _run(self, plan: str, options: Mapping[str, object]) -> int:
        fields = json.loads(plan)
        self._context.addJobTag(self._tag)
        self._context.setJobDescription(f"rowhaul {fields['id']}: from {fields['source_name']}")
        shards = self._context.parallelize(range(fields["shards"]), fields["shards"])
        try:
            return sum(shards.map(_task(plan, options)).collect())
        except Exception as failure:
            raise _typed(failure) from failure

    def cancel(self) -> None:
        # Spark ignores the request until the job has been submitted.
        while not self.outcome.done():
            self._context.cancelJobsWithTag(self._tag)
            wait([self.outcome], timeout=0.2)

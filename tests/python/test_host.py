"""What the module does to the process that it runs in: signals, the terminal, and the end."""

import os
import pty
import signal

import pytest

from harness.matrix import POSTGRES, routes, sources, targets
from harness.runner import wait_until
from python.support import ASLEEP, ENDLESS, is_asleep, other_sessions, output_of, program

SELECT = f"rowhaul.select(sys.argv[1], {ASLEEP!r})"


@routes([("postgres", "postgres")])
@pytest.mark.parametrize(
    "call",
    [
        f"rowhaul.copy(*sys.argv[1:], query={ASLEEP!r}, into='t')",
        f"list({SELECT})",
        f"import pyarrow; pyarrow.table({SELECT})",
        f"import polars; polars.DataFrame({SELECT})",
        f"rowhaul.write({SELECT}, sys.argv[2], 't')",
    ],
    ids=["copy", "batches", "pyarrow", "polars", "write"],
)
def test_ctrl_c_stops_the_server_too(source, target, call):
    code = f"""
        import time
        try:
            try:
                {call}
            except Exception:
                # An Arrow consumer may first raise an error of its own.
                time.sleep(0)
        except KeyboardInterrupt:
            print("interrupted")
            time.sleep(60)
    """
    with program(code, source.address, target.address) as process:
        wait_until(lambda: is_asleep(source))
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "interrupted\n"
        wait_until(lambda: other_sessions(source) == other_sessions(target) == 0)
    assert target.names() == []


@targets(POSTGRES)
def test_ctrl_c_within_a_producer(target):
    code = """
        import pyarrow, signal
        batch = pyarrow.record_batch({"n": range(50_000)})
        def batches():
            yield batch
            signal.raise_signal(signal.SIGINT)
        try:
            stream = pyarrow.RecordBatchReader.from_batches(batch.schema, batches())
            rowhaul.write(stream, sys.argv[1], "t", progress=False)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert output_of(code, target.address) == "interrupted"
    assert target.names() == []


@sources(POSTGRES)
@pytest.mark.parametrize("consumer", ["list", "polars.DataFrame"])
def test_other_threads_run_while_it_waits(source, consumer):
    code = f"""
        import polars, psycopg, threading, time
        other = psycopg.connect(sys.argv[1], autocommit=True)
        other.execute("SELECT pg_advisory_lock(1)")
        threading.Timer(0.5, other.close).start()
        sql = "SELECT 1 AS n FROM pg_advisory_lock(1) UNION ALL SELECT 2"
        print(len({consumer}(rowhaul.select(sys.argv[1], sql, batch_rows=1))))
    """
    assert output_of(code, source.address) == "2"


@routes([("postgres", "mysql")])
def test_it_leaves_the_process_as_it_was(source, target, items):
    code = """
        import locale, os, signal
        def state():
            # The C library takes two signals of its own with the first thread.
            lines = [line.split() for line in open("/proc/thread-self/status")]
            masks = [int(line[1], 16) % 2**31 for line in lines if line[0] in KINDS]
            return masks, locale.setlocale(locale.LC_ALL), dict(os.environ), os.fstat(1).st_ino
        KINDS = ("SigBlk:", "SigIgn:", "SigCgt:")
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        before = state()
        rowhaul.copy(sys.argv[1], sys.argv[2], progress=False)
        rowhaul.copy(sys.argv[2], "items.parquet", progress=False)
        rowhaul.copy(sys.argv[1], "-", format="csv", where="id = 1", progress=False)
        print(state() == before)
    """
    assert output_of(code, source.address, target.address) == "id,name\n1,item 1\nTrue"


@sources(POSTGRES)
def test_a_program_can_end_with_a_statement_open(source):
    code = f"rows = rowhaul.select(sys.argv[1], {ENDLESS!r}); print(len(next(rows)))"
    assert output_of(code, source.address) == "5000"
    wait_until(lambda: other_sessions(source) == 0)


@pytest.mark.parametrize("progress", [True, False])
def test_bars_on_a_terminal(source, target, items, progress):
    screen, terminal = pty.openpty()
    code = f"rowhaul.copy(*sys.argv[1:], progress={progress}); print('end', file=sys.stderr)"
    with program(code, source.address, target.address, stderr=terminal) as process:
        assert process.wait(60) == 0
    shown = b""
    while b"end" not in shown:
        shown += os.read(screen, 10_000)
    os.close(terminal)
    os.close(screen)
    assert (b"rows/s" in shown) == progress

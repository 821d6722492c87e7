"""Runs one whole command and says what it cost."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.servers import PASSWORD

LAUNCHER = Path(__file__).with_name("launcher.py")
TIMEOUT_SECONDS = 1800


class Failure(Exception):
    """A contender did not do its job; the text says how."""


class TimedOut(Failure):
    """It was stopped."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # of the command and its children, not of the servers
    peak_mib: float  # of the largest of those processes
    server_cpu_seconds: float = 0


def measure(command: Sequence[str], exit_code: int = 0, limit: float = TIMEOUT_SECONDS) -> Cost:
    with tempfile.NamedTemporaryFile("r") as usage_file:
        launch: list[str | Path] = [sys.executable, "-I", "-S", LAUNCHER, usage_file.name]
        output = run_in_group([*launch, *command], limit)
        usage = usage_file.read().split()
    if not usage:
        raise Failure(f"did not start: {last_words(output)}")
    code, seconds, cpu_seconds, peak_kib = usage
    if int(code) != exit_code:
        raise Failure(f"exit code {code}, not {exit_code}: {last_words(output)}")
    return Cost(float(seconds), float(cpu_seconds), int(peak_kib) / 1024)


def run_in_group(command: Sequence[str | Path], limit: float = TIMEOUT_SECONDS) -> str:
    """Returns the output. The process group lets a timeout or Ctrl-C end a whole pipeline."""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,
    ) as process:
        try:
            return process.communicate(timeout=limit)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            raise TimedOut(f"stopped after {limit:.0f} s") from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def last_words(output: str) -> str:
    plain = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", output).replace(PASSWORD, "***")
    return " ".join(plain.split())[-400:]


def cpu_of_server(pid: int) -> float:
    """Seconds used so far by a process and by its children, ended or not."""
    ticks = 0
    for process in [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
        with contextlib.suppress(OSError):
            after_name = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, after_name[11:15]))  # utime, stime, cutime and cstime
    return ticks / os.sysconf("SC_CLK_TCK")

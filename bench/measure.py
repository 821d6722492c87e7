"""Runs one whole command and says what it cost."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

LAUNCHER = Path(__file__).with_name("launcher.py")
TIMEOUT_SECONDS = 1800


class Failure(Exception):
    """A contender did not do its job; the text says how."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # of the command and its children, not of the servers
    peak_mib: float  # of the largest of those processes


def measure(command: Sequence[str], exit_code: int = 0) -> Cost:
    with tempfile.NamedTemporaryFile("r") as usage_file:
        output = run_in_group([sys.executable, "-I", "-S", LAUNCHER, usage_file.name, *command])
        usage = usage_file.read().split()
    if not usage:
        raise Failure(f"did not start: {last_words(output)}")
    code, seconds, cpu_seconds, peak_kib = usage
    if int(code) != exit_code:
        raise Failure(f"exit code {code}, not {exit_code}: {last_words(output)}")
    return Cost(float(seconds), float(cpu_seconds), int(peak_kib) / 1024)


def run_in_group(command: Sequence[str | Path]) -> str:
    """Returns the output. The process group lets a timeout or Ctrl-C end a whole pipeline."""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,
    ) as process:
        try:
            return process.communicate(timeout=TIMEOUT_SECONDS)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            raise Failure(f"still running after {TIMEOUT_SECONDS} s") from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def last_words(output: str) -> str:
    return " ".join(output.split())[-400:]

"""The processes of the tests' own cluster."""

import contextlib
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Process:
    pid: int
    state: str
    parent: int
    command: str


def processes_of(cluster):
    """Those that are alive, by pid. The master, each worker and the driver lead a session."""
    sessions = {process.pid for process in cluster.processes.values()}
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent, _, session = (folder / "stat").read_text().rpartition(")")[2].split()[:4]
            if int(session) in sessions and state != "Z":
                command = (folder / "cmdline").read_text(errors="replace")
                found[int(folder.name)] = Process(int(folder.name), state, int(parent), command)
    return found


def stopped_in(cluster):
    return [process for process in processes_of(cluster).values() if process.state == "T"]


def executor_of(cluster, process):
    everyone = processes_of(cluster)
    while "CoarseGrainedExecutorBackend" not in process.command:
        process = everyone[process.parent]
    return process

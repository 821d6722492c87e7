"""Usage: launcher.py USAGE_FILE COMMAND...; writes the command's cost to the file.

Linux starts a child's peak RSS at its parent's. This process stands between the benchmark and
the command, and imports next to nothing, so that the figure is the command's own.
"""

import os
import signal
import sys
import time


def main() -> None:
    usage_file, *command = sys.argv[1:]
    start = time.perf_counter()
    # Python ignores SIGPIPE, and the command must not inherit that.
    child = os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE])
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    with open(usage_file, "w") as file:
        cpu_seconds = usage.ru_utime + usage.ru_stime
        print(os.waitstatus_to_exitcode(status), seconds, cpu_seconds, usage.ru_maxrss, file=file)


if __name__ == "__main__":
    main()

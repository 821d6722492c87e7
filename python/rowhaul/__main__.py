"""`python -m rowhaul` becomes the native program."""

import os
import signal
import sys

from rowhaul._program import program

if __name__ == "__main__":
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program(), ["rowhaul", *sys.argv[1:]])

import contextlib
import os
import subprocess
import sys
import textwrap

from harness.servers import ROOT

PACKAGE_FOLDER = ROOT / "build/python"
ENDLESS = "SELECT generate_series(1, 2000000000) AS n"
ASLEEP = "SELECT 1 AS n FROM pg_sleep(600)"


@contextlib.contextmanager
def program(code, *arguments, folder=PACKAGE_FOLDER, **streams):
    """A Python of its own, which has imported rowhaul and sys."""
    words = [sys.executable, "-uc", "import rowhaul, sys\n" + textwrap.dedent(code), *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    environment = os.environ | {"PYTHONPATH": str(folder)}
    with subprocess.Popen(words, env=environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def output_of(code, *arguments, folder=PACKAGE_FOLDER):
    with program(code, *arguments, folder=folder) as process:
        stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, stderr) == (0, "")
    return stdout.strip()


def other_sessions(postgres, condition="true"):
    return postgres.value(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        f"AND backend_type = 'client backend' AND pid <> pg_backend_pid() AND {condition}"
    )


def is_asleep(postgres):
    return other_sessions(postgres, "wait_event = 'PgSleep'") > 0

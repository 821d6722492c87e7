"""Work that the released 0.3.0 begins, and this build finishes."""

import contextlib

import pytest

from harness.servers import ROOT
from serve.conftest import serve  # noqa: F401
from sync.conftest import log_server  # noqa: F401

RELEASED = ROOT / "build/released/bin/rowhaul"


@pytest.fixture
def released(rowhaul):
    """Within it, `rowhaul` runs that version."""
    assert RELEASED.is_file(), f"{RELEASED} was not found: run ./dev released"

    @contextlib.contextmanager
    def use():
        current, rowhaul.program = rowhaul.program, RELEASED
        yield
        rowhaul.program = current

    return use

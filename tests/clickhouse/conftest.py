import pytest

from harness.http_front import Front


@pytest.fixture
def front(target):
    """Stands between rowhaul and the target's server."""
    with Front(target.server.port) as started:
        target.url = target.url.replace(f":{target.server.port}/", f":{started.port}/")
        yield started

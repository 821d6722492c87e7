import functools
import random

import pytest

pytest.register_assert_rewrite("faults.loads")

from faults.loads import Load  # noqa: E402
from faults.proxy import Proxy  # noqa: E402


@pytest.fixture
def chance(request):
    """Random numbers that depend only on the test's name."""
    return random.Random(request.node.name)


@pytest.fixture
def prepare(rowhaul, source, target, chance):
    """Sets up a load of one of the kinds in `loads.POINTS`."""
    return functools.partial(Load, rowhaul, source, target, chance)


@pytest.fixture
def proxy_to(source, target):
    """Makes proxies, which close before the databases are dropped."""
    proxies = []

    def make(database):
        proxies.append(Proxy(database))
        return proxies[-1]

    yield make
    for proxy in proxies:
        proxy.close()

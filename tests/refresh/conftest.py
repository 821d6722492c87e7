import pytest

from loading.conftest import session  # noqa: F401
from refresh.support import Refresh


@pytest.fixture
def load(rowhaul, source, target):
    return Refresh(rowhaul, source, target)

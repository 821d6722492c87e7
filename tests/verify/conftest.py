import pytest

pytest.register_assert_rewrite("verify.support")

from verify.support import Verify  # noqa: E402


@pytest.fixture
def verify(rowhaul, source, target):
    return Verify(rowhaul, source, target)

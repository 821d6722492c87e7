import copy

import pytest

from loading.support import Load


@pytest.fixture
def load(rowhaul, source, target, write):
    return Load(rowhaul, source, target, write)


@pytest.fixture
def session(new_database):
    """Opens another connection to a database, as its application would, for one test."""
    opened = []

    def open_session(database):
        other = copy.copy(database)
        other.connection = database.connect()
        opened.append(other)
        return other

    yield open_session
    for other in opened:
        other.connection.close()

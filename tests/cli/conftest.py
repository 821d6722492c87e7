import pytest


@pytest.fixture
def items(source):
    """Makes the table `items` in the source, and gives its rows."""
    rows = [(1, "EU", 10), (2, "US", 20), (3, "EU", 30), (4, None, 40)]
    source.create("items", "id integer PRIMARY KEY, region varchar(9), total integer", rows)
    return rows

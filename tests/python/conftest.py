import os
import sys

import pytest

from harness.runner import Rowhaul
from python.support import PACKAGE_FOLDER

sys.path.insert(0, str(PACKAGE_FOLDER))


@pytest.fixture(autouse=True)
def surroundings(tmp_path, dead_port, monkeypatch):
    """The module runs in this process, as cut off from its user's settings as the program is."""
    for name in [name for name in os.environ if name.startswith(("PG", "MYSQL"))]:
        monkeypatch.delenv(name)
    for name, value in Rowhaul(tmp_path, dead_port).environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def items(source):
    """Makes the table `items` in the source, with the ids 1 to 10."""
    rows = [(n, f"item {n}") for n in range(1, 11)]
    source.create("items", "id integer PRIMARY KEY, name varchar(50)", rows)
    return rows

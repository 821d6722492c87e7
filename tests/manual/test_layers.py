"""What the architecture page says of the sources, beyond what the build enforces."""

import re

from harness.servers import ROOT

SOURCES = ROOT / "src"
STATEMENT = re.compile(
    r'"\s*(SELECT .*FROM|SELECT [{1]|INSERT INTO|UPDATE \S+ SET|DELETE FROM'
    r"|(CREATE|ALTER|DROP) (TABLE|INDEX|SCHEMA) |PRAGMA )"
)


def files_outside(*folders):
    files = [
        file for file in SOURCES.rglob("*.?pp") if file.parts[len(SOURCES.parts)] not in folders
    ]
    assert len(files) > 100
    return files


def test_sql_is_written_only_by_its_library_and_the_connectors():
    assert STATEMENT.search((SOURCES / "sql/select.cpp").read_text())
    found = [
        file for file in files_outside("sql", "connectors") if STATEMENT.search(file.read_text())
    ]
    assert found == []


def test_a_folder_fits_on_a_screen():
    for folder in [SOURCES, *filter(lambda path: path.is_dir(), SOURCES.rglob("*"))]:
        assert len({path.name.split(".")[0] for path in folder.iterdir()}) <= 24, folder

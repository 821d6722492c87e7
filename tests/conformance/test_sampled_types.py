"""A large SQLite table's types are chosen by its ends, and must be those that all rows need."""

import pytest

from harness.matrix import SERVERS, targets

COLUMNS = "id INTEGER PRIMARY KEY, n INTEGER, price DECIMAL(9,2), day DATE, code VARCHAR(4)"
STRAYS = {
    "text_among_integers": "n = 'n/a'",
    "fraction_among_integers": "n = 1.5",
    "finer_decimal": "price = 1.005",
    "wider_decimal": "price = 123456789012",
    "midnight_among_dates": "day = '2020-01-02 00:00:00'",
    "longer_text": "code = 'longer'",
    "blob_among_text": "code = x'6162'",
}


@pytest.fixture(autouse=True)
def large(source):
    source.create("large", COLUMNS, [(n, n, 1.25, "2020-01-02", "abc") for n in range(1, 1001)])


@targets(SERVERS)
def test_regular_rows_are_read_once(copy, target):
    assert copy.ok("--chunk-rows", 100).report["retries"] == 0
    assert target.value("SELECT sum(n) FROM large") == 500500


@targets(SERVERS)
@pytest.mark.parametrize("stray", STRAYS)
def test_a_stray_in_the_middle_gives_what_a_whole_profile_does(
    copy, rowhaul, source, target, new_database, stray
):
    source.run(f"UPDATE large SET {STRAYS[stray]} WHERE id = 555")
    unsampled = new_database(target.engine)
    assert rowhaul.copy(source, unsampled).ok().report["retries"] == 0

    result = copy.ok("--chunk-rows", 100)

    assert result.report["retries"] == 1
    assert result.tables["large"]["written"] == 1000
    assert target.state() == unsampled.state()

"""Generated rows go from PostgreSQL to each engine and back, unchanged."""

from datetime import UTC
from decimal import Decimal

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from harness.matrix import POSTGRES, both_writes, pairs
from harness.runner import Copy
from harness.values import assert_rows


def integers(bits):
    return st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def floats(width):
    # Adding zero turns -0.0, which some engines refuse, into 0.0.
    return st.floats(allow_nan=False, allow_infinity=False, width=width).map(lambda x: x + 0.0)


def decimals(precision, scale):
    digits = st.integers(1 - 10**precision, 10**precision - 1)
    return digits.map(lambda number: Decimal(f"{number}e-{scale}"))


COLUMNS = {
    "smallint": integers(16),
    "bigint": integers(64),
    "boolean": st.booleans(),
    "real": floats(32),
    "float8": floats(64),
    "numeric(15,4)": decimals(15, 4),
    "numeric(38,10)": decimals(38, 10),
    "numeric(65,30)": decimals(65, 30),
    "date": st.dates(),
    "time": st.times(),
    "timestamp": st.datetimes(),
    "timestamptz": st.datetimes(timezones=st.just(UTC)),
    "text": st.text(
        st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("\\\t\n'")
    ),
    "bytea": st.binary(),
}
ROWS = st.lists(
    st.tuples(*(st.one_of(values, values, st.none()) for values in COLUMNS.values())),
    min_size=8,
    max_size=30,
)


@pairs(POSTGRES)
@both_writes
# Each example runs the program twice, which is too slow to shrink.
@settings(
    max_examples=6,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(values=ROWS)
def test_there_and_back(copy, rowhaul, source, target, write, values):
    # The databases are shared by all examples.
    for database in (source, target):
        database.run("DROP TABLE IF EXISTS samples")
    rows = [(number, *row) for number, row in enumerate(values)]
    columns = [f"c{number} {declared}" for number, declared in enumerate(COLUMNS)]
    source.create("samples", ", ".join(["id integer PRIMARY KEY", *columns]), rows)
    copy.ok()
    assert_rows(target, "samples", rows)
    source.run("DELETE FROM samples")
    Copy(rowhaul, target, source, write).ok()
    assert_rows(source, "samples", rows)

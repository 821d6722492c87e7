"""Runs tests of the other suites again, with ClickHouse as their target or their source."""

import functools

from harness.borrowing import borrow_on
from harness.matrix import sources, targets

type Routes = list[tuple[str, str]]

into_clickhouse = targets(["clickhouse"])
from_clickhouse = sources(["clickhouse"])


def route_into(own: Routes) -> Routes:
    """From the source that the test has for PostgreSQL, whose SQL the harness translates."""
    source, _ = max(
        own, key=lambda pair: (pair[0] not in ("duckdb", "mysql"), pair[1] == "postgres")
    )
    return [(source, "clickhouse")]


def route_from(own: Routes) -> Routes:
    _, target = max(
        own, key=lambda pair: (pair[1] not in ("duckdb", "mysql"), pair[0] == "postgres")
    )
    return [("clickhouse", target)]


borrow = functools.partial(borrow_on, route_into)
#: A module cannot borrow one test both ways, since the two would have one name.
borrow_as_source = functools.partial(borrow_on, route_from)

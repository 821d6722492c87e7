"""Sample columns, many to a table, so that one copy checks them all."""

import itertools
import struct
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from harness.databases import Database
from harness.runner import Copy, Result
from harness.values import Json, assert_rows


class Sql:
    """A value given as SQL, with what it should become: `default`, unless its engine is named."""

    def __init__(self, text: str, default: Any, **by_target: Any) -> None:
        self.text = text
        self.meant = {"default": default, **by_target}


def literal(text: str, **by_target: Any) -> Sql:
    """A value given in its text form, which is also how it arrives unless said otherwise."""
    return Sql("'" + text.replace("'", "''") + "'", **{"default": text, **by_target})


class Sample:
    """A column. Its type is `default`, unless its engine is named; None leaves it out."""

    def __init__(self, name: str, default: str | None, values: Iterable, **by_source: Any) -> None:
        self.name = name
        self.types = {"default": default, **by_source}
        self.values = list(values)


def single(number: float) -> float:
    return struct.unpack("f", struct.pack("f", number))[0]


def bindable(value: Any, source: Database) -> Any:
    if isinstance(value, Json):
        return value.text
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC)
    if source.engine == "sqlite" and isinstance(value, Decimal | date | time):
        return str(value)
    return value


def load(source: Database, samples: Iterable[Sample]) -> list[tuple]:
    """Makes the table `samples`. Gives its rows, the last of which is all NULL but for its id."""
    present = [sample for sample in samples if source.pick(**sample.types) is not None]
    columns = [f"{sample.name} {source.pick(**sample.types)}" for sample in present]
    source.create("samples", ", ".join(["id integer PRIMARY KEY", *columns]))
    values = itertools.zip_longest(*([*sample.values, None] for sample in present))
    rows = [(number, *row) for number, row in enumerate(values, 1)]
    for row in rows:
        terms = [value.text if isinstance(value, Sql) else source.placeholder for value in row]
        bound = [bindable(value, source) for value in row if not isinstance(value, Sql)]
        source.connection.cursor().execute(f"INSERT INTO samples VALUES ({','.join(terms)})", bound)
    return rows


def assert_arrived(target: Database, rows: list[tuple]) -> None:
    def meant(value: Any) -> Any:
        return target.pick(**value.meant) if isinstance(value, Sql) else value

    assert_rows(target, "samples", [[meant(value) for value in row] for row in rows])


def assert_copied(copy: Copy, *samples: Sample) -> Result:
    rows = load(copy.source, samples)
    result = copy.ok()
    assert_arrived(copy.target, rows)
    assert result.tables["samples"]["written"] == len(rows)
    return result


def types_of(database: Database, table: str = "samples") -> dict[str, str]:
    return {name: column.type for name, column in database.columns(table).items()}


BAD_ID = 7654321
#: What the refusal of the value that `plant` made must name.
PLANTED = ("readings", "tricky", BAD_ID)


def plant(source: Database, declared: str, bad: str, good: str = "NULL") -> None:
    """Makes a table with one awkward value, given as SQL, among harmless rows."""
    source.create("readings", f"id integer PRIMARY KEY, tricky {declared}")
    source.run(f"INSERT INTO readings VALUES (1, {good}), ({BAD_ID}, {bad}), (9000000, {good})")


def assert_planted(target: Database, meant: Any, good: Any = None) -> None:
    assert_rows(target, "readings", [(1, good), (BAD_ID, meant), (9000000, good)])

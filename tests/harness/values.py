"""Compares what a client reads with the value that was meant, in each engine's own form."""

import json
import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any

from harness.databases import Database

CLOCK = r"\d\d:\d\d:\d\d(\.\d{1,6})?"
CALENDAR = r"\d{4}-\d\d-\d\d"
brief = reprlib.Repr(maxstring=90, maxother=90, maxlong=110).repr


@dataclass(frozen=True)
class Json:
    """A document, whatever its spacing and order of keys."""

    text: str


@dataclass(frozen=True)
class Bits:
    """A bit string, in a bit type or as text."""

    digits: str


class AnyOf:
    def __init__(self, *choices: Any) -> None:
        self.choices = choices

    def __repr__(self) -> str:
        return " or ".join(map(repr, self.choices))


def parse_json(text: str) -> Any:
    def number(digits: str) -> tuple[str, Decimal]:
        # Tagged, because Python finds 1 equal to True.
        return ("number", Decimal(digits))

    return json.loads(text, parse_float=number, parse_int=number)


def parse_span(text: str) -> timedelta | None:
    found = re.fullmatch(r"(-?)(\d{2,}):(\d\d):(\d\d)(?:\.(\d{1,6}))?", text)
    if not found:
        return None
    sign, hours, minutes, seconds, fraction = found.groups("")
    span = timedelta(
        hours=int(hours),
        minutes=int(minutes),
        seconds=int(seconds),
        microseconds=int(fraction.ljust(6, "0")),
    )
    return -span if sign else span


def same_decimal(meant: Decimal, found: Any, family: str) -> bool:
    if isinstance(found, float) and family != "sqlite":
        return False
    try:
        number = Decimal(str(found))
    except InvalidOperation:
        return False
    return number == meant or (number.is_nan() and meant.is_nan())


def same_moment(meant: datetime, found: Any, family: str) -> bool:
    if family == "sqlite":
        form = f"{CALENDAR} {CLOCK}" + (r"\+00:00" if meant.tzinfo else "")
        return bool(re.fullmatch(form, str(found))) and datetime.fromisoformat(found) == meant
    if family in ("mysql", "duckdb", "iceberg", "clickhouse") and meant.tzinfo:
        return found == meant.astimezone(UTC).replace(tzinfo=None)
    return found == meant


def same_span(meant: timedelta, found: Any, family: str) -> bool:
    if isinstance(found, time) or (family in ("sqlite", "iceberg") and isinstance(found, str)):
        found = parse_span(str(found))
    return found == meant


def same(meant: Any, found: Any, family: str) -> bool:
    if isinstance(meant, AnyOf):
        return any(same(choice, found, family) for choice in meant.choices)
    if meant is None or found is None:
        return meant is found
    match meant:
        case bool():
            has_booleans = family in ("postgres", "duckdb", "iceberg", "clickhouse")
            return found is meant if has_booleans else repr(found) == repr(int(meant))
        case int():
            return type(found) in (int, Decimal) and found == meant
        case float():
            return isinstance(found, float) and found.hex() == meant.hex()
        case Decimal():
            return same_decimal(meant, found, family)
        case datetime():
            return same_moment(meant, found, family)
        case date():
            return found == (meant.isoformat() if family == "sqlite" else meant)
        case time():
            return same_span(parse_span(str(meant)), found, family)
        case timedelta():
            return same_span(meant, found, family)
        case Json():
            return isinstance(found, str) and parse_json(found) == parse_json(meant.text)
        case bytes() if family == "clickhouse" and isinstance(found, str):
            return found.encode() == meant
        case Bits() if family == "mysql" and isinstance(found, bytes):
            return int.from_bytes(found) == int(meant.digits, 2)
        case Bits():
            return found == meant.digits
    return type(found) is type(meant) and found == meant


def assert_rows(database: Database, table: str, meant: Sequence[Sequence[Any]]) -> None:
    """The table holds exactly these rows, in the order of its first column."""
    names = list(database.columns(table))
    found = database.rows(table)
    assert len(found) == len(meant), f"{table} has {len(found)} rows, not {len(meant)}"
    faults = [
        f"{name} of row {brief(wanted[0])}: {brief(got)}, not {brief(value)}"
        for wanted, row in zip(meant, found, strict=True)
        for name, value, got in zip(names, wanted, row, strict=True)
        if not same(value, got, database.family)
    ]
    assert not faults, "; ".join(faults[:20])

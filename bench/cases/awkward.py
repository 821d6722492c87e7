"""Who bends what: a few awkward values, copied by each tool with the race's settings, untimed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal

from bench.databases import DATABASE_ERRORS
from bench.lab import Lab
from bench.measure import Failure, measure
from bench.peers.peer import Job, Target
from bench.race import tools
from bench.tables import Column, Table
from bench.trial import Contender, Trial

LIMIT_SECONDS = 60


@dataclass(frozen=True)
class Kind:
    """A column and its values. A kind that MariaDB lacks is compared as PostgreSQL's text."""

    name: str
    pg: str
    mariadb: str | None
    values: Sequence[object]


KINDS = (
    Kind("whole", "bigint", "bigint", [2**63 - 1, -(2**63)]),
    Kind(
        "exact",
        "decimal(38,10)",
        "decimal(38,10)",
        [Decimal("1234567890123456789012345678.0123456789"), Decimal("-0.0000000001")],
    ),
    Kind("inexact", "double precision", "double", [0.1 + 0.2, 1e-300]),
    Kind("day", "date", "date", [date(1000, 1, 1), date(9999, 12, 31)]),
    Kind(
        "moment",
        "timestamp",
        "datetime(6)",
        [datetime(2024, 2, 29, 23, 59, 59, 999_999), datetime(1960, 1, 1, 0, 0, 0, 1)],
    ),
    Kind(
        "words",
        "text",
        "text",
        ["", "NULL", "\\N", "  padded  ", "007", "\"a\", 'b' \\ c", "a\tb\r\nc\n", "é 中 🚚"],
    ),
    Kind("bytes", "bytea", "blob", [bytes(range(256)), b""]),
    Kind("unbounded", "numeric", None, ["0.1234567890123456789012345678901234567891"]),
    Kind("special", "real", None, ["NaN", "-Infinity"]),
    Kind("endless", "date", None, ["infinity"]),
    Kind("span", "interval", None, ["1 mon 2 days 00:00:00.000003"]),
    Kind("document", "jsonb", None, ['{"n": 12345678901234567890.1}', "null"]),
)


def cells(kinds: Sequence[Kind]) -> list[tuple[Kind, object]]:
    """One for each row: every value is alone among NULLs."""
    return [(kind, value) for kind in kinds for value in kind.values]


def table_in(database: Target, kinds: Sequence[Kind]) -> Table:
    columns = [Column(k.name, getattr(k, database.engine), "", nullable=True) for k in kinds]
    return Table("awkward", (Column("id", "bigint", ""), *columns), ("id",), len(cells(kinds)))


def fill(source: Target, kinds: Sequence[Kind]) -> None:
    source.drop()
    source.create()
    source.execute(table_in(source, kinds).create(with_key=True))
    with source.server.connect(source.name) as connection, connection.cursor() as cursor:
        for row, (kind, value) in enumerate(cells(kinds)):
            cursor.execute(f"INSERT INTO awkward (id, {kind.name}) VALUES (%s, %s)", (row, value))


def bent(target: Target, kinds: Sequence[Kind]) -> list[str]:
    names = ", ".join(kind.name if kind.mariadb else f"{kind.name}::text" for kind in kinds)
    rows = target.execute(f"SELECT {names} FROM awkward ORDER BY id")
    if len(rows) != len(cells(kinds)):
        raise Failure(f"{len(rows)} of {len(cells(kinds))} rows arrived")
    notes = []
    for (filled, value), row in zip(cells(kinds), rows, strict=True):
        for kind, found in zip(kinds, row, strict=True):
            if without_zone(found) != (sent := value if kind is filled else None):
                notes.append(f"{kind.pg} {shown(sent)} becomes {shown(found)}")
    return list(dict.fromkeys(notes))


def without_zone(value: object) -> object:
    """A tool may declare times to be UTC; that changes the type and not the value."""
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return value


def shown(value: object) -> str:
    if value is None:
        return "NULL"
    text = repr(value) if isinstance(value, str | bytes) else str(value)
    return f"`{text}`" if len(text) <= 48 else f"`{text[:24]}...`"


def contenders_for(
    lab: Lab, source: Target, target: Target, kinds: Sequence[Kind]
) -> dict[str, Contender]:
    # A peer that must be given the target's table gets it from the job.
    job = Job(source, target, (table_in(target, kinds),))
    return {tool.name: tool for tool in tools(lab, job, lambda: fill(source, kinds))}


def awkward(lab: Lab, source: Target, target: Target) -> Trial:
    every = [kind for kind in KINDS if kind.mariadb or source.engine == target.engine]

    def probe(name: str, kinds: Sequence[Kind]) -> list[str]:
        """Halves the columns after a failure, so that one refusal does not hide the rest."""
        peer = contenders_for(lab, source, target, kinds)[name]
        target.drop()
        peer.prepare()
        try:
            measure(peer.command, limit=LIMIT_SECONDS)
            return bent(target, kinds)
        except (Failure, *DATABASE_ERRORS):
            if len(kinds) == 1:
                return [f"fails on the {getattr(kinds[0], source.engine)} column"]
        half = len(kinds) // 2
        return probe(name, kinds[:half]) + probe(name, kinds[half:])

    def probed(peer: Contender) -> Contender:
        return replace(peer, command=["true"], notes=lambda: probe(peer.name, every))

    def check_exact() -> None:
        if notes := bent(target, every):
            raise Failure("; ".join(notes))

    ours, *peers = contenders_for(lab, source, target, every).values()
    return Trial([replace(ours, check=check_exact), *map(probed, peers)], [], rounds=1, timed=False)


def pg_pg(lab: Lab) -> Trial:
    return awkward(lab, lab.postgres("awkward"), lab.postgres("target"))


def mariadb_pg(lab: Lab) -> Trial:
    return awkward(lab, lab.mariadb("awkward"), lab.postgres("target"))


def pg_mariadb(lab: Lab) -> Trial:
    return awkward(lab, lab.postgres("awkward"), lab.mariadb("target"))

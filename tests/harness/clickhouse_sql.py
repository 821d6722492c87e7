"""Turns the SQL that tests write for every engine into ClickHouse's, and its text into values."""

import re
import struct
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from harness.values import parse_span

#: The last line of a table's comment, if no two rows are equal in its sorting key.
UNIQUE_KEY = "[unique key]"
NAME = r"""(?:"(?:[^"\\]|""|\\.)*"|`(?:[^`\\]|\\.)*`|\w+)"""
STRING = r"'(?:[^'\\]|''|\\.)*'"
TOKEN = re.compile(rf"{STRING}|{NAME}|\S", re.DOTALL)
#: Each of these ends a column's type, or the clause before it.
CLAUSES = {
    *("NOT", "NULL", "PRIMARY", "UNIQUE", "DEFAULT", "CHECK", "REFERENCES", "CONSTRAINT"),
    *("GENERATED", "AS", "MATERIALIZED", "ALIAS", "COMMENT", "COLLATE", "FOREIGN"),
}
#: Other engines' types that ClickHouse does not know, or knows as narrower ones.
TYPES = {
    r"serial": "Int32",
    r"bigserial": "Int64",
    r"integer": "Int32",
    r"real|float4": "Float32",
    r"double precision|float8": "Float64",
    r"numeric|decimal": "Decimal(38, 9)",
    r"numeric(\(.*\))": r"Decimal\1",
    r"date": "Date32",
    r"time": "Time64(6)",
    r"time\((\d)\)": r"Time64(\1)",
    r"timestamp|timestamptz|datetime|timestamp with time zone": "DateTime64(6, 'UTC')",
    r"(?:timestamp|timestamptz|datetime)\((\d)\)": r"DateTime64(\1, 'UTC')",
    r"jsonb?|bytea|(?:var)?char\(\d+\)": "String",
    r"uuid": "UUID",
}
BYTES = "[bytes]"
#: What rowhaul puts in the comment of such a column.
MARKS = {r"(timestamp|datetime)(\(\d\))?": "[no time zone]", r"bytea|blob": BYTES}
NEVER_NULL = ("Array(", "Map(", "Tuple(", "Nullable(", "LowCardinality(")
ESCAPES = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"0": b"\0"}


def outermost(text: str) -> Iterator[re.Match[str]]:
    """The tokens that are in no brackets."""
    depth = 0
    for token in TOKEN.finditer(text):
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
        if depth == 0:
            yield token


def split(text: str, separator: str = ",") -> list[str]:
    parts, start = [], 0
    for token in outermost(text):
        if token[0].upper() == separator:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    return [*parts, text[start:].strip()] if text.strip() else []


def unescape(data: bytes) -> bytes:
    return re.sub(rb"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), data, flags=re.DOTALL)


def unquote(name: str) -> str:
    if name[0] not in '"`':
        return name
    return unescape(name[1:-1].replace(name[0] * 2, name[0]).encode()).decode()


def type_for(declared: str) -> str:
    """ClickHouse's own names, which have both cases, stay as they are."""
    if declared.endswith("[]"):
        return f"Array({nullable(type_for(declared[:-2]))})"
    if declared.isupper():
        declared = declared.lower()
    for pattern, replacement in TYPES.items():
        if found := re.fullmatch(pattern, declared):
            return found.expand(replacement)
    return declared


def nullable(declared: str) -> str:
    return declared if declared.startswith(NEVER_NULL) else f"Nullable({declared})"


def clauses_of(text: str) -> tuple[str, dict[str, str]]:
    """What comes before the first clause, and the rest of each clause under its first word."""
    marks = [token for token in outermost(text) if token[0].upper() in CLAUSES]
    starts = [*(mark.start() for mark in marks), len(text)]
    rests = (text[mark.end() : end].strip() for mark, end in zip(marks, starts[1:], strict=True))
    return text[: starts[0]].strip(), dict(zip((m[0].upper() for m in marks), rests, strict=True))


def column_for(definition: str, key: list[str]) -> str:
    name = re.match(NAME, definition)[0]
    declared, clauses = clauses_of(definition[len(name) :])
    is_required = "NOT" in clauses or unquote(name) in map(unquote, key)
    parts = [name, type_for(declared) if is_required else nullable(type_for(declared))]
    if "AS" in clauses:
        clauses["MATERIALIZED"] = re.sub(r"\s*(STORED|VIRTUAL)$", "", clauses["AS"])
    for pattern, mark in MARKS.items():
        if re.fullmatch(pattern, declared, re.IGNORECASE) and "DateTime" not in declared:
            clauses.setdefault("COMMENT", literal(mark))
    kept = ("DEFAULT", "MATERIALIZED", "ALIAS", "COMMENT")
    return " ".join(parts + [f"{word} {clauses[word]}" for word in kept if clauses.get(word)])


def table_for(name: str, definitions: str) -> str:
    """Unique and foreign keys are left out, since ClickHouse has none."""
    key, columns, checks = [], [], []
    for definition in split(definitions):
        column, clauses = clauses_of(definition)
        if column:
            columns.append(definition)
        if "PRIMARY" in clauses:
            listed = clauses["PRIMARY"].partition("(")[2].removesuffix(")")
            key = [re.match(NAME, column)[0]] if column else split(listed)
        if "CHECK" in clauses:
            # Elsewhere a NULL passes.
            label = clauses.get("CONSTRAINT", f"check{len(checks) + 1}")
            checks.append(f"CONSTRAINT {label} CHECK ifNull({clauses['CHECK']}, 1)")
    parts = ", ".join([*(column_for(column, key) for column in columns), *checks])
    order = f"({', '.join(key)}) COMMENT '{UNIQUE_KEY}'" if key else "tuple()"
    return f"CREATE TABLE {name} ({parts}) ENGINE = MergeTree ORDER BY {order}"


def update_for(table: str, change: str, key: list[str]) -> list[str]:
    assignments, *rest = split(change, "WHERE")
    condition = rest[0] if rest else "1"
    pairs = [[side.strip() for side in each.split("=", 1)] for each in split(assignments)]
    if not any(unquote(name) in key for name, _ in pairs):
        return [f"ALTER TABLE {table} UPDATE {assignments} WHERE {condition}"]
    # A mutation cannot change the sorting key.
    values = ", ".join(f"{value} AS {name}" for name, value in pairs)
    return [
        f"CREATE TABLE moved_rows ENGINE = Memory AS SELECT * REPLACE ({values})"
        f" FROM (SELECT * FROM {table} WHERE {condition}) SETTINGS prefer_column_name_to_alias = 1",
        f"ALTER TABLE {table} DELETE WHERE {condition}",
        f"INSERT INTO {table} SELECT * FROM moved_rows",
        "DROP TABLE moved_rows",
    ]


def alteration_for(table: str, action: str) -> str:
    if found := re.fullmatch(r"RENAME TO (.+)", action):
        return f"RENAME TABLE {table} TO {found[1]}"
    if found := re.fullmatch(r"ADD (?!CONSTRAINT|INDEX|PROJECTION)(?:COLUMN )?(.+)", action):
        action = f"ADD COLUMN {column_for(found[1], [])}"
    elif found := re.fullmatch(rf"ALTER (?:COLUMN )?({NAME}) TYPE (.+)", action):
        action = f"MODIFY COLUMN {found[1]} {nullable(type_for(found[2]))}"
    elif found := re.fullmatch(rf"(DROP|RENAME) ({NAME}(?: TO {NAME})?)", action):
        action = f"{found[1]} COLUMN {found[2]}"
    return f"ALTER TABLE {table} {action}"


def with_plain_backslashes(sql: str) -> str:
    """ClickHouse takes a backslash for an escape in a quoted name too."""
    pattern = rf'{STRING}|`(?:[^`\\]|\\.)*`|("[^"]*")'
    return re.sub(pattern, lambda m: m[0].replace("\\", "\\\\") if m[1] else m[0], sql, flags=re.S)


def literal(value: Any) -> str:
    match value:
        case None:
            return "NULL"
        case bool() | int():
            return str(int(value))
        case float():
            return repr(value)
        case Decimal():
            return f"'{value:f}'"
        case datetime() if value.tzinfo:
            return literal(value.astimezone(UTC).replace(tzinfo=None))
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
        case bytes():
            return "'" + "".join(f"\\x{byte:02x}" for byte in value) + "'"
    return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"


def without_wrappers(declared: str) -> str:
    while found := re.fullmatch(r"(?:Nullable|LowCardinality)\((.*)\)", declared, re.DOTALL):
        declared = found[1]
    return declared


def element_of(text: str, declared: str) -> Any:
    data = text.encode(errors="surrogateescape")
    return value_of(b"\\N" if text == "NULL" else data[1:-1] if text[0] == "'" else data, declared)


def value_of(field: bytes, declared: str) -> Any:
    """For a field of TabSeparated. A String is bytes only if it is not UTF-8."""
    if field == b"\\N":
        return None
    kind, _, arguments = without_wrappers(declared).partition("(")
    if kind == "Array":
        elements = split(field[1:-1].decode(errors="surrogateescape"))
        return [element_of(element, arguments[:-1]) for element in elements]
    data = unescape(field) if b"\\" in field and kind not in ("Map", "Tuple") else field
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return data
    match kind.rstrip("0123456789"):
        case "Int" | "UInt":
            return int(text)
        case "Bool":
            return text == "true"
        case "Float" if kind == "Float32":
            return struct.unpack("f", struct.pack("f", float(text)))[0]
        case "Float":
            return float(text)
        case "Decimal":
            return Decimal(text)
        case "Date" if not text.startswith("0000"):
            return date.fromisoformat(text)
        case "DateTime" if not text.startswith("0000"):
            return datetime.fromisoformat(text.removesuffix("Z"))
        case "Time":
            clock = re.sub(r"(\.\d{6})\d+", r"\1", text)
            is_of_day = re.match(r"([01]\d|2[0-3]):", clock)
            return time.fromisoformat(clock) if is_of_day else parse_span(clock)
    return text

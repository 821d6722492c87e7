"""The tables that a tool made, from the target's catalog, and how they differ from the source's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bench.databases import PostgresDatabase
from bench.peers.peer import Target
from bench.tables import Column, Table

POSTGRES_COLUMNS = """
SELECT relname, attname, format_type(atttypid, atttypmod), coalesce(attnum = ANY (indkey), false),
       relpersistence = 'p'
FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
LEFT JOIN pg_index ON indrelid = pg_class.oid AND indisprimary
WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped
ORDER BY attnum"""
MARIADB_COLUMNS = """
SELECT table_name, column_name, column_type, column_key = 'PRI', true
FROM information_schema.columns WHERE table_schema = database() ORDER BY ordinal_position"""
# From the catalogs' spelling of a type to that of tables.py.
SPELLINGS = {
    "^character varying": "varchar",
    "^character": "char",
    "^numeric": "decimal",
    " without time zone": "",
    r"^int\(11\)": "integer",
    r"^bigint\(20\)": "bigint",
}


@dataclass
class Layout:
    types: dict[str, str] = field(default_factory=dict)
    key: set[str] = field(default_factory=set)
    durable: bool = True


def read_layouts(target: Target) -> dict[str, Layout]:
    layouts: dict[str, Layout] = defaultdict(Layout)
    query = POSTGRES_COLUMNS if isinstance(target, PostgresDatabase) else MARIADB_COLUMNS
    for table, column, spelt, in_key, durable in target.execute(query):
        for pattern, ours in SPELLINGS.items():
            spelt = re.sub(pattern, ours, spelt)
        layouts[table].types[column] = spelt
        layouts[table].durable = bool(durable)
        if in_key:
            layouts[table].key.add(column)
    return layouts


def changed_types(table: Table, layout: Layout) -> Iterator[str]:
    """Leaves out whole numbers and text that only got more or less room."""
    for column in table.columns:
        if family(found := layout.types[column.name]) != family(column.type):
            yield f"{column.type} as {found}"


def family(spelt: str) -> str:
    if re.fullmatch(r"(tiny|small|big)?int(eger)?(\(\d+\))?", spelt):
        return "integer"
    return "text" if re.fullmatch(r"(var)?char(\(\d+\))?|(medium|long)?text", spelt) else spelt


def as_declared(table: Table, layout: Layout) -> Table:
    """Reads each column as its source's type, so that 1.50 kept as 1.5 has the same checksum."""

    def cast(column: Column) -> Column:
        if family(layout.types[column.name]) == family(column.type):
            return column
        return replace(column, name=f"CAST({column.name} AS {column.type})")

    return replace(table, columns=tuple(map(cast, table.columns)))

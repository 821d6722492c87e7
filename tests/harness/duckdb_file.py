"""A DuckDB file, read by DuckDB's own Python package."""

import json
import re
import weakref
from pathlib import Path
from typing import Any

import duckdb

from harness.databases import Column, Database, ForeignKey, Index, Row

connections: weakref.WeakSet["Connection"] = weakref.WeakSet()


def free_files() -> None:
    """DuckDB gives a file to one process at a time."""
    for connection in list(connections):
        connection.close()


class Connection:
    """Opens the file again when it is used after `free_files`. It is its own cursor."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.opened: Any = None
        connections.add(self)

    def cursor(self) -> Any:
        if self.opened is None:
            self.opened = duckdb.connect(self.path, config={"threads": 1})
            self.opened.execute("SET TimeZone = 'UTC'")
        return self.opened

    def close(self) -> None:
        if self.opened is not None:
            self.opened.close()
        self.opened = None


class DuckDbDatabase(Database):
    """Tables are those of the schema `main`."""

    engine = family = "duckdb"
    placeholder = "?"
    own_table = "schema_name = 'main' AND table_name = ?"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.url = str(path)
        self.connection = self.connect()
        self.connection.cursor()

    @property
    def address(self) -> str:
        free_files()
        return self.url

    def connect(self) -> Any:
        return Connection(self.path)

    def drop(self) -> None:
        super().drop()
        self.path.unlink(missing_ok=True)

    def pick(self, **choices: Any) -> Any:
        """Its SQL is closest to PostgreSQL's."""
        return super().pick(**{"default": choices.get("postgres")} | choices)

    def create(self, table: str, columns: str, rows: Any = ()) -> None:
        if " serial" in columns:
            self.run(f"CREATE OR REPLACE SEQUENCE {table}_numbers")
        columns = columns.replace(" serial", f" integer DEFAULT nextval('{table}_numbers')")
        columns = re.sub(r"\btime\(\d\)", "time", columns).replace(" at ", ' "at" ')
        super().create(table, columns.replace(" STORED", ""), rows)

    def insert(self, table: str, rows: Any) -> None:
        # Its executemany runs a statement for each row.
        rows = list(rows)
        name = table.replace('"', '""')
        for first in range(0, len(rows), 500):
            some = rows[first : first + 500]
            marks = ", ".join(f"({', '.join('?' * len(row))})" for row in some)
            values = [value for row in some for value in row]
            self.connection.cursor().execute(f'INSERT INTO "{name}" VALUES {marks}', values)

    def exactly(self, column: str, declared: str) -> str:
        forms = {
            "float": "{}::double",
            "uuid": "{}::varchar",
            "timestamp with time zone": "{}::timestamp",
        }
        return forms.get(declared, "{}").format(column)

    def names(self) -> list[str]:
        sql = """SELECT table_name FROM duckdb_tables()
                 UNION ALL SELECT index_name FROM duckdb_indexes()
                 UNION ALL SELECT schema_name FROM duckdb_schemas() WHERE NOT internal"""
        return [name for (name,) in self.query(sql)]

    def tables(self) -> list[str]:
        found = self.query("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'")
        return sorted(name for (name,) in found)

    def columns(self, table: str) -> dict[str, Column]:
        made = self.query(f"SELECT sql FROM duckdb_tables() WHERE {self.own_table}", table)
        sql = f"""SELECT column_name, data_type, is_nullable, coalesce(comment, '')
                  FROM duckdb_columns() WHERE {self.own_table} ORDER BY column_index"""
        return {
            name: Column(
                declared.lower(), nullable, f"{name} {declared} GENERATED" in str(made), comment
            )
            for name, declared, nullable, comment in self.query(sql, table)
        }

    def constraints(self, table: str, kind: str) -> list[Row]:
        sql = f"""SELECT constraint_column_names, referenced_table, referenced_column_names
                  FROM duckdb_constraints() WHERE {self.own_table} AND constraint_type = ?"""
        return self.query(sql, table, kind)

    def primary_key(self, table: str) -> list[str]:
        return [name for row in self.constraints(table, "PRIMARY KEY") for name in row[0]]

    def indexes(self, table: str) -> set[Index]:
        sql = f"""SELECT to_json(expressions::varchar[]), is_unique FROM duckdb_indexes()
                  WHERE {self.own_table}"""
        names = {'"' + name.replace('"', '""') + '"': name for name in self.columns(table)}
        names |= {name: name for name in names.values()}
        made = {
            Index(tuple(names.get(part) for part in json.loads(parts)), unique)
            for parts, unique in self.query(sql, table)
        }
        return made | {Index(tuple(row[0]), True) for row in self.constraints(table, "UNIQUE")}

    def foreign_keys(self, table: str) -> set[ForeignKey]:
        found = self.constraints(table, "FOREIGN KEY")
        return {ForeignKey(tuple(own), parent, tuple(far)) for own, parent, far in found}


def staging_in(folder: Path, project: str = "rowhaul") -> DuckDbDatabase:
    path = folder / ".rowhaul" / "staging" / f"{project}.duckdb"
    assert path.exists()
    return DuckDbDatabase(path)

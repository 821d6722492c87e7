"""Stores and their staff: two tables in a foreign-key cycle, one of which also refers to itself."""

from harness.databases import Database, ForeignKey

STORES = [(1, 12), (2, 11)]
#: The first row's boss comes later, so no order by key satisfies the references.
STAFF = [(11, 2, 13), (12, 1, 11), (13, 1, None)]
KEYS = {
    "stores": {ForeignKey(("manager",), "staff", ("id",), on_update="CASCADE")},
    "staff": {
        ForeignKey(("store",), "stores", ("id",), on_delete="CASCADE"),
        ForeignKey(("boss",), "staff", ("id",), on_delete="SET NULL"),
    },
}


def make_staff(database: Database, filled: bool) -> None:
    tables = {
        "stores": ("id integer PRIMARY KEY, manager integer NOT NULL", STORES),
        "staff": ("id integer PRIMARY KEY, store integer NOT NULL, boss integer", STAFF),
    }
    alterations = []
    for table, (columns, rows) in tables.items():
        clauses = [
            f"FOREIGN KEY ({key.columns[0]}) REFERENCES {key.parent} (id)"
            f" ON DELETE {key.on_delete} ON UPDATE {key.on_update}"
            for key in sorted(KEYS[table])
        ]
        if database.engine == "sqlite":
            columns = ", ".join([columns, *clauses])
        else:
            alterations += [f"ALTER TABLE {table} ADD {clause}" for clause in clauses]
        database.create(table, columns, rows if filled else [])
    database.run(*alterations)


def assert_staff(database: Database) -> None:
    assert (database.rows("stores"), database.rows("staff")) == (STORES, STAFF)
    assert {table: database.foreign_keys(table) for table in KEYS} == KEYS

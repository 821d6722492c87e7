"""Tables that are just large enough for a load to take its shortcuts."""

from loading.support import Load

ROWS = 64_000
COLUMNS = "id integer PRIMARY KEY, name varchar(20), amount integer"
BY_VERSION = "only the rows with a newer version are read"
BY_COMPARING = "only the rows that differ are written"
SWAPPED = "most rows differ, so the table is swapped in"
MERGED = "a replace fills a work table"


def numbers(database, count=ROWS):
    """A FROM item with the numbers from 1, as n."""
    if database.family in ("postgres", "duckdb"):
        return f"generate_series(1, {count}) s(n)"
    forty = "(" + " UNION ALL ".join(f"SELECT {digit} d" for digit in range(40)) + ")"
    product = f"SELECT 1 + a.d + 40 * b.d + 1600 * c.d AS n FROM {forty} a, {forty} b, {forty} c"
    return f"(SELECT n FROM ({product}) p WHERE n <= {count} ORDER BY n) s"


def analyze(database, table="items"):
    database.run(f"ANALYZE {database.pick(mysql='TABLE', default='')} {table}")


def fill(database, columns=COLUMNS, values="n, concat('item ', n), n * 10", table="items"):
    database.create(table, columns)
    database.run(f"INSERT INTO {table} SELECT {values} FROM {numbers(database)}")
    analyze(database, table)


def change_some(database):
    """Changes 640 rows, deletes 10 and adds 2."""
    database.run(
        "UPDATE items SET amount = -amount WHERE id % 100 = 0",
        "DELETE FROM items WHERE id BETWEEN 11 AND 20",
        "INSERT INTO items (id, name, amount) VALUES (-1, 'new', 0), (-2, NULL, NULL)",
    )


class Refresh(Load):
    """A load that may leave a mark in the state table."""

    def assert_tidy(self, options=()):
        super().assert_tidy(("--cursor",))

    def matches(self, *options, way):
        """Loads by that way, and checks that the target then has the source's rows."""
        entry = self.ok(*options).tables["items"]
        assert entry["write_reason"] == way
        columns = ", ".join(self.source.columns("items"))
        rows = f"SELECT {columns} FROM items ORDER BY id"
        assert self.target.query(rows) == self.source.query(rows)
        return entry


def counts(entry):
    return entry["read"], entry["unchanged"], entry["deleted"]

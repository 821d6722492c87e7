"""The benchmark's tables. PostgreSQL generates their rows, each from its number and a seed."""

from dataclasses import dataclass, replace

SEED = 1992
LINES_PER_ORDER = 4
DECIMAL = "decimal(15,2)"


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # spelt so that all engines accept it
    value: str  # PostgreSQL's expression for row number `n`, counted from 0


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    rows: int

    def create(self, *, with_key: bool) -> str:
        parts = [f"{column.name} {column.type} NOT NULL" for column in self.columns]
        if with_key:
            parts.append(f"PRIMARY KEY ({', '.join(self.key)})")
        return f"CREATE TABLE {self.name} ({', '.join(parts)})"

    def add_key(self) -> str:
        return f"ALTER TABLE {self.name} ADD PRIMARY KEY ({', '.join(self.key)})"

    def generate(self) -> str:
        """A PostgreSQL query for the rows, in key order. A WHERE clause may follow it."""
        values = ", ".join(f"({c.value})::{c.type} AS {c.name}" for c in self.columns)
        numbers = f"(SELECT generate_series(0, {self.rows - 1}) AS n) numbers"
        return f"SELECT * FROM (SELECT {values} FROM {numbers}) generated"


def draw(stream: int, limit: int) -> str:
    """An integer in [0, limit); the streams are independent of each other."""
    return f"(hashint4extended(n, {SEED * 100 + stream}) & {2**31 - 1})::int % {limit}"


def pick(stream: int, *choices: str) -> str:
    listed = ", ".join(f"'{choice}'" for choice in choices)
    return f"(ARRAY[{listed}])[1 + {draw(stream, len(choices))}]"


def lineitem(rows: int) -> Table:
    """The columns, types and value ranges of TPC-H's largest table."""
    quantity = f"(1 + {draw(3, 50)})"
    shipped = f"DATE '1992-01-02' + {draw(9, 2526)}"
    instructions = ["DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"]
    modes = ["REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"]
    words = (
        "carefully final deposits sleep quickly among the regular accounts, ironic packages "
        "nag furiously across pending requests. bold pinto beans wake slyly above even foxes; "
        "special instructions haggle blithely after the express theodolites of silent ideas"
    )
    # Bytes, because PostgreSQL cuts them without walking the characters.
    comment = f"substr('{words}'::bytea, 1 + {draw(14, len(words) - 43)}, 10 + {draw(15, 34)})"
    columns = (
        Column("l_orderkey", "bigint", f"1 + n / {LINES_PER_ORDER}"),
        Column("l_partkey", "integer", f"1 + {draw(1, 200_000)}"),
        Column("l_suppkey", "integer", f"1 + {draw(2, 10_000)}"),
        Column("l_linenumber", "integer", f"1 + n % {LINES_PER_ORDER}"),
        Column("l_quantity", DECIMAL, quantity),
        Column("l_extendedprice", DECIMAL, f"{quantity} * (90000 + {draw(4, 120_000)}) * 0.01"),
        Column("l_discount", DECIMAL, f"{draw(5, 11)} * 0.01"),
        Column("l_tax", DECIMAL, f"{draw(6, 9)} * 0.01"),
        Column("l_returnflag", "char(1)", pick(7, "A", "N", "N", "R")),
        Column("l_linestatus", "char(1)", pick(8, "F", "O")),
        Column("l_shipdate", "date", shipped),
        Column("l_commitdate", "date", f"{shipped} - 60 + {draw(10, 121)}"),
        Column("l_receiptdate", "date", f"{shipped} + 1 + {draw(11, 30)}"),
        Column("l_shipinstruct", "varchar(25)", pick(12, *instructions)),
        Column("l_shipmode", "varchar(10)", pick(13, *modes)),
        Column("l_comment", "varchar(44)", f"encode({comment}, 'escape')"),
    )
    return Table("lineitem", columns, ("l_orderkey", "l_linenumber"), rows)


def wide_lineitem(rows: int) -> Table:
    """The same, with a comment of 1 MiB in every row."""
    table = lineitem(rows)
    comment = Column("l_comment", "text", f"repeat(md5(n::text), {2**20 // 32})")
    return replace(table, columns=(*table.columns[:-1], comment))


def events(rows: int) -> Table:
    """Narrow rows, one a second, so that reading back costs the same at every size."""
    columns = (
        Column("id", "bigint", "1 + n"),
        Column("amount", "integer", draw(1, 100_000)),
        Column("updated_at", "timestamp", "TIMESTAMP '2020-01-01' + n * INTERVAL '1 second'"),
    )
    return Table("events", columns, ("id",), rows)

"""The benchmark's tables. PostgreSQL generates their rows, each from its number and a seed."""

from dataclasses import dataclass, replace
from itertools import cycle, islice

SEED = 1992
LINES_PER_ORDER = 4
DECIMAL = "decimal(15,2)"
PROSE = (
    "carefully final deposits sleep quickly among the regular accounts, ironic packages "
    "nag furiously across pending requests. bold pinto beans wake slyly above even foxes; "
    "special instructions haggle blithely after the express theodolites of silent ideas"
)


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # spelt so that all engines accept it
    value: str  # PostgreSQL's expression for row number `n`, counted from 0
    nullable: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    rows: int
    skewed: bool = False  # equal ranges of the key hold very different numbers of rows

    def create(self, *, with_key: bool) -> str:
        parts = [f"{c.name} {c.type}{'' if c.nullable else ' NOT NULL'}" for c in self.columns]
        if with_key:
            parts.append(f"PRIMARY KEY ({', '.join(self.key)})")
        return f"CREATE TABLE {self.name} ({', '.join(parts)})"

    def add_key(self) -> str:
        return f"ALTER TABLE {self.name} ADD PRIMARY KEY ({', '.join(self.key)})"

    def generate(self) -> str:
        """A PostgreSQL query for the rows, in their order. A WHERE clause may follow it."""
        values = ", ".join(f"({c.value})::{c.type} AS {c.name}" for c in self.columns)
        numbers = f"(SELECT generate_series(0, {self.rows - 1}) AS n) numbers"
        return f"SELECT * FROM (SELECT {values} FROM {numbers}) generated"


def draw(stream: int, limit: int) -> str:
    """An integer in [0, limit); the streams are independent of each other."""
    return f"(hashint4extended(n, {SEED * 100 + stream}) & {2**31 - 1})::int % {limit}"


def pick(stream: int, *choices: str) -> str:
    listed = ", ".join(f"'{choice}'" for choice in choices)
    return f"(ARRAY[{listed}])[1 + {draw(stream, len(choices))}]"


def words(stream: int, shortest: int, longest: int) -> str:
    """A piece of prose. It is cut as bytes, which spares PostgreSQL walking the characters."""
    start, length = draw(stream, len(PROSE) - longest), draw(stream + 1, longest - shortest + 1)
    return f"encode(substr('{PROSE}'::bytea, 1 + {start}, {shortest} + {length}), 'escape')"


def lineitem(rows: int) -> Table:
    """The columns, types and value ranges of TPC-H's largest table."""
    quantity = f"(1 + {draw(3, 50)})"
    shipped = f"DATE '1992-01-02' + {draw(9, 2526)}"
    instructions = ["DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"]
    modes = ["REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"]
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
        Column("l_comment", "varchar(44)", words(14, 10, 43)),
    )
    return Table("lineitem", columns, ("l_orderkey", "l_linenumber"), rows)


def wide_lineitem(rows: int) -> Table:
    """The same, with a comment of 1 MiB in every row."""
    table = lineitem(rows)
    comment = Column("l_comment", "text", f"repeat(md5(n::text), {2**20 // 32})")
    return replace(table, columns=(*table.columns[:-1], comment))


def with_id(table: Table, id_type: str, value: str) -> Table:
    """The same rows under a key of one column."""
    return replace(table, columns=(Column("id", id_type, value), *table.columns), key=("id",))


def skewed_keys(rows: int) -> Table:
    """Nine rows in ten have consecutive keys, and the rest lie a billion apart."""
    dense = rows * 9 // 10
    key = f"1 + n + greatest(n - {dense}, 0)::bigint * {10**9}"
    return replace(with_id(lineitem(rows), "bigint", key), skewed=True)


def uuid_keys(rows: int) -> Table:
    """The keys are random, so their order is not that of the rows on disk."""
    return with_id(lineitem(rows), "uuid", "md5(n::text)")


def many_columns(rows: int, count: int) -> Table:
    """A key, and then the columns of `lineitem` over and over."""
    repeated = enumerate(islice(cycle(lineitem(rows).columns), count - 1))
    columns = tuple(replace(column, name=f"{column.name}_{i}") for i, column in repeated)
    return with_id(Table("wide", columns, (), rows), "bigint", "1 + n")


def large_values(rows: int) -> Table:
    """Each row has 1 MiB of hex digits that do not repeat, so the servers cannot shrink them."""
    digits = f"SELECT string_agg(md5(n || '-' || i), '') FROM generate_series(1, {2**20 // 32}) i"
    return with_id(
        Table("documents", (Column("body", "text", digits),), (), rows), "bigint", "1 + n"
    )


def small_tables(count: int) -> tuple[Table, ...]:
    """Each has from 50 to 150 rows of six columns."""
    columns = tuple(lineitem(0).columns[i] for i in (1, 5, 10, 14, 15))
    tables = (Table(f"small_{i:04}", columns, (), 50 + i % 101) for i in range(count))
    return tuple(with_id(table, "bigint", "1 + n") for table in tables)


def messages(rows: int) -> Table:
    """An application's rows: a UUID, an instant, a double, JSON and prose."""
    tags = f"jsonb_build_array({pick(21, 'new', 'sale', 'gift')}, {pick(22, 'web', 'app')})"
    details = f"jsonb_build_object('page', {draw(23, 5000)}, 'tags', {tags}, 'seen', n % 3 = 0)"
    sent = f"TIMESTAMPTZ '2024-01-01Z' + n * INTERVAL '7 s' + {draw(24, 10**6)} * INTERVAL '1 us'"
    columns = (
        Column("id", "bigint", "1 + n"),
        Column(
            "sender",
            "uuid",
            "overlay(overlay(md5(n::text) PLACING '4' FROM 13) PLACING 'a' FROM 17)",
        ),
        Column("sent_at", "timestamptz", sent),
        Column("score", "double precision", f"(1 + {draw(25, 10**9)})::float8 / 7000003"),
        Column("details", "jsonb", details),
        Column("body", "text", words(26, 40, 200)),
    )
    return Table("messages", columns, ("id",), rows)


def events(rows: int) -> Table:
    """Narrow rows, one a second, so that reading back costs the same at every size."""
    columns = (
        Column("id", "bigint", "1 + n"),
        Column("amount", "integer", draw(1, 100_000)),
        Column("updated_at", "timestamp", "TIMESTAMP '2020-01-01' + n * INTERVAL '1 second'"),
    )
    return Table("events", columns, ("id",), rows)

"""The conditions that rowhaul works out by itself choose the rows that PostgreSQL does."""

from harness.matrix import routes

COLUMNS = (
    "id int PRIMARY KEY, g real, price numeric(9,2), name text, dt date, ts timestamp, b bytea"
)
ROWS = """
    (1, 0.1, 1.50, 'ab%', '2025-01-31', '2025-01-31 12:00', '\\x00'),
    (2, 'NaN', -0.01, 'äb', '2024-02-29', '1969-12-31 23:59:59.5', ''),
    (3, -3, 1000, '', '1999-12-31', '2025-02-01', NULL),
    (4, NULL, NULL, NULL, NULL, NULL, NULL)"""
AGREED = [
    *("g = '0.1'", "g IN (0.1, 3)", "g > 0.1", "NOT g < 0", "price * 2 = 3", "abs(price) < 1"),
    *("price BETWEEN -0.005 AND 1000", "id NOT IN (1, NULL)", "coalesce(price, 0) <= 0"),
    *("name LIKE '_b%'", "name LIKE '%\\%'", "length(name) = 2", "name IS NULL OR id = 1"),
    *("dt < '2025-01-31'", "ts::date = '1969-12-31'", "ts >= DATE '2025-01-31' AND id <> 3"),
    *("extract(year FROM dt) = 2024", "name IS DISTINCT FROM ''"),
]
REFUSED = {
    "dt < '2025-01-31 12:00'": "without a time",
    "ts = '2025-01-31 12:00+02'": "no time zone",
    "b = '\\x00'": "bytes",
    "upper(name) = 'A'": "only comparisons",
}


@routes([("postgres", "iceberg")])
def test_conditions(copy, rowhaul, source, target):
    source.create("t", COLUMNS)
    source.run(f"INSERT INTO t VALUES {ROWS}")
    copy.ok()
    for condition in AGREED:
        rowhaul.copy(target, "out.csv", "-t", "t", "--mode=replace", "--where", condition).ok()
        lines = (rowhaul.folder / "out.csv").read_text().splitlines()[1:]
        meant = source.query(f"SELECT id::text FROM t WHERE {condition} ORDER BY 1")
        assert [(line.split(",")[0],) for line in lines] == meant, condition
    for condition, cause in REFUSED.items():
        result = rowhaul.copy(target, "no.csv", "-t", "t", "--where", condition)
        result.failed(cause)


def assert_no_row_goes(rowhaul, source, target, condition):
    """Loads the rows that meet it over themselves, and repairs them."""
    before = target.rows("t")
    rowhaul.copy(source, target, "--where", condition, "--replace-where", condition).ok()
    repair = ("--where", condition, "--repair", "--delete-extra", "--json")
    rowhaul.run("verify", source, target, *repair).ok_verified()
    assert target.rows("t") == before


@routes([("postgres", "iceberg")])
def test_the_padding_of_char_deletes_no_row(copy, rowhaul, source, target):
    source.create("t", "id int PRIMARY KEY, code char(4)", [(1, "ab"), (2, "cd")])
    copy.ok()
    assert_no_row_goes(rowhaul, source, target, "code <> 'cd'")


@routes([("postgres", "iceberg"), ("mariadb", "iceberg")])
def test_a_time_of_day_compares_as_a_time(copy, rowhaul, source, target):
    source.create("t", "id int PRIMARY KEY, tm time(3)", [(1, "08:00"), (2, "12:00:00.5")])
    source.insert("t", [(3, "12:00"), (4, None)])
    copy.ok("--check", "tm <= '08:00' OR id > 1")
    for condition in ("tm > '08:00'", "tm <> '12:00'", "tm NOT IN ('12:00:00.500')"):
        assert_no_row_goes(rowhaul, source, target, condition)
    copy.refused("--mode=replace", "--check", "tm <= '08:00'", naming=("fails for 2 rows",))


@routes([("postgres", "iceberg")])
def test_a_column_that_is_cast_to_a_string_compares_as_in_the_source(copy, rowhaul, source, target):
    source.create("t", "id int PRIMARY KEY, n int, d date", [(1, 9, "infinity"), (2, 10, None)])
    casts = ("--cast", "t.n=string", "--cast", "t.d=string")
    copy.ok(*casts)
    for condition in ("n < '9'", "n > 9", "d > '2025-01-31'"):
        assert_no_row_goes(rowhaul, source, target, condition)
    target.insert("t", [(3, "09", None)])
    copy.refused("--where", "n = 9", "--replace-where", "n = 9", naming=("column n holds '09'",))


@routes([("postgres", "iceberg")])
def test_other_types_that_are_stored_as_text_are_not_compared(copy, rowhaul, source, target):
    source.run("CREATE TYPE size AS ENUM ('small', 'large')")
    source.create("t", "id int PRIMARY KEY, n numeric(60), e size, i interval, j jsonb, a int[]")
    source.insert("t", [(1, 9, "small", "1 day", "1", "{1}"), (2, 10**50, "large", *[None] * 3)])
    copy.ok()
    for condition in ("n < '9'", "e < 'small'", "i <> '24:00'", "j <> '1.0'", "a <> '{1}'"):
        naming = (f"column {condition[0]} is stored as text", f"CAST({condition[0]} AS text)")
        copy.refused("--where", condition, "--replace-where", condition, naming=naming)
        copy.refused("--mode=replace", "--check", condition, naming=naming)
        repair = ("--where", condition, "--repair", "--delete-extra", "--json")
        rowhaul.run("verify", source, target, *repair).failed(*naming)
    for condition in ("e <> 'small'", "i IS NULL", "CAST(n AS text) = '9'"):
        assert_no_row_goes(rowhaul, source, target, condition)


@routes([("sqlite", "iceberg")])
def test_numbers_among_sqlites_text_are_not_compared(copy, rowhaul, source, target):
    source.create("t", "id int PRIMARY KEY, n integer, s text", [(1, 10, "a"), (2, "none", "b")])
    copy.ok()
    condition = "n < '9'"
    copy.refused("--where", condition, "--replace-where", condition, naming=("column n is stored",))
    assert_no_row_goes(rowhaul, source, target, "s < 'b'")

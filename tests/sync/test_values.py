"""A value from the log must arrive as it does in a snapshot, which other suites cover."""

import itertools

import pytest

from harness.matrix import pairs, routes

POSTGRES_COLUMNS = {
    "boolean": ["true", "false"],
    "smallint": ["-32768"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "real": ["0.1", "3.4028235e38", "1e-37"],
    "double precision": ["0.1", "1.7976931348623157e308", "5e-324", "9007199254740993", "1e23"],
    "numeric(12,3)": ["-0.001", "123456789.5"],
    "numeric(60,20)": ["1" * 40 + "." + "2" * 20, "-0.5"],
    "numeric": ["1.50", "1e-30", "9" * 100],
    "money": ["-1234.56"],
    "date": ["0001-01-01", "9999-12-31"],
    "time": ["24:00:00", "01:02:03.000004"],
    "timetz": ["01:02:03+05:30"],
    "timestamp": ["2025-10-26 02:30:00.5"],
    "timestamptz": ["2025-10-26 02:30:00+02", "1883-01-01 00:00:00.000001-07"],
    "interval": ["1 year 2 mons -3 days 04:05:06.7"],
    "text": ["", "NULL", "\\N", "tab\there\nand ''quotes'' 😀 "],
    "char(5)": ["ab"],
    "bytea": ["\\x", "\\x" + bytes(range(256)).hex()],
    "uuid": ["A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"],
    "json": ["null", '{"b": 1,  "a": 123456789012345678901234567890}'],
    "jsonb": ['[1.10, "é"]'],
    "bit(5)": ["01010"],
    "varbit": ["", "1"],
    "inet": ["10.0.0.1", "::1/64"],
    "int4range": ["[1,5)", "empty"],
    "int[]": ["{}", "{{1,NULL},{3,4}}", "[0:1]={1,2}"],
    "text[]": ['{"a b","c\\"d",NULL,"NULL",":x"}'],
    "timestamptz[]": ['{"2025-01-01 00:00+01"}'],
    "mood": ["so, so", ""],
    "mood[]": ["{ok}"],
    "pair": ['(1,"a b")', "(,)"],
    "positive": ["5"],
}
ONLY_TO_POSTGRES = {
    "double precision": ["NaN", "-Infinity", "-0"],
    "real": ["Infinity", "1e-45"],
    "numeric": ["NaN", "Infinity"],
    "numeric(5,2)": ["NaN"],
    "numeric(5,-2)": ["12300"],
    "date": ["infinity", "-infinity", "0001-01-01 BC", "4713-01-01 BC", "10000-01-01"],
    "timestamp": ["-infinity", "0044-03-15 12:00:00 BC", "200000-01-01 00:00:00"],
    "timestamptz": ["infinity", "0005-02-29 23:00:00+00 BC"],
}
MYSQL_COLUMNS = {
    "tinyint": ["-128", "127"],
    "tinyint(1)": ["5"],
    "tinyint unsigned": ["255"],
    "smallint unsigned": ["65535"],
    "mediumint": ["-8388608", "-1"],
    "mediumint unsigned": ["16777215"],
    "int unsigned": ["4294967295"],
    "bigint": ["-9223372036854775808"],
    "bigint unsigned": ["18446744073709551615"],
    "float": ["0.1", "3.4e38"],
    "float(7,2)": ["12.34"],
    "double": ["0.1e0", "-1.7976931348623157e308"],
    "decimal(5,2)": ["-0.01", "999.99", "0"],
    "decimal(18,9)": ["-123456789.123456789"],
    "decimal(4,4)": ["-0.0001"],
    "decimal(65,30)": ["-" + "9" * 35 + "." + "1" * 30, "0", "0.5"],
    "year": ["0", "1901", "2155"],
    "date": ["'0000-00-00'", "'0001-01-01'", "'9999-12-31'"],
    "datetime": ["'0000-00-00 00:00:00'", "'9999-12-31 23:59:59'"],
    "datetime(3)": ["'2025-10-26 02:30:00.125'"],
    "timestamp(6) NULL": ["'0000-00-00'", "'2038-01-19 03:14:07.999999'"],
    "time": ["'-838:59:59'", "'24:00:00'"],
    "time(1)": ["'-00:00:00.1'", "'-01:02:03.9'"],
    "time(4)": ["'-00:00:01.0001'", "'12:00:00.5'"],
    "time(6)": ["'-100:00:00.000001'", "'00:00:00'"],
    "bit(1)": ["1"],
    "bit(10)": ["b'1000000001'"],
    "bit(64)": ["18446744073709551615"],
    "char(5)": ["'ab  '", "''"],
    "char(255)": ["repeat('😀', 255)"],
    "varchar(300)": ["'trailing  '", "repeat('x', 300)"],
    "varchar(9) CHARACTER SET latin1": ["'€é'", "'plain'", "x'81'"],
    "char(4) CHARACTER SET utf16": ["'a😀 '"],
    "text CHARACTER SET gbk": ["'中文'"],
    "tinytext CHARACTER SET cp1251": ["'ж'"],
    "longtext": ["repeat('long', 20000)"],
    "binary(4)": ["x'01000000'", "x'00000000'", "x'20202020'"],
    "varbinary(4)": ["x'0100'", "''"],
    "mediumblob": ["x'" + bytes(range(256)).hex() + "'"],
    "enum('a,b','it''s','')": ["'a,b'", "'it''s'", "''"],
    "enum('x','😀','why?')": ["'😀'", "'why?'", "'x'"],
    "set('a','b','c','d','e','f','g','h','i')": ["''", "'a,i'"],
    "point": ["POINT(1, 2)"],
    "json": [
        "'null'",
        r"""'{"b": [1, -40000, 5000000000, 18446744073709551615, true]}'""",
        r"""'{"b": 1, "aa": {"k": "é\\n\\u0001\\""}}'""",
        "'[0.1, 1.0, 1e14, 1e15, 1.5e-15, 1e-16, 1e100, 1234567890123456.7, -2.5e-7]'",
        "JSON_ARRAY(repeat('x', 70000), 70000, JSON_OBJECT('a', JSON_ARRAY()))",
        "JSON_ARRAY(1.50, -0.5, DATE'2025-01-02', TIME'-10:11:12.5', TIMESTAMP'2025-01-02"
        " 03:04:05')",
    ],
}
ONLY_IN = {
    "mysql": {"json": ["JSON_ARRAY(CAST(repeat('z', 100) AS BINARY))"]},
    "mariadb": {
        "uuid": [
            "'123e4567-e89b-12d3-a456-426655440000'",
            "'01234567-89ab-4def-8123-456789ab0000'",
        ],
        "inet6": ["'::ffff:1.2.3.4'", "'2001:db8::'"],
        "inet4": ["'10.0.0.0'"],
    },
}


def assert_as_in_snapshot(source, target, sync, *column_sets, cdc_write="batch"):
    columns = [item for each in column_sets for item in each.items()]
    definition = ", ".join(f"c{i} {kind}" for i, (kind, _) in enumerate(columns))
    rows = [*itertools.zip_longest(*(values for _, values in columns), fillvalue="NULL")]
    rows.append(["NULL"] * len(columns))
    values = ", ".join(f"({i}, {', '.join(row)})" for i, row in enumerate(rows))
    for table in ("copied", "logged"):
        source.create(table, f"id int PRIMARY KEY, {definition}")
    source.run(f"INSERT INTO copied VALUES {values}")
    # An unbounded decimal that will grow gets 20 digits after the point there.
    is_unbounded = source.engine == "postgres" and target.engine in ("duckdb", "iceberg")
    casts = ["--cast", "numeric=VARCHAR"] if is_unbounded else []
    sync.catch_up(*casts)
    source.run(f"INSERT INTO logged VALUES {values}")

    def assert_same(offset):
        sync.catch_up("--cdc-write", cdc_write, *casts)
        for i, (kind, _) in enumerate(columns):
            item = target.pick(
                postgres=f"c{i}::text",
                duckdb=f"c{i}::text",
                clickhouse=f"toString(c{i})",
                default=f"hex(c{i}), c{i}",
            )
            sql = f"SELECT id - {{}}, {item} FROM {{}} ORDER BY 1"
            logged, copied = sql.format(offset, "logged"), sql.format(0, "copied")
            assert target.query(logged) == target.query(copied), kind

    assert_same(0)
    source.run("UPDATE logged SET id = id + 100")
    assert_same(100)


def quoted(columns):
    return {kind: [f"'{value}'" for value in values] for kind, values in columns.items()}


@pairs(["postgres"])
@pytest.mark.parametrize("cdc_write", ["batch", "bulk"])
def test_values_of_postgres(source, target, sync, cdc_write):
    source.run(
        "CREATE TYPE mood AS ENUM ('ok', 'so, so', '')",
        "CREATE TYPE pair AS (n int, s text)",
        "CREATE DOMAIN positive AS int CHECK (VALUE > 0)",
        f"ALTER DATABASE {source.name} SET DateStyle = 'German'",
        f"ALTER DATABASE {source.name} SET extra_float_digits = -5",
        f"ALTER DATABASE {source.name} SET bytea_output = 'escape'",
        f"ALTER DATABASE {source.name} SET TimeZone = 'Asia/Kolkata'",
    )
    columns = [POSTGRES_COLUMNS, ONLY_TO_POSTGRES if target.family == "postgres" else {}]
    assert_as_in_snapshot(source, target, sync, *map(quoted, columns), cdc_write=cdc_write)


@routes(itertools.product(["mysql", "mariadb"], ["postgres", "sqlite", "mariadb"]))
def test_values_of_mysql(source, target, sync):
    # 5.7 prints long bytes as JSON that is not valid.
    is_old = source.value("SELECT version()").startswith("5.")
    assert_as_in_snapshot(
        source, target, sync, MYSQL_COLUMNS, {} if is_old else ONLY_IN[source.engine]
    )


@pairs(["mysql"], ["sqlite"])
def test_a_compressed_transaction_of_mysql(source, target, sync):
    source.run("SET binlog_transaction_compression = ON")
    before = source.query("SHOW BINARY LOG STATUS")[0]
    assert_as_in_snapshot(source, target, sync, MYSQL_COLUMNS)
    log, start = before[:2]
    events = source.query(f"SHOW BINLOG EVENTS IN '{log}' FROM {start}")
    assert "Transaction_payload" in {row[2] for row in events}


@pairs(["mariadb"], ["sqlite"])
def test_compressed_events_of_mariadb(source, target, sync):
    with source.server_settings(log_bin_compress=1, log_bin_compress_min_len=10):
        assert_as_in_snapshot(source, target, sync, MYSQL_COLUMNS)
        source.run("TRUNCATE TABLE logged")
    sync.catch_up()
    assert target.rows("logged") == []


@pairs(["mariadb"], ["postgres"])
def test_a_new_column_holds_what_has_not_come_yet(source, target, sync):
    source.create("t", "id int PRIMARY KEY, flag tinyint(1), span time, day date NOT NULL")
    source.run("INSERT INTO t VALUES (1, 1, '01:00:00', '2025-01-01')")
    sync.catch_up()
    source.run("INSERT INTO t VALUES (2, 5, '-100:00:00', '0000-00-00')")
    assert sync.catch_up().tables["t"]["zero_dates_to_null"] == 1
    assert target.query("SELECT flag, span::text, day FROM t WHERE id = 2") == [
        (5, "-100:00:00", None)
    ]

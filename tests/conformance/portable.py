"""Values that every engine can hold."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

from conformance.samples import Sample, single
from harness.values import Json


def decimals(*texts):
    return [Decimal(text) for text in texts]


WIDEST = "9" * 35 + "." + "9" * 30
SINGLES = [single(x) for x in (0.1, 1.2345678, 16777215.0, -3.4028234e38, 1.17549435e-38, 0.0)]
DOUBLES = [0.1, 0.1 + 0.2, 1 / 3, 1.7976931348623157e308, -2.2250738585072014e-308, 5e-324, 1e23]

NUMBERS = [
    Sample("small", "smallint", [-32768, 32767, 0, -1]),
    Sample("plain", "integer", [-(2**31), 2**31 - 1, 0]),
    Sample("big", "bigint", [-(2**63), 2**63 - 1, 2**53 + 1, 0]),
    Sample("flag", "boolean", [True, False]),
    Sample("single_float", "real", SINGLES, mysql="float"),
    Sample("double_float", "double precision", [*DOUBLES, 9007199254740992.0, 0.0]),
    Sample("price", "decimal(10,2)", decimals("0.10", "-0.01", "99999999.99", "0", "100", "19.99")),
    Sample("fifteen", "decimal(15,5)", decimals("9999999999.99999", "-0.00001", "0.3")),
    Sample(
        "sixteen",
        "decimal(16,2)",
        decimals("99999999999999.99", "-90071992547409.93"),
        sqlite="DECIMAL_TEXT(16,2)",
    ),
    Sample(
        "packed",
        "decimal(38,9)",
        decimals("9" * 29 + ".999999999", "-" + "9" * 29 + ".999999999", "0.000010000", "10000"),
        sqlite="DECIMAL_TEXT(38,9)",
    ),
    Sample(
        "widest",
        "decimal(65,30)",
        decimals(WIDEST, "-" + WIDEST, "1." + "0" * 29 + "1", "0"),
        sqlite="DECIMAL_TEXT(65,30)",
        duckdb=None,
    ),
]

MOMENTS = [
    Sample(
        "on_day",
        "date",
        [date.min, date.max, date(1582, 10, 10), date(1969, 12, 31), date(2000, 2, 29)],
    ),
    Sample(
        "clock",
        "time(6)",
        [time.min, time.max, time(0, 0, 0, 1), time(12, 30, 0, 500000)],
        duckdb="time",
    ),
    Sample(
        "wall",
        "timestamp(6)",
        [
            datetime.min,
            datetime.max,
            datetime(1969, 12, 31, 23, 59, 59, 999999),
            datetime(1999, 12, 31, 23, 59, 59, 1),
            # Hours that New York and Berlin skip in spring and repeat in autumn.
            datetime(2021, 3, 14, 2, 30),
            datetime(2021, 3, 28, 2, 30),
            datetime(2021, 11, 7, 1, 30),
            datetime(2021, 10, 31, 2, 30),
        ],
        mysql="datetime(6)",
        sqlite="DATETIME",
    ),
    Sample(
        "instant",
        "timestamptz",
        [
            datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC),
            datetime(2038, 1, 19, 3, 14, 7, 999999, tzinfo=UTC),
            # Both passes through the repeated hour, in New York and then in Berlin.
            datetime(2021, 11, 7, 5, 30, tzinfo=UTC),
            datetime(2021, 11, 7, 6, 30, tzinfo=UTC),
            datetime(2021, 10, 31, 0, 30, tzinfo=UTC),
            datetime(2021, 10, 31, 1, 30, tzinfo=UTC),
        ],
        mysql="timestamp(6) NULL",
        sqlite=None,
    ),
]

AWKWARD_TEXT = [
    *("", " ", "NULL", "null", "\\N", "\\.", "\n\\.\n", "\\", "ends\\", "\\\\n", "\\0"),
    *("a\tb", "a\nb", "a\r\nb\r", "trailing  ", "  leading", "\x01\x1a\x7f"),
    *("it's", '"quoted"', "a,b", "{a}", "?", "$1", ":name", "%s", "'); --"),
    *("é€ß", "e\u0301", "日本語", "😀", "\ufeffmark", "\U0010ffff", "007", "1e3", "2020-01-01"),
]
DOCUMENTS = [
    *("null", '"null"', "true", "12", '""', "[]", "{}"),
    '{"a": [1, 2.5, null, {"b": "é😀"}], "quote": "\\"\\\\\\n\\t"}',
]

STRINGS = [
    Sample("free_text", "text", AWKWARD_TEXT),
    Sample("bounded", "varchar(20)", [*AWKWARD_TEXT, "😀" * 20]),
    Sample("long_text", "text", ["é\\\t" * 30_000], mysql="mediumtext"),
    Sample(
        "bytes",
        "blob",
        [bytes(range(256)), b"", b"\0", b"\\N", b"\\x00", b"NULL", b"\xff\xfe\0\0", b"\xbf\\'"],
        postgres="bytea",
    ),
    Sample("document", "json", map(Json, DOCUMENTS), sqlite="JSON_TEXT"),
    Sample("parsed", None, map(Json, DOCUMENTS), postgres="jsonb"),
    Sample(
        "long_numbers",
        "json",
        [Json('{"n": 123456789012345678901234567890}'), Json("[0.123456789012345678901234567891]")],
        postgres="jsonb",
        mysql=None,
        mariadb="json",
        sqlite="JSON_TEXT",
    ),
]

GROUPS = {"numbers": NUMBERS, "moments": MOMENTS, "strings": STRINGS}
EVERYTHING = NUMBERS + MOMENTS + STRINGS

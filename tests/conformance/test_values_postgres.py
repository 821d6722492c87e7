"""PostgreSQL's own types, as a source."""

import math
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from conformance.samples import (
    PLANTED,
    Sample,
    assert_arrived,
    assert_copied,
    assert_planted,
    literal,
    load,
    plant,
    types_of,
)
from harness.matrix import MYSQLS, POSTGRES, SQLITE, both_writes, pairs
from harness.values import AnyOf, Bits, Json

from_postgres = pairs(POSTGRES)
ABROAD = MYSQLS + SQLITE
UUID = "123e4567-e89b-12d3-a456-426614174000"
LABELS = ["plain", "a,b", "it's", 'say "hi"', "", "back\\slash", "é"]


def make_user_types(database):
    labels = ", ".join(literal(label).text for label in LABELS)
    database.run(
        f"CREATE TYPE mood AS ENUM ({labels})",
        "CREATE DOMAIN positive AS integer CHECK (VALUE > 0)",
        "CREATE TYPE pair AS (n integer, label text)",
    )


def array(text, document):
    return literal(text, default=Json(document))


def bits(digits):
    return literal(digits, default=Bits(digits))


ARRAYS = [
    Sample(
        "numbers",
        "integer[]",
        [
            array("{}", "[]"),
            array("{1,NULL,-3}", "[1, null, -3]"),
            array("{{1,2},{3,NULL}}", "[[1, 2], [3, null]]"),
        ],
    ),
    Sample(
        "words",
        "text[]",
        [
            array('{"",NULL,"NULL","a,b"}', '["", null, "NULL", "a,b"]'),
            array(r'{"q\"","b\\","{}"," é😀"}', r'["q\"", "b\\", "{}", " é😀"]'),
        ],
    ),
    Sample("flags", "boolean[]", [array("{t,f}", "[true, false]")]),
    Sample("wide", "numeric[]", [array("{" + "123" * 10 + ".5}", "[" + "123" * 10 + ".5]")]),
    Sample("moods", "mood[]", [array('{plain,"a,b","",NULL}', '["plain", "a,b", "", null]')]),
    Sample("positives", "positive[]", [array("{1,2}", "[1, 2]")]),
    Sample("couple", "pair", [array('(1,"a,b")', '{"n": 1, "label": "a,b"}')]),
    Sample("couples", "pair[]", [array('{"(2,)"}', '[{"n": 2, "label": null}]')]),
]

SCALARS = [
    Sample("feeling", "mood", LABELS),
    Sample("amount", "positive", [1, 2**31 - 1]),
    Sample("token", "uuid", [literal(UUID)]),
    Sample("padded", "char(5)", [literal("ab", default="ab   "), literal("", default="     ")]),
    Sample("one_bit", "bit(1)", [bits("0"), bits("1")]),
    Sample("all_bits", "bit(64)", [bits("1" * 64), bits("0" * 63 + "1")]),
    Sample("many_bits", "bit(70)", [literal("01" * 35)]),
    Sample("some_bits", "varbit(8)", [literal("001"), literal("1"), literal("")]),
    Sample("address", "inet", [literal("192.0.2.1"), literal("2001:db8::/32")]),
    Sample("stretch", "int4range", [literal("[1,5)"), literal("empty")]),
    Sample("spot", "point", [literal("(0.1,0.30000000000000004)")]),
    Sample("zoned", "timetz", [literal("12:00:00.5+05:30")]),
    Sample("markup", "xml", [literal("<a>é</a>")]),
    Sample("unbounded", "numeric", [Decimal("123456789012345678.000000001"), Decimal("-0.5")]),
    Sample("hundreds", "numeric(3,-2)", [Decimal(99900)]),
    Sample("tiny", "numeric(2,5)", [Decimal("0.00099")]),
    Sample(
        "far",
        "timestamptz",
        [datetime(1, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, 999999, tzinfo=UTC)],
    ),
]


def text_forms(database):
    return database.query("SELECT samples::text FROM samples ORDER BY id")


@from_postgres
@both_writes
def test_scalar_types(copy, source):
    make_user_types(source)
    assert_copied(copy, *SCALARS)


@pairs(POSTGRES, MYSQLS)
def test_types_in_mysql(copy, source, target):
    make_user_types(source)
    load(source, SCALARS)
    copy.ok()
    types = types_of(target)
    assert types["feeling"].startswith("enum(")
    assert (types["token"], types["far"]) == ("char(36)", "datetime(6)")


@pairs(POSTGRES, ABROAD)
@both_writes
def test_arrays_and_composites_become_json(copy, source):
    make_user_types(source)
    assert_copied(copy, *ARRAYS)


@pairs(POSTGRES, ["postgres", "postgres15"])
@both_writes
@pytest.mark.parametrize("types_exist", [False, True], ids=["new_types", "existing_types"])
def test_user_types_stay_though_their_oids_differ(copy, source, target, types_exist):
    make_user_types(source)
    if types_exist:
        make_user_types(target)
    load(source, [*ARRAYS, *SCALARS, Sample("shifted", "integer[]", [literal("[0:1]={7,8}")])])
    copy.ok()
    assert types_of(target) == types_of(source)
    assert text_forms(target) == text_forms(source)


@pairs(POSTGRES, ABROAD)
@both_writes
def test_intervals_become_text_that_postgres_reads_back(copy, source, target):
    spans = ["1 year 2 mons 3 days 04:05:06.000007", "-1 days +00:00:01", "100:00:00"]
    load(source, [Sample("span", "interval", map(literal, spans))])
    copy.ok()
    texts = [text for _, text in target.rows("samples")[:-1]]
    assert [source.value("SELECT %s::interval::text", text) for text in texts] == spans


@from_postgres
@both_writes
def test_the_end_of_the_day(copy, source, target):
    plant(source, "time", "'24:00:00'")
    copy.ok()
    if target.engine in ("postgres", "duckdb"):
        assert target.value("SELECT max(tricky)::text FROM readings") == "24:00:00"
    else:
        assert_planted(target, timedelta(hours=24))


@from_postgres
@both_writes
@pytest.mark.parametrize(
    ("declared", "digits"),
    [
        ("numeric", "1234567890" * 6 + "." + "1234567891" * 4),
        ("numeric(100,0)", "-" + "9" * 100),
        ("numeric", "NaN"),
        ("numeric(10,2)", "NaN"),
        ("numeric", "-Infinity"),
    ],
    ids=["100_digits", "declared_100", "nan", "bounded_nan", "infinity"],
)
def test_extreme_numerics_keep_every_digit_or_are_refused(copy, source, target, declared, digits):
    plant(source, declared, f"'{digits}'")
    # Text holds what a decimal cannot, but a declared decimal stays one.
    loads = declared != "numeric(10,2)" or target.engine == "postgres"
    if copy.loads_if(loads, naming=PLANTED):
        assert_planted(target, Decimal(digits))


@from_postgres
@both_writes
@pytest.mark.parametrize(
    ("declared", "number", "holders"),
    [
        ("float8", math.inf, ("postgres", "sqlite", "duckdb")),
        ("float4", -math.inf, ("postgres", "sqlite", "duckdb")),
        ("float8", math.nan, ("postgres", "duckdb")),
        ("float8", -0.0, ("postgres", "mysql")),
    ],
    ids=["infinity", "minus_infinity", "nan", "minus_zero"],
)
def test_special_floats_arrive_or_are_refused(copy, source, target, declared, number, holders):
    plant(source, declared, f"'{number}'", good="1.5")
    if target.engine in holders:
        copy.ok()
        assert_planted(target, number, good=1.5)
    else:
        copy.refused(naming=PLANTED)


FAR_DATES = [
    ("date", "0044-03-15 BC"),
    ("date", "10000-01-01"),
    ("date", "infinity"),
    ("timestamp", "0001-12-31 23:59:59.999999 BC"),
    ("timestamp", "-infinity"),
    ("timestamptz", "294276-12-31 23:59:59+00"),
    ("timestamptz", "infinity"),
]


@pairs(POSTGRES, ABROAD)
@both_writes
@pytest.mark.parametrize(("declared", "text"), FAR_DATES)
def test_far_dates_are_refused_by_other_engines(copy, source, declared, text):
    plant(source, declared, f"'{text}'", good="'2020-01-01'")
    copy.refused(naming=PLANTED)


@pairs(POSTGRES, POSTGRES)
@both_writes
def test_far_dates_stay_within_postgres(copy, source, target):
    columns = [Sample(f"c{n}", kind, [literal(text)]) for n, (kind, text) in enumerate(FAR_DATES)]
    load(source, columns)
    copy.ok()
    assert text_forms(target) == text_forms(source)


@from_postgres
@both_writes
def test_json_that_mysql_would_alter_stays_whole(copy, source, target):
    deep = "[" * 150 + "]" * 150
    twice = '{"a": 1, "a": 2}'
    rows = load(
        source,
        [
            Sample("deep", "json", [literal(deep, default=Json(deep))]),
            Sample("repeated", "json", [literal(twice)]),
            Sample("nul", "json", [literal('"\\u0000"', default=Json('"\\u0000"'))]),
            Sample("tame", "jsonb", [literal("[1]", default=Json("[1]"))]),
        ],
    )
    copy.ok()
    assert_arrived(target, rows)
    if target.engine == "mysql":
        assert types_of(target)["tame"] == "json"


@pairs(POSTGRES, MYSQLS)
@both_writes
def test_enum_labels_that_mysql_would_merge_stay_apart(copy, source):
    source.run(
        "CREATE TYPE alike AS ENUM ('a', 'A', 'a ', '😀')", "CREATE TYPE digit AS ENUM ('2', '1')"
    )
    assert_copied(
        copy,
        Sample("label", "alike", ["a", "A", "a ", "😀"]),
        Sample("numeral", "digit", ["1", "2"]),
    )


@from_postgres
def test_money_keeps_its_amount(copy):
    amount = AnyOf(Decimal("-1234.56"), "-$1,234.56")
    assert_copied(copy, Sample("cash", "money", [literal("-1234.56", default=amount)]))

"""rowhaul.write."""

import datetime
import sqlite3
from decimal import Decimal

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
import rowhaul

from harness.matrix import MYSQLS, POSTGRES, ring, targets
from python.support import output_of

MOMENT = datetime.datetime(2024, 2, 29, 1, 2, 3, 456789)
ROWS = [
    (1, "a text of more than twelve bytes 🙂", Decimal("1234567890123456789012345678.12"), MOMENT),
    (2, None, None, None),
    (3, "", Decimal("-0.01"), MOMENT),
]
TABLE = pyarrow.table(list(zip(*ROWS, strict=True)), names=["id", "name", "price", "at"])


def stream_of(batches, schema=None):
    schema = schema or pyarrow.schema({"n": pyarrow.int64()})
    return pyarrow.RecordBatchReader.from_batches(schema, batches)


def counting(batches, rows=1000):
    for first in range(0, batches * rows, rows):
        yield pyarrow.record_batch({"n": range(first, first + rows)})


PRODUCERS = {
    "table": lambda: TABLE,
    "batch": lambda: TABLE.to_batches()[0],
    "reader": lambda: TABLE.to_reader(max_chunksize=2),
    "pandas": lambda: TABLE.to_pandas(),
    "polars": lambda: polars.DataFrame(TABLE),
    "duckdb": lambda: duckdb.connect().from_arrow(TABLE),
}
held_or_streamed = pytest.mark.parametrize(
    "give", [lambda table: table, lambda table: table.to_reader(1)], ids=["held", "streamed"]
)


@targets(POSTGRES + MYSQLS)
@pytest.mark.parametrize("produce", PRODUCERS.values(), ids=PRODUCERS)
def test_each_producer(target, produce):
    report = rowhaul.write(produce(), target.address, "things", key="id")
    assert (report.tables[0].table, report.tables[0].written) == ("things", 3)
    assert target.rows("things") == ROWS
    assert target.primary_key("things") == ["id"]
    assert target.leftovers() == []


@ring
def test_from_select(source, target, items):
    rows = rowhaul.select(source.address, "SELECT * FROM items", batch_rows=3)
    rowhaul.write(rows, target.address, "items", key=["name"])
    assert target.rows("items") == items
    with pytest.raises(rowhaul.UsageError, match="read already"):
        rowhaul.write(rows, target.address, "items", mode="replace")
    assert target.rows("items") == items


def test_from_select_into_its_own_sqlite_file(target):
    target.create("t", "n integer", [(n,) for n in range(100)])
    rows = rowhaul.select(target.address, "SELECT * FROM t", batch_rows=1)
    rowhaul.write(rows, target.address, "u", timeout=20)
    assert target.rows("u") == target.rows("t")


@targets()
@held_or_streamed
def test_modes(target, give):
    def load(ids, name, **options):
        frame = give(pyarrow.table({"id": ids, "name": [name] * len(ids)}))
        return rowhaul.write(frame, target.address, "t", **options).tables[0]

    with pytest.raises(rowhaul.DuplicateError):
        load([1, 1], "refused", key="id")
    load([1, 2], "first", key="id")
    with pytest.raises(rowhaul.Error, match="`mode`"):
        load([3], "refused")
    with pytest.raises(rowhaul.DuplicateError):
        load([3, 2], "refused", mode="append")
    assert load([2, 3], "added", mode="append", on_duplicate="skip").skipped == 1
    load([1, 4], "upserted", mode="upsert")
    assert target.rows("t") == [(1, "upserted"), (2, "first"), (3, "added"), (4, "upserted")]
    load([9], "only", mode="replace")
    assert target.rows("t") == [(9, "only")]


@targets(POSTGRES)
@held_or_streamed
def test_layouts_and_slices(target, give):
    texts = ["left out", "short", None, "longer than twelve bytes", "left out"]
    nanoseconds = pyarrow.timestamp("ns")
    table = pyarrow.table(
        {
            "id": pyarrow.array(range(5), pyarrow.uint8()),
            "view": pyarrow.array(texts, pyarrow.string_view()),
            "large": pyarrow.array(texts, pyarrow.large_string()),
            "coded": pyarrow.array(texts).dictionary_encode(),
            "flag": [False, True, None, False, True],
            "whole": pyarrow.array([0, 1000, None, 0, 0], nanoseconds),
            "fine": pyarrow.array([0, 1000, None, 1, 0], nanoseconds),
            "list": [[0], [1, 2], None, [], [0]],
        }
    )
    rowhaul.write(give(table.slice(1, 3)), target.address, "t")
    epoch = datetime.datetime(1970, 1, 1)
    assert target.rows("t") == [
        (
            *(1, *["short"] * 3, True),
            *(epoch.replace(microsecond=1), "1970-01-01 00:00:00.000001000", "[1, 2]"),
        ),
        (2, *[None] * 7),
        (3, *[texts[3]] * 3, False, epoch, "1970-01-01 00:00:00.000000001", "[]"),
    ]


@targets(POSTGRES)
@held_or_streamed
def test_exact_or_loud(target, give):
    target.create("t", "id integer PRIMARY KEY, price numeric(5,2), at timestamp")
    for column, values in (
        ("price", [Decimal("1.000"), Decimal("1.005")]),
        ("at", pyarrow.array([1000, 1001], pyarrow.timestamp("ns"))),
    ):
        with pytest.raises(rowhaul.BadRowError, match=f"column {column}"):
            rowhaul.write(give(pyarrow.table({"id": [1, 2], column: values})), target.address, "t")
    assert target.rows("t") == []


def test_a_pandas_index(target):
    def columns_of(frame):
        rowhaul.write(frame, target.address, "t")
        names, rows = list(target.columns("t")), target.rows("t")
        target.run("DROP TABLE t")
        return names, rows

    frame = pandas.DataFrame({"a": [5, 9, 7], "b": [1.5, float("nan"), 2.5]})
    rows = [(5, 1.5), (7, 2.5), (9, None)]
    for same in (frame.sort_values("a"), frame.set_index("a"), frame.set_index("a", drop=False)):
        assert columns_of(same) == (["a", "b"], rows)
    assert columns_of(frame[["a"]].rename_axis("n")) == (["n", "a"], [(0, 5), (1, 9), (2, 7)])
    assert columns_of(frame.groupby(["a", "b"]).size().to_frame("n"))[0] == ["a", "b", "n"]
    with pytest.raises(rowhaul.UsageError, match="rename_axis"):
        columns_of(frame.set_axis(["x", "y", "z"]))
    with pytest.raises(rowhaul.UsageError, match="index and a column named a"):
        columns_of(frame.rename_axis("a"))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ([{"a": 1}], "__arrow_c_stream__"),
        (pyarrow.chunked_array([[1]]), "holds no table"),
        (pyarrow.chunked_array([[{"a": 1}, None]]), "a whole row of it is NULL"),
        (pyarrow.table({}), "has no column"),
        (pyarrow.table([[1], [2]], names=["a", "a"]), "two columns named a"),
        (pandas.DataFrame({"p": pandas.period_range("2024-01", periods=1, freq="M")}), "period"),
        (pyarrow.table({"i": [pyarrow.MonthDayNano([1, 2, 3])]}), "Arrow's interval"),
        (polars.DataFrame({"o": polars.Series([object()], dtype=polars.Object)}), "Python objects"),
    ],
)
def test_what_is_no_table_of_values(target, frame, message):
    with pytest.raises(rowhaul.Error, match=message):
        rowhaul.write(frame, target.address, "t")
    assert target.tables() == []


@targets(POSTGRES)
def test_a_schema_casts_and_no_rows(target):
    target.run("CREATE SCHEMA sales")
    rowhaul.write(TABLE.slice(0, 0), target.address, "sales.t", casts={"t.id": "smallint"})
    assert target.value("SELECT pg_typeof(max(id))::text FROM sales.t") == "smallint"


@held_or_streamed
def test_a_file_as_the_target(tmp_path, give):
    table = TABLE.append_column("list", [[[1], None, []]])
    rowhaul.write(give(table), tmp_path / "out.parquet", "out")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == table.to_pylist()


@targets(POSTGRES)
def test_a_producer_that_fails_leaves_nothing(target):
    def batches():
        yield from counting(100)
        raise RuntimeError("the feed broke")

    with pytest.raises(rowhaul.Error, match="the feed broke"):
        rowhaul.write(stream_of(batches()), target.address, "t", memory="64KiB")
    assert target.names() == []


def test_a_producer_runs_on_the_calling_thread(target):
    own = sqlite3.connect(":memory:")
    batches = (pyarrow.record_batch({"n": [n]}) for (n,) in own.execute("VALUES (1), (2)"))
    rowhaul.write(stream_of(batches), target.address, "t")
    assert target.rows("t") == [(1,), (2,)]
    own.close()


def test_a_refused_load_leaves_the_stream_unread(target):
    target.create("t", "n integer", [(1,)])
    batches = counting(2)
    with pytest.raises(rowhaul.Error):
        rowhaul.write(stream_of(batches), target.address, "t")
    assert len(list(batches)) == 2


def end_other_sessions(postgres):
    postgres.query(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )


@targets(POSTGRES)
def test_a_stream_is_not_retried_with_its_rest(target):
    def batches():
        yield from counting(50)
        end_other_sessions(target)
        yield from counting(50)

    with pytest.raises(rowhaul.TransientError) as raised:
        rowhaul.write(stream_of(batches()), target.address, "t", memory="64KiB")
    assert "resumes" not in str(raised.value)
    assert target.names() == []


@targets(POSTGRES)
def test_a_frame_in_memory_is_retried_whole(target):
    target.create("t", "n bigint")
    target.run(
        "CREATE SEQUENCE tries",
        "CREATE FUNCTION drop_out() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "IF nextval('tries') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF; "
        "RETURN NULL; END $$",
        "CREATE TRIGGER once AFTER INSERT ON t EXECUTE FUNCTION drop_out()",
    )
    report = rowhaul.write(pyarrow.Table.from_batches(counting(5)), target.address, "t")
    assert report.retries == 1
    assert target.rows("t") == [(n,) for n in range(5000)]


def test_a_stream_takes_constant_memory(target):
    code = """
        import pyarrow, resource
        batch = pyarrow.record_batch({"bytes": [b"x" * 100_000] * 10})
        def peak_after(megabytes):
            batches = (pyarrow.concat_batches([batch, batch[:0]]) for _ in range(megabytes))
            stream = pyarrow.RecordBatchReader.from_batches(batch.schema, batches)
            rowhaul.write(stream, sys.argv[1], f"t{megabytes}", memory="4MiB", progress=False)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(-peak_after(10) + peak_after(100))
    """
    assert int(output_of(code, target.address)) < 40
    assert target.value("SELECT count(*) FROM t100") == 1000


PLUS_TWO = datetime.timezone(datetime.timedelta(hours=2))
BENT_BY_PYARROW = {
    "time_among_dates": [MOMENT.date(), MOMENT],
    "nanoseconds": [None, pandas.Timestamp("2020-01-01 00:00:00.123456789")],
    "time_with_zone": [None, datetime.time(12, tzinfo=PLUS_TWO)],
    "zone_among_naive": [MOMENT, MOMENT.replace(tzinfo=PLUS_TWO)],
    "other_keys": [{"a": 1, "b": 2}, {"b": 3}],
    "within_lists": [[MOMENT.date()], [MOMENT]],
    "text_among_bytes": [b"a", "b"],
    "huge_integer": [1, 2**70],
    "text_among_integers": [1, "a"],
}


@pytest.mark.parametrize("values", BENT_BY_PYARROW.values(), ids=BENT_BY_PYARROW)
def test_objects_that_would_change_are_refused(target, values):
    frame = pandas.DataFrame({"v": pandas.Series(values, dtype=object)})
    with pytest.raises(rowhaul.BadRowError, match=r"column v(, row 2|: its objects)"):
        rowhaul.write(frame, target.address, "t")
    assert target.tables() == []


@targets(POSTGRES)
def test_objects_of_one_type_arrive(target):
    row = (MOMENT.date(), MOMENT.replace(tzinfo=PLUS_TWO), MOMENT.time(), {"a": [1, None]})
    frame = pandas.DataFrame([row, [None] * 4], columns=list("abcd"), dtype=object)
    rowhaul.write(frame, target.address, "t")
    stored = (*row[:3], '{"a": [1, null]}')
    assert target.query("SELECT a, b, c, d::jsonb::text FROM t ORDER BY a") == [stored, (None,) * 4]


@targets(POSTGRES)
@pytest.mark.parametrize("lossless", [False, True])
def test_duckdbs_own_types_arrive_as_text(target, lossless):
    texts = {"uhugeint": str(2**128 - 1), "timetz": "12:00:00+02", "bit": "101"}
    texts |= {"bignum": "9" * 50, "interval": "1 month 2 days"}
    items = ", ".join(f"'{text}'::{kind} AS \"a {kind}\"" for kind, text in texts.items())
    duck = duckdb.connect(config={"arrow_lossless_conversion": lossless})
    rowhaul.write(duck.sql(f"SELECT 7 AS n, {items}"), target.address, "t")
    assert target.rows("t") == [(7, *texts.values())]
    with pytest.raises(rowhaul.UsageError, match="column v.*VARCHAR"):
        rowhaul.write(duck.sql("SELECT {'a': ['1'::bit]} AS v"), target.address, "u")
    with pytest.raises(rowhaul.Error, match="DuckDB's own"):
        rowhaul.write(pyarrow.table(duck.sql("SELECT 1::bignum AS v")), target.address, "u")


@targets(POSTGRES)
def test_duckdbs_infinities(target):
    ends = [(end, end) for end in ("-infinity", "infinity")]
    sql = "SELECT e::date AS d, e::timestamp AS t FROM (VALUES ('-infinity'), ('infinity')) v(e)"
    rowhaul.write(duckdb.sql(sql), target.address, "t")
    assert target.query("SELECT d::text, t::text FROM t ORDER BY t.d") == ends

"""A load within one database runs there, and ends as if its rows had been read and written."""

import pytest

from harness.matrix import POSTGRES, sources
from reshaping.support import ORDER_COLUMNS, counts, make_orders

COUNTS = ("read", "written", "skipped", "rejected", "unchanged", "deleted")
REPEATS = (
    "SELECT id - id + 1 AS id, amount, note FROM orders ORDER BY amount * 0 IS NULL, note DESC"
)


@pytest.fixture
def within(rowhaul, source):
    return lambda *options: rowhaul.copy(source, source, "--into=result", *options)


@pytest.fixture
def both_ways(within, source):
    """Loads in the database and through the client, from one start. Gives the first's report."""

    def run(*options, before=()):
        outcomes = []
        for way in ("--write=bulk", "--write=auto"):
            source.run("DROP TABLE IF EXISTS result", *before)
            result = within(way, *options)
            tables = result.report["tables"] if result.code in (0, 3) else []
            numbers = [[table[count] for count in COUNTS] for table in tables]
            outcomes.append(
                (result.code, result.report.get("error"), numbers, repr(source.state()))
            )
        assert outcomes[1] == outcomes[0]
        return result

    return run


def way(result):
    return result.tables["result"]["write"]


@sources()
def test_every_mode_and_rule(both_ways, source):
    make_orders(source)
    empty = (f"CREATE TABLE result ({ORDER_COLUMNS.replace('(10)', '(20)')})",)
    filled = (*empty, "INSERT INTO result VALUES (1, 5, 'old'), (3, 7.25, NULL), (9, 1, 'own')")
    table = ("-t", "orders")
    cases = [
        (table, ()),
        (table, empty),
        ((*table, "--where=id > :low", "--param=low=1"), empty),
        ((*table, "--mode=upsert"), filled),
        ((*table, "--mode=append", "--on-duplicate=skip"), filled),
        ((*table, "--mode=replace"), filled),
        ((*table, "--map=code=id", '--map=note={value: "it\'s"}', "--map=n={value: -1}"), ()),
        (("--query=SELECT * FROM orders WHERE note <> :n", "--param=n=it's", "--key=id"), ()),
        (("--query", REPEATS, "--key=id", "--on-duplicate=skip"), ()),
        (("--query", REPEATS, "--key=id", "--on-duplicate=overwrite"), ()),
        (("--query=SELECT * FROM result WHERE id > 1", "--mode=replace"), filled),
    ]
    for options, before in cases:
        assert way(both_ways(*options, before=before).ok()) == "database", options


@sources()
@pytest.mark.parametrize(("rule", "winner"), [("skip", max), ("overwrite", min)])
def test_repeated_keys_are_settled_in_the_querys_order(within, source, rule, winner):
    source.create("t", "n integer PRIMARY KEY", [(n,) for n in range(6000)])
    query = "--query=SELECT n % 100 AS k, n FROM t ORDER BY n DESC"
    assert way(within(query, "--key=k", f"--on-duplicate={rule}").ok()) == "database"
    assert source.rows("result") == [(k, winner(range(k, 6000, 100))) for k in range(100)]


@sources()
def test_a_refused_row_is_named_or_set_aside(both_ways, source):
    make_orders(source)
    filled = (f"CREATE TABLE result ({ORDER_COLUMNS})", "INSERT INTO result VALUES (2, 1, 'old')")
    append = ("-t", "orders", "--mode=append")
    both_ways(*append, before=filled).failed("id=2", "--on-duplicate")
    assert counts(both_ways(*append, "--max-rejects=1", before=filled), "result", "rejected") == (
        1,
    )
    nulls = "--query=SELECT nullif(id, 2) AS id, note FROM orders"
    both_ways(nulls, "--key=id").failed("column id", "row 2")
    both_ways(nulls, "--mode=upsert", before=filled).failed("id", "NULL")
    counter = source.pick(postgres="serial", mysql="integer AUTO_INCREMENT", default="integer")
    counting = (f"CREATE TABLE result (id {counter} PRIMARY KEY, note varchar(10))",)
    both_ways(nulls, before=counting).failed("column id", "row 2")


@sources(["postgres", "mysql", "mariadb"])
def test_a_server_gets_no_chance_to_round(both_ways, source):
    make_orders(source)
    narrow = ("CREATE TABLE result (id integer, amount decimal(10,1), note varchar(10))",)
    both_ways("-t", "orders", before=narrow).failed("id=3", "rounded")


@pytest.mark.parametrize(
    ("declared", "value", "expected_way"),
    [
        ("REAL", "1 << 60 | 1", None),
        ("INTEGER", "'007'", None),
        ("REAL", "-0.0", None),
        ("TEXT", "0.1 + 0.2", "bulk"),
        ("INTEGER", "'12'", "bulk"),
        ("DATE", "'2024-01-01'", "database"),
        ("REAL", "12", "database"),
        ("", "1.0", "database"),
    ],
)
def test_sqlites_affinities_bend_nothing(both_ways, declared, value, expected_way):
    result = both_ways(
        f"--query=SELECT {value} AS v", before=[f"CREATE TABLE result (v {declared})"]
    )
    assert (way(result) if result.code == 0 else None) == expected_way


@sources()
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_a_cursor_moves(within, source, key):
    source.create("t", f"id integer {key}", [(1,), (50_000,)])
    assert counts(within("-t", "t", "--cursor=id").ok(), "result", "cursor") == ("50000",)
    source.insert("t", [(50_001,)])
    result = within("-t", "t", "--cursor=id").ok()
    assert counts(result, "result", "read", "write", "cursor") == (2, "database", "50001")
    assert source.rows("result") == source.rows("t")


@sources()
def test_a_failed_load_leaves_nothing(within, rowhaul, source):
    make_orders(source)
    before = source.state()
    rowhaul.environment["ROWHAUL_FAIL_AT"] = "before-commit:1:error"
    within("-t", "orders").failed()
    assert way(within("-t", "orders", "--dry-run").ok()) == "database"
    assert source.state() == before


@sources(POSTGRES)
def test_a_query_means_what_it_does_to_a_reader(both_ways, rowhaul, source):
    source.run(f"ALTER DATABASE {source.name} SET TimeZone = 'Asia/Tokyo'")
    result = both_ways("--query=SELECT timestamptz '2024-01-01 20:00+00'::date AS day")
    assert way(result.ok()) == "database"
    source.create("secret", "id integer", [(1,)])
    other = source.url_as("CREATE ON SCHEMA public")
    rowhaul.copy(other, source, "--query=SELECT * FROM secret", "--into=leak").failed("permission")

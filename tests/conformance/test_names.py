"""Awkward names work everywhere, and names that an engine would confuse are never merged."""

from harness.databases import ForeignKey, Index, quote
from harness.matrix import MYSQLS, POSTGRES, SERVERS, SQLITE, both_writes, main_pairs, needs, pairs

NAMES = [
    "select",
    "MixedCase",
    "größe_日本",
    "two words",
    "a.b",
    'say "hi"',
    "it's `x`",
    "9%s?$1:n\\",
]


@main_pairs
@both_writes
def test_awkward_names(copy, source, target):
    columns = [f"{quote(name)} integer" for name in NAMES]
    rows = [tuple(range(n, n + len(NAMES))) for n in range(3)]
    for name in NAMES:
        source.create(name, ", ".join([*columns, f"PRIMARY KEY ({quote(name)})"]), rows)
    copy.ok("--chunk-rows", 2)
    assert target.tables() == sorted(NAMES)
    for name in NAMES:
        assert list(target.columns(name)) == NAMES
        assert target.rows(name) == rows
        assert target.primary_key(name) == [name]


@main_pairs
@needs(source="identities", target="foreign_keys")
def test_awkward_names_in_indexes_foreign_keys_and_identities(copy, source, target):
    parent, child, key, link = 'Par"ent %', "order", "Key's ?", "a.b `c`"
    identity = source.pick(postgres="serial", mysql="int AUTO_INCREMENT", sqlite="INTEGER")
    source.create(parent, f"{quote(key)} {identity} PRIMARY KEY, n integer", [(1, 1)])
    reference = f"FOREIGN KEY ({quote(link)}) REFERENCES {quote(parent)} ({quote(key)})"
    source.create(child, f"{quote(link)} integer, {reference}", [(1,)])
    source.run(f'CREATE UNIQUE INDEX "an ""index""" ON {quote(child)} ({quote(link)})')
    copy.ok()
    assert target.foreign_keys(child) == {ForeignKey((link,), parent, (key,))}
    assert Index((link,), True) in target.indexes(child)


@pairs(MYSQLS + SQLITE, POSTGRES)
def test_tables_equal_in_their_first_63_bytes_are_refused(copy, source, target):
    stem = "t" * 63
    source.create(stem + "a", "n integer", [(1,)])
    source.create(stem + "b", "n integer", [(2,)])
    copy.refused(naming=(stem,))


@pairs(MYSQLS + SQLITE, POSTGRES)
def test_columns_equal_in_their_first_63_bytes_are_refused(copy, source, target):
    stem = "é" * 32
    source.create("items", f'"{stem}a" integer, "{stem}b" integer', [(1, 2)])
    copy.refused(naming=("items", stem[:31]))


@main_pairs
def test_names_of_the_greatest_length(copy, source, target):
    tables = ["t" * 62 + "a", "t" * 62 + "b"]
    for number, table in enumerate(tables):
        source.create(table, "id integer PRIMARY KEY, code integer UNIQUE", [(number, number)])
    copy.ok()
    for number, table in enumerate(tables):
        assert target.rows(table) == [(number, number)]
        assert target.indexes(table) == {Index(("code",), True)}


@pairs(POSTGRES + MYSQLS)
def test_tables_equal_but_for_case_are_kept_apart_or_refused(copy, source, target):
    source.create("Items", "id integer PRIMARY KEY", [(1,)])
    source.create("items", "id integer PRIMARY KEY", [(2,)])
    if copy.loads_if(target.engine in SERVERS, naming=("Items", "items")):
        assert sorted(target.rows(table) for table in target.tables()) == [[(1,)], [(2,)]]


@pairs(POSTGRES)
def test_columns_equal_but_for_case_are_kept_apart_or_refused(copy, source, target):
    source.create("items", '"Code" integer, code integer', [(1, 2)])
    if copy.loads_if(target.engine == "postgres", naming=("items", "code")):
        assert target.rows("items") == [(1, 2)]


@pairs(MYSQLS)
@needs(target="plain_indexes")
def test_one_index_name_on_two_tables(copy, source, target):
    # The third index has the name of a table.
    indexes = {"first": "by_code", "second": "by_code", "third": "first"}
    for table, index in indexes.items():
        source.create(table, f'id int PRIMARY KEY, code int, KEY "{index}" (code)', [(1, 1)])
    copy.ok()
    for table in indexes:
        assert target.indexes(table) == {Index(("code",), False)}


@pairs(POSTGRES)
@needs(target="foreign_keys")
def test_one_foreign_key_name_on_two_tables(copy, source, target):
    source.create("parent", "id integer PRIMARY KEY")
    for table in ("first", "second"):
        source.create(table, "link integer CONSTRAINT up REFERENCES parent")
    copy.ok()
    for table in ("first", "second"):
        assert target.foreign_keys(table) == {ForeignKey(("link",), "parent", ("id",))}


@main_pairs
@needs(target="plain_indexes")
def test_a_second_copy_beside_the_first_gets_its_own_indexes(copy, source, target):
    source.create("items", "id integer PRIMARY KEY, code integer", [(1, 1)])
    source.run("CREATE INDEX by_code ON items (code)")
    copy.ok()
    copy.ok("-t", "items", "--into", "again")
    assert target.indexes("again") == target.indexes("items") == {Index(("code",), False)}


@both_writes
@pairs(["mariadb"])
def test_existing_names_are_matched_ignoring_case(copy, source, target):
    source.create("Items", '"Id" integer PRIMARY KEY, "CODE" integer', [(1, 2)])
    target.create("items", "code integer, id integer PRIMARY KEY")
    copy.ok()
    assert target.tables() == ["items"]
    assert target.rows("items", "id", "code") == [(1, 2)]


@pairs(SQLITE, POSTGRES)
def test_an_exact_match_wins_over_one_that_ignores_case(copy, source, target):
    source.create("Items", "Code integer", [(1,)])
    target.create("items", "code integer")
    target.create("Items", 'code integer, "Code" integer')
    copy.ok()
    assert (target.rows("items"), target.rows("Items")) == ([], [(None, 1)])


@pairs(["postgres"], ["postgres"])
def test_an_index_that_is_named_after_its_table_follows_into(source, target, copy):
    source.create("orders", "id int PRIMARY KEY")
    copy.ok("--into", "old_orders")
    assert "old_orders_pkey" in target.names()

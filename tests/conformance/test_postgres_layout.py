"""PostgreSQL's schemas, partitions, inheritance and row-level security."""

from harness.matrix import ENGINES, MYSQLS, POSTGRES, SQLITE, both_writes, pairs, routes

VERSIONS = ("postgres", "postgres15")
ABROAD = MYSQLS + SQLITE
EVENTS = [(1, 5), (2, 15), (3, 25), (4, 99)]


def make_partitions(database, rows=EVENTS):
    database.run(
        "CREATE TABLE events (id int, day int, PRIMARY KEY (id, day)) PARTITION BY RANGE (day)",
        "CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (10)",
        "CREATE TABLE later PARTITION OF events FOR VALUES FROM (10) TO (30)"
        " PARTITION BY LIST (day)",
        "CREATE TABLE later_15 PARTITION OF later FOR VALUES IN (15)",
        "CREATE TABLE later_25 PARTITION OF later FOR VALUES IN (25)",
        "CREATE TABLE others PARTITION OF events DEFAULT",
        "CREATE INDEX by_day ON events (day)",
    )
    if rows:
        database.insert("events", rows)


def homes(database, table):
    return database.query(f"SELECT tableoid::regclass::text, * FROM {table} ORDER BY 2")


def make_schemas(source):
    source.run(
        'CREATE SCHEMA "Sales"',
        "CREATE TYPE \"Sales\".state AS ENUM ('open')",
        'CREATE TABLE "Sales".items (id serial PRIMARY KEY, state "Sales".state)',
        "INSERT INTO \"Sales\".items (state) VALUES ('open')",
        'CREATE TABLE items (id int PRIMARY KEY, sold int REFERENCES "Sales".items)',
        "INSERT INTO items VALUES (2, 1)",
    )


@pairs(VERSIONS, VERSIONS)
def test_partitions_are_kept(copy, source, target):
    make_partitions(source)
    result = copy.ok("--chunk-rows", 2)
    assert homes(target, "events") == homes(source, "events")
    assert target.tables() == source.tables()
    assert target.primary_key("events") == ["id", "day"]
    assert target.indexes("events") == source.indexes("events")
    assert sum(entry["written"] for entry in result.tables.values()) == len(EVENTS)


@pairs(VERSIONS, ABROAD)
def test_a_partitioned_table_arrives_as_one(copy, source, target):
    make_partitions(source)
    copy.ok("--chunk-rows", 2)
    assert target.tables() == ["events"]
    assert target.rows("events") == EVENTS


@pairs(POSTGRES)
def test_choosing_the_parent_takes_every_partition(copy, source, target):
    make_partitions(source)
    copy.ok("-t", "events")
    assert target.rows("events") == EVENTS


@pairs(POSTGRES)
def test_one_partition_can_be_chosen(copy, source, target):
    make_partitions(source)
    copy.ok("-t", "early")
    assert target.rows("early") == EVENTS[:1]


@routes([("postgres", "postgres"), ("mariadb", "postgres")])
@both_writes
def test_rows_are_routed_into_existing_partitions(copy, source, target):
    if source.engine == "postgres":
        make_partitions(source)
    else:
        source.create("events", "id int, day int, PRIMARY KEY (id, day)", EVENTS)
    make_partitions(target, rows=[])
    copy.ok()
    assert [row[0] for row in homes(target, "events")] == [
        "early",
        "later_15",
        "later_25",
        "others",
    ]


@pairs(MYSQLS, ENGINES)
def test_a_partitioned_mysql_table(copy, source, target):
    source.run(
        "CREATE TABLE events (id int PRIMARY KEY, day int) PARTITION BY HASH (id) PARTITIONS 3"
    )
    source.insert("events", EVENTS)
    copy.ok("--chunk-rows", 2)
    assert target.rows("events") == EVENTS


@pairs(POSTGRES)
def test_inherited_rows_arrive_once(copy, source, target):
    source.run(
        "CREATE TABLE cities (id int PRIMARY KEY)",
        "CREATE TABLE capitals (country text) INHERITS (cities)",
        "INSERT INTO cities VALUES (1)",
        "INSERT INTO capitals VALUES (2, 'fr')",
    )
    copy.ok()
    assert target.rows("capitals") == [(2, "fr")]
    if target.engine == "postgres":
        assert homes(target, "cities") == [("cities", 1), ("capitals", 2)]
    else:
        assert target.rows("cities") == [(1,)]


@pairs(POSTGRES, VERSIONS)
def test_schemas_are_kept(copy, source, target):
    make_schemas(source)
    copy.ok()
    target.run('INSERT INTO "Sales".items DEFAULT VALUES')
    assert target.query('SELECT * FROM "Sales".items ORDER BY 1') == [(1, "open"), (2, None)]
    assert target.rows("items") == [(2, 1)]
    parents = "SELECT confrelid::regclass::text FROM pg_constraint WHERE contype = 'f'"
    assert target.value(parents) == '"Sales".items'


@pairs(POSTGRES, ABROAD)
def test_one_table_name_in_two_schemas_is_refused(copy, source):
    make_schemas(source)
    copy.refused(naming=("Sales", "items"))


@pairs(POSTGRES, POSTGRES)
def test_two_schemas_are_not_merged_into_one(copy, source):
    make_schemas(source)
    copy.refused("--into-schema", "public", naming=("items",))


@pairs(POSTGRES, ABROAD)
def test_a_table_is_chosen_by_its_schema(copy, source, target):
    make_schemas(source)
    copy.ok("-t", "Sales.items")
    assert target.rows("items") == [(1, "open")]


@pairs(POSTGRES, POSTGRES)
def test_a_failed_run_leaves_no_schema_or_type(copy, source):
    make_schemas(source)
    copy.refused("--where", "1 / (id - 2) < 5", naming=("items",))


@pairs(POSTGRES)
def test_dropped_columns_are_not_seen(copy, source, target):
    source.create("items", "a int, b text, c int PRIMARY KEY", [(1, "gone", 3)])
    source.run("ALTER TABLE items DROP b")
    copy.ok()
    assert target.rows("items") == [(1, 3)]
    assert target.primary_key("items") == ["c"]


@pairs(VERSIONS, SQLITE)
def test_row_level_security_is_an_error(copy, source):
    source.create("secrets", "id integer PRIMARY KEY", [(1,), (2,)])
    source.run(
        "ALTER TABLE secrets ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY only_first ON secrets USING (id = 1)",
    )
    source.url = source.url_as("SELECT ON secrets")
    copy.refused(naming=("secrets", "security"))

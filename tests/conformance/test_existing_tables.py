"""Empty tables that exist already are filled, and keep their definition."""

from conformance.staff import assert_staff, make_staff
from harness.matrix import ENGINES, both_writes, main_pairs, needs, pairs, ring, routes, targets


def definitions(database):
    state = database.state()
    return state["names"], {table: parts[:-1] for table, parts in state["tables"].items()}


@routes([(a, b) for a in ENGINES for b in ENGINES] + [("mysql", "postgres15")])
@both_writes
@needs(source="foreign_keys", target="foreign_keys")
def test_a_cycle_and_a_self_reference(copy, source, target):
    make_staff(source, filled=True)
    make_staff(target, filled=False)
    before = definitions(target)
    copy.ok("--write-batch-rows", 1, "--jobs", 2)
    assert_staff(target)
    assert definitions(target) == before


@targets(["postgres"])
def test_keys_of_a_cycle_do_not_stay_deferrable_or_unchecked(copy, source, target):
    make_staff(source, filled=True)
    make_staff(target, filled=False)
    copy.ok()
    sql = "SELECT DISTINCT condeferrable, convalidated FROM pg_constraint WHERE contype = 'f'"
    assert target.query(sql) == [(False, True)]


@targets()
@both_writes
def test_parents_are_filled_whatever_the_order_of_names(copy, source, target):
    for database, rows in ((source, [(1, 1)]), (target, [])):
        database.create("z", "id integer PRIMARY KEY, n integer", rows)
        for table, parent in (("a", "z"), ("m", "a")):
            reference = f"FOREIGN KEY (up) REFERENCES {parent} (id)"
            database.create(table, f"id integer PRIMARY KEY, up integer, {reference}", rows)
    copy.ok()
    assert [target.rows(table) for table in "amz"] == [[(1, 1)]] * 3


@targets()
@both_writes
@needs(target="foreign_keys")
def test_rows_that_break_an_existing_key_are_refused(copy, source, target):
    make_staff(source, filled=True)
    source.insert("staff", [(14, 99, None)])
    make_staff(target, filled=False)
    copy.refused(naming=("staff",))


@main_pairs
@both_writes
def test_columns_are_matched_by_name_and_extra_ones_get_their_defaults(copy, source, target):
    source.create("items", "id integer PRIMARY KEY, a integer, b integer", [(1, 2, 3)])
    target.create("items", "b integer, extra integer NOT NULL DEFAULT 9, id integer, a integer")
    copy.ok()
    assert target.rows("items") == [(3, 9, 1, 2)]


@ring
def test_columns_that_the_target_lacks_are_named(copy, source, target):
    source.create("items", "id integer, colour integer, weight integer", [(1, 2, 3)])
    target.create("items", "id integer")
    copy.refused(naming=("items", "colour", "weight"))


@targets()
@both_writes
def test_an_extra_required_column_without_a_default_is_refused(copy, source, target):
    source.create("items", "id integer", [(1,)])
    target.create("items", "id integer, needed integer NOT NULL")
    copy.refused(naming=("items", "needed"))


@main_pairs
@both_writes
def test_generated_columns_are_not_written(copy, source, target):
    for database in (source, target):
        database.create("items", "n integer, twice integer GENERATED ALWAYS AS (n * 2) STORED")
    source.run("INSERT INTO items (n) VALUES (1), (5)")
    copy.ok()
    assert target.rows("items") == [(1, 2), (5, 10)]


@pairs(["sqlite"])
def test_stored_values_are_not_dropped_for_generated_ones(copy, source, target):
    source.create("items", "n integer, twice integer", [(1, 77)])
    target.create("items", "n integer, twice integer GENERATED ALWAYS AS (n * 2) STORED")
    copy.refused(naming=("generates column twice", "twice={drop: true}"))
    copy.ok("--map", "twice={drop: true}")
    assert target.rows("items") == [(1, 2)]


@pairs(["postgres", "sqlite"])
@both_writes
@needs(target="identities")
def test_ids_are_kept_and_the_identity_advances(copy, source, target):
    identity = target.pick(
        postgres="integer GENERATED ALWAYS AS IDENTITY",
        mysql="int AUTO_INCREMENT",
        sqlite="INTEGER",
    )
    source.create("items", "id integer PRIMARY KEY, n integer", [(0, 1), (70, 2)])
    target.create("items", f"id {identity} PRIMARY KEY, n integer")
    copy.ok()
    target.run("INSERT INTO items (n) VALUES (3)")
    assert target.rows("items") == [(0, 1), (70, 2), (71, 3)]


@targets()
@both_writes
@needs(target="triggers")
def test_triggers_fire_once_for_each_row_and_views_survive(copy, source, target):
    source.create("items", "id integer PRIMARY KEY", [(1,), (2,)])
    target.create("items", "id integer PRIMARY KEY")
    target.create("audit", "id integer")
    note = "INSERT INTO audit VALUES (NEW.id)"
    if target.engine == "postgres":
        body = f"BEGIN {note}; RETURN NULL; END"
        target.run(f"CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
    action = target.pick(postgres="EXECUTE FUNCTION note()", default=f"BEGIN {note}; END")
    target.run(
        f"CREATE TRIGGER noting AFTER INSERT ON items FOR EACH ROW {action}",
        "CREATE VIEW shown AS SELECT id FROM items",
    )
    copy.ok()
    target.run("INSERT INTO items VALUES (3)")
    assert target.rows("audit") == target.rows("shown") == [(1,), (2,), (3,)]


@ring
def test_new_and_existing_tables_in_one_run(copy, source, target):
    source.create("parents", "id integer PRIMARY KEY", [(1,)])
    reference = "FOREIGN KEY (parent) REFERENCES parents (id)"
    source.create("children", f"parent integer, {reference}", [(1,)])
    target.create("parents", f"id {target.pick(postgres='bigint', default='integer')} PRIMARY KEY")
    result = copy.ok()
    assert target.rows("parents") == target.rows("children") == [(1,)]
    assert target.foreign_keys("children") or "children" in result.remarks


@main_pairs
def test_a_table_that_has_rows_is_refused(copy, source, target):
    source.create("absent", "id integer", [(1,)])
    source.create("items", "id integer", [(1,)])
    target.create("items", "id integer", [(2,)])
    copy.refused(naming=("items",))


@targets()
def test_a_view_with_the_tables_name_is_left_alone(copy, source, target):
    source.create("items", "id integer", [(1,)])
    target.run("CREATE VIEW items AS SELECT 1 AS id")
    copy.refused(naming=("items",))


@targets()
def test_source_and_target_being_one_table_is_refused(rowhaul, target):
    target.create("items", "id integer")
    same_place = target.pick(sqlite=f"sqlite:///{target.url}", default=target.url)
    rowhaul.copy(target, same_place, "-t", "items").failed("items")
    assert target.leftovers() == []


@targets()
@both_writes
def test_a_copy_within_one_database(rowhaul, target, write):
    rows = [(n, "x" * 500) for n in range(6000)]
    target.create("items", "id integer PRIMARY KEY, body text", rows)
    rowhaul.copy(target, target, "-t", "items", "--into", "again", "--write", write).ok()
    assert target.rows("again") == target.rows("items") == rows
    assert target.leftovers() == []

"""Foreign keys of new tables."""

from conformance.staff import STAFF, assert_staff, make_staff
from harness.databases import ForeignKey
from harness.matrix import ENGINES, MYSQLS, SQLITE, main_pairs, needs, pairs, routes

UP = ForeignKey(("parent",), "parents", ("id",))


def make_family(source, parents):
    source.create("parents", "id integer PRIMARY KEY", [(1,)])
    source.create(
        "children",
        "id integer PRIMARY KEY, parent integer"
        + source.pick(sqlite=" REFERENCES parents", default=""),
        enumerate(parents),
    )
    add = "ALTER TABLE children ADD FOREIGN KEY (parent) REFERENCES parents (id)"
    source.run(
        *source.pick(
            postgres=[f"{add} NOT VALID" if max(parents) > 1 else add],
            mysql=["SET foreign_key_checks = 0", add],
            sqlite=[],
        )
    )


@routes([(a, b) for a in ENGINES for b in ENGINES] + [("postgres15",) * 2, ("mysql", "postgres15")])
@needs(source="foreign_keys", target="foreign_keys")
def test_a_cycle_and_a_self_reference(copy, source, target):
    make_staff(source, filled=True)
    copy.ok()
    assert_staff(target)


@main_pairs
@needs(target="foreign_keys")
def test_a_composite_key_to_unique_text_columns(copy, source, target):
    text = source.pick(mysql="varchar(20)", default="text")
    source.create("parents", f"a {text}, b integer, UNIQUE (a, b)", [("x", 1), ("longer", 2)])
    reference = "FOREIGN KEY (p, q) REFERENCES parents (a, b)"
    source.create("children", f"q integer, p {text}, {reference}", [(1, "x")])
    copy.ok()
    assert target.foreign_keys("children") == {ForeignKey(("p", "q"), "parents", ("a", "b"))}


@pairs(["postgres", "sqlite"])
def test_a_key_between_integers_of_two_widths_is_made_or_reported(copy, source, target):
    source.create("parents", "id bigint PRIMARY KEY", [(1,), (2**40,)])
    source.create("children", "parent smallint REFERENCES parents (id)", [(1,)])
    result = copy.ok()
    assert target.rows("children") == [(1,)]
    assert target.foreign_keys("children") == {UP} or "children" in result.remarks


@main_pairs
@needs(source="foreign_keys", target="foreign_keys")
def test_a_key_to_a_table_left_out_is_reported(copy, source, target):
    make_staff(source, filled=True)
    result = copy.ok("-t", "staff")
    assert target.rows("staff") == STAFF
    assert [key.parent for key in target.foreign_keys("staff")] == ["staff"]
    assert "stores" in str(result.report["left_behind"])


@main_pairs
@needs(source="foreign_keys")
def test_a_key_to_a_table_copied_earlier_is_made_or_reported(copy, source, target):
    make_family(source, [1])
    copy.ok("-t", "parents")
    result = copy.ok("-t", "children")
    assert target.foreign_keys("children") == {UP} or "parents" in result.remarks


@main_pairs
@needs(source="foreign_keys")
def test_rows_that_already_break_a_key_load_and_the_key_is_reported(copy, source, target):
    make_family(source, [1, 99])
    result = copy.ok()
    assert target.rows("children") == [(0, 1), (1, 99)]
    if source.engine != target.engine or target.foreign_keys("children") != {UP}:
        assert "children" in result.remarks


@pairs(MYSQLS + SQLITE, ["postgres"])
def test_a_key_to_columns_that_are_not_unique_is_reported(copy, source, target):
    source.run(
        *source.pick(mysql=["SET restrict_fk_on_non_standard_key = 0"], mariadb=[], sqlite=[])
    )
    source.create("parents", "id integer", [(1,), (1,)])
    source.run("CREATE INDEX by_id ON parents (id)")
    source.create("children", "parent int, FOREIGN KEY (parent) REFERENCES parents (id)", [(1,)])
    result = copy.ok()
    assert target.rows("children") == [(1,)]
    assert "children" in str(result.report["left_behind"])

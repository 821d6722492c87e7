"""A replace keeps the old versions of the rows that it rejects, and no other old row."""

import stat

import pytest

from harness.matrix import POSTGRES, SQLITE, needs, targets
from loading.support import ITEMS, LOOSE, REPLACE, add_trigger, assert_counts, numbered

CHECKED = "NOT NULL CHECK (name <> 'bad')"
#: Refused by the table, by its NOT NULL, and for its length.
SPOILT = [(1, "after"), (2, "bad"), (3, None), (4, "x" * 30), (6, "bad")]


@targets()
@pytest.mark.parametrize("columns", [ITEMS, LOOSE], ids=["unique", "loose"])
@needs(target="lengths")
def test_the_old_version_of_a_rejected_row_stays(load, source, target, columns):
    source.create("items", "id integer PRIMARY KEY, name text", SPOILT)
    rule = target.pick(
        sqlite="NOT NULL CHECK (name <> 'bad' AND length(name) < 21)", default=CHECKED
    )
    target.create("items", f"{columns} {rule}", numbered([1, 2, 3, 4, 5], "old"))
    deleted = 1 if columns == ITEMS else 2
    assert_counts(load.rejecting(*REPLACE), written=1, rejected=4, deleted=deleted)
    assert target.rows("items") == [(1, "after"), *numbered([2, 3, 4], "old")]


@targets()
@needs(target="foreign_keys")
def test_it_stays_beside_rows_that_refer_to_each_other(load, source, target):
    source.create("items", f"{ITEMS}, up integer", [(1, "bad", None), (2, None, 1), (3, "new", 1)])
    refers = "up integer, FOREIGN KEY (up) REFERENCES items (id)"
    old = [(1, "old", None), (2, "old", 1), (4, "old", 1), (5, "old", 4)]
    target.create("items", f"{ITEMS} {CHECKED}, {refers}", old)
    assert_counts(load.rejecting(*REPLACE), written=1, rejected=2, deleted=2)
    assert target.rows("items") == [*old[:2], (3, "new", 1)]


@targets()
def test_a_row_that_was_to_give_up_a_unique_value_is_not_lost(load, source, target):
    columns = f"{ITEMS} {CHECKED}, code integer UNIQUE"
    target.create("items", columns, [(1, "old", 1), (2, "old", 2)])
    source.create("items", f"{ITEMS}, code integer", [(1, "new", 2), (2, "bad", 1)])
    load.refused(*REPLACE, "--max-rejects", 9, naming=("items", "old version"))
    source.run("UPDATE items SET name = 'bad'")
    assert_counts(load.rejecting(*REPLACE), rejected=2, deleted=0)
    assert target.rows("items") == [(1, "old", 1), (2, "old", 2)]


@pytest.mark.parametrize("columns", [ITEMS, LOOSE], ids=["unique", "loose"])
def test_a_line_that_cannot_be_read_could_be_any_row(rowhaul, target, tmp_path, columns):
    (tmp_path / "items.csv").write_text("id,name\n1,new\n2,too,many\n3,new\n4,new\n")
    target.create("items", columns, numbered([1, 2], "old"))
    result = rowhaul.copy("items.csv", target, *REPLACE, "--key", "id", "--max-rejects", 1)
    assert result.code == 3
    assert "keeps the rows that the source lacks" in result.remarks
    assert target.rows("items") == [(1, "new"), (2, "old"), *numbered([3, 4])]


def test_only_its_owner_can_read_a_rejects_file(load, source, target):
    source.create("items", ITEMS, [(1, None)])
    target.create("items", f"{ITEMS} NOT NULL")
    load.rejecting()
    assert stat.S_IMODE(load.rejects_file.stat().st_mode) == 0o600


@targets(POSTGRES)
@pytest.mark.parametrize("visible", [0, 1])
def test_a_replace_under_row_level_security_is_refused(load, source, target, visible):
    source.create("items", ITEMS, numbered([1]))
    target.create("items", ITEMS, numbered([1, 2], "old")[1 - visible :])
    target.run(
        "ALTER TABLE items ENABLE ROW LEVEL SECURITY", "CREATE POLICY low ON items USING (id < 2)"
    )
    address = target.url_as("ALL ON items", "ALL ON SCHEMA public")
    target.reach = lambda _: address
    load.refused(*REPLACE, naming=("items", "row-level security"))


@targets(POSTGRES + SQLITE)
@pytest.mark.parametrize("columns", [ITEMS, LOOSE], ids=["unique", "loose"])
def test_a_trigger_that_keeps_a_row_fails_a_replace(load, source, target, columns):
    source.create("items", ITEMS, numbered([1]))
    target.create("items", columns, numbered([1, 2, 3], "old"))
    keep = target.pick(
        postgres="RETURN CASE WHEN OLD.id <> 2 THEN OLD END",
        sqlite="SELECT RAISE(IGNORE) WHERE OLD.id = 2",
    )
    add_trigger(target, "keeping", "BEFORE DELETE", keep)
    load.refused(*REPLACE, naming=("items", "from being deleted"))


@targets(POSTGRES)
def test_a_rule_that_keeps_a_row_fails_a_replace_and_a_repair(load, rowhaul, source, target):
    source.create("items", ITEMS, numbered([1]))
    target.create("items", ITEMS, numbered([1, 2]))
    target.run(
        "CREATE RULE soft AS ON DELETE TO items"
        " DO INSTEAD UPDATE items SET name = 'gone' WHERE id = OLD.id"
    )
    load.refused(*REPLACE, naming=("items", "from being deleted"))
    repair = rowhaul.run("verify", source, target, "--json", "--repair", "--delete-extra")
    repair.failed("from being deleted")
    assert target.rows("items") == numbered([1, 2])

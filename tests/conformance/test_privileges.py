"""Ordinary users can copy, and the source is only read."""

from conformance.staff import assert_staff, make_staff
from harness.matrix import POSTGRES, SERVERS, both_writes, sources, targets

ALL_SERVERS = (*SERVERS, "postgres15")


@sources(ALL_SERVERS)
def test_a_source_user_needs_only_select(copy, source, target):
    make_staff(source, filled=True)
    before = source.state()
    everything = source.pick(postgres="ALL TABLES IN SCHEMA public", mysql=f"{source.name}.*")
    source.url = source.url_as(f"SELECT ON {everything}")
    copy.ok("--jobs", 3, "--chunk-rows", 1)
    assert_staff(target)
    assert source.state() == before


@sources(SERVERS)
def test_select_on_the_chosen_columns_is_enough(copy, source, target):
    source.create("people", "id integer PRIMARY KEY, age integer, salary integer", [(1, 2, 3)])
    source.create("closed", "id integer")
    source.url = source.url_as("SELECT (id, age) ON people")
    copy.ok("-t", "people", "--columns", "id,age")
    assert target.rows("people") == [(1, 2)]


@sources(POSTGRES)
def test_a_read_only_source(copy, source, target):
    source.create("items", "id integer PRIMARY KEY", [(1,), (2,)])
    source.run(f"ALTER DATABASE {source.name} SET default_transaction_read_only = on")
    copy.ok("--jobs", 2, "--chunk-rows", 1)
    assert target.rows("items") == [(1,), (2,)]


def test_a_sqlite_source_file_is_not_touched(copy, source, target):
    make_staff(source, filled=True)
    before = source.path.read_bytes(), source.path.stat().st_mtime_ns
    copy.ok()
    assert (source.path.read_bytes(), source.path.stat().st_mtime_ns) == before
    assert list(source.path.parent.glob(f"{source.path.name}?*")) == []


def become_owner(target):
    """Makes the address that of a user who may create tables and has no right on the server."""
    right = target.pick(postgres="CREATE ON SCHEMA public", mysql=f"ALL ON {target.name}.*")
    target.url = target.url_as(right)
    if target.engine == "postgres":
        target.reconnect()


@targets(ALL_SERVERS)
@both_writes
def test_an_ordinary_user_creates_tables(copy, source, target):
    make_staff(source, filled=True)
    become_owner(target)
    copy.ok()
    assert_staff(target)


@targets(ALL_SERVERS)
@both_writes
def test_an_ordinary_owner_fills_a_cycle(copy, source, target):
    make_staff(source, filled=True)
    become_owner(target)
    make_staff(target, filled=False)
    copy.ok()
    assert_staff(target)


@targets(SERVERS)
@both_writes
def test_an_existing_table_needs_only_select_and_insert(copy, source, target):
    source.create("items", "id integer PRIMARY KEY", [(1,), (2,)])
    target.create("items", "id serial PRIMARY KEY")
    target.url = target.url_as("SELECT, INSERT ON items")
    result = copy.ok("--jobs", 2, "--chunk-rows", 1)
    assert target.rows("items") == [(1,), (2,)]
    if target.engine == "postgres":
        assert "items_id_seq" in result.remarks

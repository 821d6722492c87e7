"""Mistakes give the right exit code and one clear line that holds no password."""

import pytest

from harness.matrix import SERVERS, sources, targets
from harness.servers import PASSWORD

sides = pytest.mark.parametrize("side", ["source", "target"])
servers = pytest.mark.parametrize("engine", SERVERS)


def assert_one_line(result, *naming):
    assert result.failed(*naming).stderr.splitlines() == [result.error]


@pytest.fixture
def copy_with(rowhaul, source, target, items, side):
    """Runs a copy that has the given address on one side and SQLite on the other."""
    return lambda url: rowhaul.copy(*((url, target) if side == "source" else (source, url)))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (("--no-such-option",), "--no-such-option"),
        (("--write", "sideways"), "--write"),
        (("--names", "shouting"), "--names"),
        (("--mode", "sideways"), "--mode"),
        (("--jobs", "0"), "--jobs"),
        (("--jobs", "many"), "--jobs"),
        (("--read-batch-rows", "-1"), "--read-batch-rows"),
        (("--write-batch-rows", "0"), "--write-batch-rows"),
        (("--memory", "plenty"), "plenty"),
        (("--cast", "lonely"), "--cast"),
        (("--query", "SELECT 1"), "--into"),
        (("--query", "SELECT 1", "--into", "t", "--table", "items"), "--query"),
        (("--query", "SELECT :a", "--into", "t", "--param", "lonely"), "--param"),
        (("--query", "SELECT :unset", "--into", "t"), "unset"),
        (("-t", "a", "-t", "b", "--into", "t"), "--into"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, tuple) else "",
)
def test_bad_options_are_told_without_connecting(rowhaul, dead_port, options, named):
    nowhere = f"postgres://app:{PASSWORD}@127.0.0.1:{dead_port}/shop"
    rowhaul.copy(nowhere, "new.db", *options).misused(named)
    assert not (rowhaul.folder / "new.db").exists()


@pytest.mark.parametrize(
    "arguments", [(), ("transmogrify",), ("copy",), ("copy", "only.db")], ids=str
)
def test_missing_arguments_are_a_usage_error(rowhaul, arguments):
    result = rowhaul.run(*arguments)
    assert result.code == 2
    assert result.stderr


@pytest.mark.parametrize(
    "address",
    [
        "gopher://app:{password}@127.0.0.1:{port}/shop",
        "mysql://app:{password}@127.0.0.1:not-a-port/shop",
        "mysql://app:{password}@127.0.0.1:{port}/shop?ssl-mode=sideways",
        "notes.txt",
    ],
    ids=["scheme", "port", "parameter", "extension"],
)
def test_a_bad_address_is_a_usage_error(rowhaul, dead_port, address):
    rowhaul.copy(address.format(password=PASSWORD, port=dead_port), "new.db").misused()


def test_a_stray_address_is_not_echoed_with_its_password(rowhaul, dead_port):
    rowhaul.copy("a.db", "b.db", f"mysql://app:{PASSWORD}@127.0.0.1:{dead_port}/shop").misused()


@servers
@sides
def test_a_wrong_password(new_database, copy_with, engine):
    database = new_database(engine)
    result = copy_with(database.server.url(database.name, password="not-the-Pw"))
    assert_one_line(result, database.server.user)
    assert "not-the-Pw" not in result.stdout + result.stderr


@servers
@sides
def test_an_unreachable_port(copy_with, dead_port, engine):
    assert_one_line(copy_with(f"{engine}://app:{PASSWORD}@127.0.0.1:{dead_port}/shop"), "127.0.0.1")


@sides
def test_a_password_among_the_parameters_is_hidden_too(copy_with, dead_port):
    assert_one_line(copy_with(f"postgres://127.0.0.1:{dead_port}/shop?password={PASSWORD}"))


@servers
@sides
def test_an_unknown_database(server, copy_with, engine):
    assert_one_line(copy_with(server(engine).url("no_such_database")), "no_such_database")


@sources(SERVERS)
def test_no_right_to_read(copy, source, items):
    source.url = source.url_as("INSERT ON items")
    assert_one_line(copy.refused("-t", "items", naming=()), "items")


@targets(SERVERS)
def test_no_right_to_create(copy, target, items):
    target.create("other", "n integer")
    target.url = target.url_as("SELECT ON other")
    assert_one_line(copy.refused(naming=()), "items")


@targets(SERVERS)
def test_no_right_to_insert(copy, target, items):
    target.create("items", "id integer, region text, total integer")
    target.url = target.url_as("SELECT ON items")
    assert_one_line(copy.refused(naming=()), "items")


@sources()
def test_a_mistyped_table(copy, items):
    assert_one_line(copy.refused("-t", "itmes", naming=()), "itmes")


@sources()
def test_a_faulty_query_of_several_lines(copy, items):
    result = copy.refused("--query", "SELECT id\nFROM itmes\n", "--into", "t", naming=())
    assert_one_line(result, "itmes")


def test_a_mistyped_sqlite_source_creates_no_file(rowhaul):
    assert_one_line(rowhaul.copy("mistyped.db", "new.db"), "mistyped.db")
    assert list(rowhaul.folder.iterdir()) == []


@sides
def test_a_file_that_is_no_database_is_left_alone(rowhaul, copy_with):
    path = rowhaul.folder / "letter.db"
    path.write_text("Dear reader,\n" * 100)
    assert_one_line(copy_with(path), "letter.db")
    assert path.read_text() == "Dear reader,\n" * 100


def test_a_target_in_a_missing_folder(rowhaul, source, items):
    assert_one_line(rowhaul.copy(source, "absent/new.db"), "absent")


def test_without_json_an_error_leaves_standard_output_empty(rowhaul):
    result = rowhaul.run("copy", "mistyped.db", "new.db")
    assert (result.code, result.stdout) == (1, "")
    assert "mistyped.db" in result.error


@pytest.mark.parametrize("command", ["cursors", "leftovers"])
def test_upkeep_tells_the_kind_of_its_error(rowhaul, dead_port, command):
    result = rowhaul.run(command, f"postgres://etl@127.0.0.1:{dead_port}/shop", "--json").failed()
    assert result.report["error_kind"] == "transient"

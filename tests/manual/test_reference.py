"""The reference pages against `--help`, and the pages for contributors against the source."""

import functools
import re
import subprocess

from harness.runner import binary
from harness.servers import ROOT
from manual.examples import pages, text_of
from manual.page import follows

OPTION = r"(?<![\w-])--[a-z][a-z-]*"
#: Pages whose options are mostly those of other programs.
ABOUT_OTHERS = {"docs/architecture.md", "docs/benchmarks.md", "docs/install.md", "docs/spark.md"}


@functools.cache
def helps(*command):
    """The help of a command and of all below it, by name."""
    text = subprocess.check_output([binary(), *command, "--help"], text=True)
    listed = text.partition("SUBCOMMANDS:\n")[2].partition("\n\n")[0]
    found = {" ".join(command): text}
    for name in re.findall(r"^  (\w+)", listed, re.MULTILINE):
        found |= helps(*command, name)
    return found


def options_of(command):
    """Each option, with its description."""
    text = re.split(r"\nExamples?:", helps()[command])[0]
    found = re.findall(rf"^  (?:-\w,)? +({OPTION})(.*(?:\n {{20}}.*)*)", text, re.MULTILINE)
    return {name: " ".join(description.split()) for name, description in found}


def reference():
    left_out = ("README.md", "docs/guides/", "docs/benchmarks.md")
    return [text_of(path) for path in pages() if not path.startswith(left_out)]


def test_each_command_is_listed():
    commands = {name.split()[0] for name in helps() if name}
    assert len(commands) > 10
    assert {name for name in commands if f"`{name}`" not in text_of("docs/commands.md")} == set()


def test_each_option_is_documented_with_its_command():
    assert len(options_of("copy")) > 40
    missing = []
    for command in helps():
        name = command.partition(" ")[0]
        own = [text for text in reference() if re.search(rf"(rowhaul |`){name}\b", text)]
        for option in options_of(command):
            # What a command shares with copy is described once.
            texts = reference() if option in options_of("copy") else own
            if option not in re.findall(OPTION, "\n".join(texts)):
                missing.append(f"{command} {option}")
    assert missing == []


def test_each_documented_option_exists():
    known = {option for command in helps() for option in options_of(command)}
    for path in set(pages()) - ABOUT_OTHERS:
        spans = re.findall(r"(?<!`)`((?:--|rowhaul )[^`\n]*)`", text_of(path))
        assert set(re.findall(OPTION, " ".join(spans))) - known == set(), path


def test_defaults_are_those_of_the_help():
    lines = [line for text in reference() for line in text.splitlines()]
    defaults = {
        (option, found[1])
        for command in helps()
        for option, description in options_of(command).items()
        if (found := re.search(r"Default: (\d[\w.]*\w|\d|UTC|UTF-8)", description))
    }
    assert len(defaults) > 10
    for option, default in defaults:
        stated = [line for line in lines if re.search(rf"`{option}[ `]", line)]
        assert any(re.search(rf"\b{re.escape(default)}\b", line) for line in stated), option


@follows("docs/commands.md", shop="sqlite")
def test_commands(page):
    assert re.fullmatch(r"rowhaul \d+\.\d+\.\d+\n", page.run("--version").stdout)
    assert "--dry-run" in page.run("--help").stdout


@follows("docs/duckdb.md")
def test_duckdb(page):
    page.run("copy $SHOP shop.duckdb")
    page.run("--cursor updated_at")
    assert page.run("select").stdout.startswith("region,")
    page.run("copy shop.duckdb")
    assert page.arrived("orders")


@follows("docs/adding-a-connector.md", shop="sqlite")
def test_adding_a_connector(page):
    page.quotes("rowhaul_connector", "CMakeLists.txt")
    page.quotes("const Connector", "src/connectors/sqlite/connector.cpp")
    page.quotes("SqliteDialect", "src/connectors/sqlite/dialect.cpp")
    names = (
        "api/source",
        "api/target",
        "sql/database",
        "sql/connection",
        "sql/dialect",
        "sql/ddl_syntax",
    )
    headers = "".join(text_of(f"src/{name}.hpp") for name in names)
    required = set(re.findall(r"virtual [^;{(]*?(\w+)\([^;{]*= 0;", headers))
    assert len(required) > 25
    guide = text_of("docs/adding-a-connector.md")
    assert {name for name in required if f"`{name}`" not in guide} == set()


def test_paths_that_the_manual_names_exist():
    for path in pages():
        named = re.findall(r"`((?:src|tests|include|cmake|web|examples)/[a-z_./]*)`", text_of(path))
        assert [each for each in named if not (ROOT / each).exists()] == [], path


def test_the_architecture_has_each_folder():
    layers, tests = text_of("docs/architecture.md").split("## Tests")
    for parent, text in (("src", layers), ("tests", tests)):
        folders = {path.name for path in (ROOT / parent).glob("[a-z]*/")}
        assert {name for name in folders if not re.search(rf"`{name}[`/]", text)} == set()


def test_a_layer_links_only_those_above_it():
    rows = re.findall(r"^\| `(\w+)", text_of("docs/architecture.md").split("## Choices")[0], re.M)
    calls = re.findall(r"^rowhaul_layer\((\w+) ([^)]*)\)", text_of("CMakeLists.txt"), re.M)
    assert len(calls) > 8
    for layer, libraries in calls:
        linked = set(re.findall(r"rowhaul_(\w+)", libraries)) & set(rows)
        assert linked <= set(rows[: rows.index(layer)]), layer

"""The manual as a whole: no example goes untested, and no link or page is lost."""

import importlib
import os
import re
from pathlib import Path

import pytest

from harness.servers import ROOT
from manual.examples import FENCE, examples_of, matches, pages, parse, shaped_as, text_of
from manual.not_run import NOT_RUN, is_excused


def followed_pages():
    files = Path(__file__).parent.glob("test_*.py")
    modules = [importlib.import_module(f"manual.{file.stem}") for file in files]
    tests = [test for module in modules for test in vars(module).values()]
    return {test.follows for test in tests if hasattr(test, "follows")}


def prose_of(path):
    return FENCE.sub("", text_of(path))


def links_of(path):
    """Each link within the repository, as a path from its root and an anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(path)):
        file, _, anchor = link.partition("#")
        if "://" not in file:
            yield os.path.normpath(Path(path).parent / file) if file else path, anchor


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_page_with_examples_has_a_test():
    followed = followed_pages()
    examples = [each for path in pages() if path not in followed for each in examples_of(path)]
    untested = [str(each) for each in examples if not is_excused(each)]
    assert untested == [], "write a test with @follows, or give a reason in not_run.py"


def test_each_excuse_is_needed():
    for path, excuses in NOT_RUN.items():
        for words in excuses:
            assert any(words in each.text for each in examples_of(path)), (path, words)


def test_links_lead_somewhere():
    for path in pages():
        for file, anchor in links_of(path):
            assert (ROOT / file).exists(), f"{path} links to {file}"
            assert not anchor or anchor in anchors_of(file), f"{path} links to {file}#{anchor}"


def test_the_readme_lists_each_page():
    assert set(pages()[1:]) <= {file for file, _ in links_of("README.md")}


def test_blocks_are_split_into_commands():
    text = "x\n```console\n$ a \\\n  b\nout\n$ c\n```\n\n- y\n  ```sql\n  d;\n  ```\n"
    assert [(each.line, each.text, each.shown) for each in parse("p", text)] == [
        (3, "a \\\n  b", "out\n"),
        (6, "c", ""),
        (11, "d;\n", ""),
    ]
    with pytest.raises(AssertionError, match="not understood"):
        parse("p", "```sh title\na\n```\n")


def test_shown_output_must_be_the_real_one():
    assert matches("a  1\n...\nb ..., 0.1 s", "a 1\nx\ny\nb 22, 3.0 s\n")
    assert not matches("a 1", "a 1\nb 2\n")
    assert not matches("a ...", "a 1\nb 2\n")
    assert not matches("a 1\n...", "a 12\n")
    assert shaped_as({"a": [1], "t": 0}, {"a": [1], "t": 5, "b": 2}, ["t"]) == {"a": [1], "t": 0}
    assert shaped_as({"a": [1], "t": 0}, {"a": [2]}, ["t"]) == {"a": [2]}

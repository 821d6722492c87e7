"""The examples in the manual's Markdown."""

import re
import textwrap
from dataclasses import dataclass

from harness.servers import ROOT

FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
#: After "$ ", a command's lines up to the first that has no backslash at its end; then its output.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    """A fenced block, or one command of a `console` block."""

    page: str
    line: int
    language: str
    text: str
    shown: str = ""

    def __str__(self):
        return f"{self.page}:{self.line}: {self.text.splitlines()[0]}"


def pages():
    found = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    return [str(path.relative_to(ROOT)) for path in found]


def text_of(page):
    return (ROOT / page).read_text()


def parse(page, text):
    examples = []
    for fence in FENCE.finditer(text):
        line = text.count("\n", 0, fence.start(3)) + 1
        language, body = fence[2], textwrap.dedent(fence[3])
        if language != "console":
            examples.append(Example(page, line, language, body))
            continue
        assert body.startswith("$ "), f"{page}:{line}: a console block starts with a command"
        for command in COMMAND.finditer(body):
            place = line + body.count("\n", 0, command.start())
            examples.append(Example(page, place, language, command[1], command[2]))
    stray = re.search(r"^\s*(```|~~~).*", FENCE.sub("", text), re.MULTILINE)
    assert not stray, f"{page} has a fence that is not understood: {stray[0]}"
    return examples


def examples_of(page):
    return parse(page, text_of(page))


def plain(output):
    """Without what differs from run to run: times, and the widths of columns."""
    lines = [" ".join(line.split()) for line in output.strip().splitlines()]
    return re.sub(r"\b\d+\.\d s\b", "0.0 s", "\n".join(lines))


def matches(shown, output):
    """`...` stands for any text within a line. Alone on a line, it stands for any lines."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*") + r"\n"
        for line in plain(shown).splitlines()
    )
    return bool(re.fullmatch(pattern, plain(output) + "\n"))


def shaped_as(shown, actual, varying=()):
    """The parts of the JSON `actual` that `shown` has, so that the two can be compared."""
    if isinstance(shown, dict) and isinstance(actual, dict):
        return {
            key: shown[key] if key in varying else shaped_as(shown[key], actual[key], varying)
            for key in shown
            if key in actual
        }
    if isinstance(shown, list) and isinstance(actual, list) and len(shown) == len(actual):
        return [shaped_as(*pair, varying) for pair in zip(shown, actual, strict=True)]
    if isinstance(shown, str) and isinstance(actual, str) and matches(shown, actual):
        return shown
    return actual

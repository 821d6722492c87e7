"""Follows one page of the manual as a reader would, in a folder and on databases of its own.

An example is picked by words that it holds: the first such one that has not had its turn.
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.runner import RUN_SECONDS, Result, binary, wait_until
from harness.servers import PASSWORD, ROOT
from manual.examples import examples_of, matches, plain, shaped_as
from manual.not_run import is_excused
from manual.shop import TABLES

SERVER = re.compile(r"(\w+)://(\w+(?::([^@\s]+))?@)?(db1|db2)/\w+")
HOST = re.compile(r"\w://(?:[^@/\s]*@)?([^:/\s\"']+)|\bServer=([^;]+)")


def follows(path, shop="mysql"):
    """Marks the one test of a page. `shop` is the engine behind $SHOP."""

    def mark(test):
        test.follows = path
        return pytest.mark.parametrize("page", [(path, shop)], indirect=True, ids=[path])(test)

    return mark


class Page:
    def __init__(self, path, rowhaul, shop, warehouse):
        self.rowhaul, self.folder = rowhaul, rowhaul.folder
        self.shop, self.warehouse = shop, warehouse
        self.examples = [each for each in examples_of(path) if not is_excused(each)]
        self.waiting = list(self.examples)
        self.started = {}
        #: Further text of the examples, and what it stands for here.
        self.stand_ins = {}
        folders = [binary().parent, Path(sys.executable).parent, rowhaul.environment["PATH"]]
        self.environment = rowhaul.environment | {
            "PATH": os.pathsep.join(map(str, folders)),
            "PWD": str(self.folder),
            "SHOP": shop.url,
            "WAREHOUSE": warehouse.url,
        }

    def take(self, words, *languages):
        fitting = [each for each in self.waiting if each.language in languages or not languages]
        found = [each for each in fitting if words in each.text]
        assert found, f"no example is left that holds {words!r}"
        self.waiting.remove(found[0])
        return found[0]

    def local(self, text):
        """With this test's servers in place of the hosts: db1 is the shop, db2 the warehouse."""

        def address(found):
            scheme, user, password, host = found.groups()
            database = self.shop if host == "db1" else self.warehouse
            assert scheme.startswith(database.engine), f"{host} is {database.engine}"
            url = database.url.replace(PASSWORD, password or PASSWORD)
            return url if user else re.sub(r"//.*@", "//", url)

        for words, stand_in in self.stand_ins.items():
            text = text.replace(words, stand_in)
        text = SERVER.sub(address, text)
        hosts = {"".join(found) for found in HOST.findall(text)}
        assert hosts <= {"127.0.0.1"}, f"add {hosts} to page.stand_ins"
        return text

    # Commands.

    def spawn(self, script, **streams):
        return subprocess.Popen(
            ["bash", "-a", "-o", "pipefail", "-c", self.local(script)],
            cwd=self.environment["PWD"],
            env=self.environment,
            text=True,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            **streams,
        )

    def shell(self, command, code=0):
        """Runs any command. Its variables and its folder carry over to the next."""
        state = self.folder / ".environment"
        script = f"{command}\nset -- $?; env -0 > '{state}'; exit $1"
        process = self.spawn(script, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.started[process] = None
        stdout, stderr = process.communicate(timeout=RUN_SECONDS)
        assert process.returncode == code, f"{command}\nexit {process.returncode}: {stdout}{stderr}"
        self.environment = dict(pair.split("=", 1) for pair in state.read_text().split("\0")[:-1])
        return Result(code, stdout, stderr)

    def compare(self, example, output):
        if example.shown and not matches(self.local(example.shown), output):
            assert plain(output) == plain(self.local(example.shown)), example

    def run(self, words, code=0):
        """Runs a command. What the page shows under it must be its output and its error."""
        example = self.take(words, "console")
        result = self.shell(example.text, code)
        errors = re.findall(r"^rowhaul: .*\n", result.stderr, re.MULTILINE)
        self.compare(example, result.stdout + "".join(errors))
        return result

    def again(self, words, code=0):
        """Runs a command once more, whatever it prints."""
        return self.shell(next(each.text for each in self.examples if words in each.text), code)

    def start(self, words):
        """Starts a command that runs until it is stopped."""
        example = self.take(words, "console")
        log = self.folder / f".output{len(self.started)}"
        with log.open("w") as output:
            process = self.spawn(example.text, stdout=output, stderr=output)
        self.started[process] = (example, log)
        return process

    def output_of(self, process):
        return self.started[process][1].read_text()

    def stop(self, process, code, how=signal.SIGINT):
        if process.poll() is None:
            os.killpg(process.pid, how)
        assert process.wait(RUN_SECONDS) == code, self.output_of(process)
        self.compare(self.started[process][0], self.output_of(process))

    def close(self):
        for process in self.started:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.communicate()

    # Other languages.

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.local(text))
        return path

    def save(self, words, name, before="", after=""):
        """Writes a block to a file, for a command to use."""
        example = self.take(words, "yaml", "js", "json", "python", "ini", "csv")
        return self.write(name, before + example.text + after)

    def sql(self, words, database):
        """Statements end with a semicolon. In a block with $$, they are a blank line apart."""
        text = self.local(self.take(words, "sql").text)
        database.run(*filter(str.strip, re.split(r";\n\n" if "$$" in text else r";\n", text)))

    def python(self, *words, before="", after=""):
        """Runs blocks as one program."""
        blocks = [self.take(each, "python").text for each in words]
        program = self.write(".example.py", "\n".join([before, *blocks, after]))
        return self.shell(f"python '{program}'")

    def json(self, words, actual, varying=()):
        """All that a block shows is in `actual`. Keys in `varying` may have any value."""
        shown = json.loads(self.local(self.take(words, "json").text))
        assert shaped_as(shown, actual, varying) == shown

    def text(self, words, actual):
        example = self.take(words, "text")
        if not matches(self.local(example.text), actual):
            assert plain(actual) == plain(self.local(example.text)), example

    def quotes(self, words, path):
        """A block is an excerpt of a file that is compiled."""
        example = self.take(words, "cpp", "cmake")
        source = (ROOT / path).read_text()
        assert matches(f"...\n{example.text}...", source), f"{example} is not in {path}"

    # Reading results back.

    def arrived(self, *tables):
        """The warehouse's tables are the shop's."""
        return all(self.warehouse.rows(table) == self.shop.rows(table) for table in tables)

    def await_arrival(self, process):
        """Waits until a started sync has brought the whole shop over."""

        def is_current():
            assert process.poll() is None, self.output_of(process)
            return set(TABLES) <= set(self.warehouse.tables()) and self.arrived(*TABLES)

        wait_until(is_current)

    def empty_warehouse(self):
        self.warehouse.run("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")

"""The completions, in the real shells."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness.runner import binary

SETUP = {
    "bash": "bind 'set completion-query-items 0'; source <(rowhaul completions bash)",
    "zsh": "autoload compinit; compinit -uD; source <(rowhaul completions zsh)",
    "zsh-fpath": "rowhaul completions zsh >~/_rowhaul; fpath+=(~); autoload compinit; compinit -uD",
}
SHELLS = [*SETUP, "fish"]


class Terminal:
    """An interactive shell, at which a line is typed and Tab is pressed."""

    def __init__(self, shell, **place):
        self.keys, screen = pty.openpty()
        command = ["bash", "--norc", "--noprofile"] if shell == "bash" else ["zsh", "-f"]
        streams = {"stdin": screen, "stdout": screen, "stderr": screen}
        self.process = subprocess.Popen(["setsid", "-c", *command], **streams, **place)
        os.close(screen)
        self.type(f"PS1=READY; stty rows 500 cols 200; {SETUP[shell]}\n")

    def type(self, text):
        # Ctrl-U clears the line. The answer differs from its command, so it marks the end.
        os.write(self.keys, f"{text}\x15echo $((6 * 7))done\n".encode())
        shown = b""
        # Only at the next prompt does the shell read keys one by one again.
        while not re.search(rb"42done.*READY", shown, re.S):
            assert select.select([self.keys], [], [], 30)[0], shown
            shown += os.read(self.keys, 65536)
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|[\a\b]", "", shown.decode())

    def offers(self, line):
        # Readline and zle list the offers, unchosen, for these keys.
        return self.type(f"{line}\x1b?" if self.process.args[2] == "bash" else f"{line}\x04")

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.keys)


@pytest.fixture(params=SHELLS)
def offered(request, tmp_path):
    """Gives the words that the shell shows for an unfinished line."""
    (tmp_path / "orders.csv").touch()
    path = f"{binary().parent}:{os.environ['PATH']}"
    variables = {"PATH": path, "HOME": str(tmp_path), "TERM": "vt100", "LANG": "C.UTF-8"}
    place = {"cwd": tmp_path, "env": variables}
    if request.param == "fish":
        script = "rowhaul completions fish | source; complete -C $argv[1]"
        command = ["fish", "--no-config", "-c", script, "--"]
        yield lambda line: words(subprocess.check_output([*command, line], text=True, **place))
    else:
        terminal = Terminal(request.param, **place)
        yield lambda line: words(terminal.offers(line))
        terminal.close()


def words(text):
    return set(re.findall(r"[\w.-]+", text))


def listed(rowhaul, pattern, *command):
    return set(re.findall(pattern, rowhaul.run(*command, "--help").stdout, re.M))


def test_every_command_and_option_of_the_help_is_offered(rowhaul, offered):
    waiting, seen = [[]], 0
    while waiting:
        command = waiting.pop()
        line = " ".join(["rowhaul", *command, ""])
        steps = listed(rowhaul, r"^  ([a-z]+)  +[A-Z]", *command)
        assert steps <= offered(line)
        options = listed(rowhaul, r"^(?:  -\w, +| {10})(--[a-z-]+)", *command)
        assert "--help" in options
        assert options <= offered(line + "--")
        waiting += [[*command, step] for step in steps]
        seen += 1
    assert seen > 12


def test_values_and_files_are_offered_where_they_belong(offered):
    for line in ("rowhaul copy a b --mode ", "rowhaul copy a b --mode="):
        assert {"append", "upsert", "replace"} <= offered(line)
        assert "orders.csv" not in offered(line)
    assert {"bash", "zsh", "fish"} <= offered("rowhaul completions ")
    assert "orders.csv" in offered("rowhaul copy ord")
    assert "orders.csv" in offered("rowhaul copy a b --rejects ord")
    assert "orders.csv" in offered("rowhaul run -f ord")
    assert "orders.csv" not in offered("rowhaul copy a b --jobs ")
    assert "--repair" not in offered("rowhaul copy verify --")


def test_another_shell_is_refused(rowhaul):
    rowhaul.run("completions", "csh", "--json").misused("bash, zsh and fish")

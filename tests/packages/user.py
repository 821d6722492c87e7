"""Someone who has installed a package, on a machine with no checkout and no toolchain."""

import os
import re
import shlex
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet

from cli.test_tls import CIPHER, address
from harness.odbc import through_odbc
from harness.servers import ROOT, TOOLCHAIN
from serve.server import Server

VERSION = re.search(r"project\(rowhaul VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
PYTHONS = {
    version: (TOOLCHAIN / f"python{version.replace('.', '')}").resolve()
    for version in ("3.11", "3.13")
}
COLUMNS = "id integer PRIMARY KEY, name varchar(20), price decimal(12,2)"
ROWS = [(1, "Žofie 🙂", Decimal("1234567890.12")), (2, None, Decimal("-0.01"))]
COMPLETIONS = [
    "share/bash-completion/completions/rowhaul",
    "share/zsh/site-functions/_rowhaul",
    "share/fish/vendor_completions.d/rowhaul.fish",
]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1500, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-5000:]
    return done.stdout


def built(pattern):
    found = list((ROOT / "dist").glob(pattern))
    assert len(found) == 1, f"expected one dist/{pattern}: run ./dev package"
    return found[0]


def nothing_activated():
    """This process's variables, which say how to reach the registries, less those of `./dev`."""
    folders = os.environ["PATH"].split(":")
    kept = [one for one in folders if not Path(one).is_relative_to(TOOLCHAIN.resolve())]
    dropped = ("CONDA_PREFIX", "CCACHE_BASEDIR", "PYTHONPATH")
    variables = {name: text for name, text in os.environ.items() if name not in dropped}
    return variables | {"PATH": ":".join(kept)}


class User:
    def __init__(self, rowhaul, monkeypatch, authority, secured, new_database):
        self.rowhaul, self.monkeypatch, self.authority = rowhaul, monkeypatch, authority
        self.secured, self.new_database = secured, new_database
        self.folder = rowhaul.folder
        self.sandbox = [shutil.which("bwrap"), "--die-with-parent", "--dev-bind", "/", "/"]
        self.sandbox += ["--tmpfs", ROOT, "--tmpfs", TOOLCHAIN.resolve()]
        for python in PYTHONS.values():
            self.sandbox += ["--ro-bind", python, python]
        rowhaul.environment["PATH"] = "/usr/bin:/bin"
        self.run("test", "!", "-e", ROOT / "dev", "-a", "!", "-e", TOOLCHAIN.resolve() / "main")

    def run(self, *command):
        return run(*self.sandbox, *command, cwd=self.folder, env=self.rowhaul.environment)

    def use(self, program, *mounts):
        """From now on the harness runs this program."""
        script = self.folder / "sandboxed"
        words = map(str, [*self.sandbox, *mounts, program])
        script.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        script.chmod(0o755)
        self.monkeypatch.setenv("ROWHAUL_BINARY", str(script))

    def new_venv(self, version):
        # The name tries the launcher's search.
        venv = self.folder / "my [venv]"
        run(PYTHONS[version] / "bin/python", "-m", "venv", venv)
        return venv

    def pip(self, venv, *arguments):
        command = [venv / "bin/python", "-m", "pip", "install", "--no-compile", *arguments]
        run(*command, env=nothing_activated(), cwd=self.folder)

    def with_tls(self, database):
        return address(database, "verify_identity", self.authority.certificate)

    def tries_the_program(self, prefix):
        self.use(prefix / "bin/rowhaul")
        assert self.rowhaul.run("--version").stdout == f"rowhaul {VERSION}\n"
        assert all("rowhaul" in (prefix / file).read_text() for file in COMPLETIONS)
        self.copies_over_tls_and_parquet()
        self.loads_latin_1_through_odbc()
        self.opens_the_dashboard()

    def copies_over_tls_and_parquet(self):
        postgres, mysql = self.secured("postgres"), self.secured("mysql")
        # Connector/C loads this from a file of its own.
        plugin = mysql.value(
            "SELECT plugin FROM mysql.user WHERE concat(user, '@', host) = current_user()"
        )
        assert plugin == "caching_sha2_password"
        postgres.create("items", COLUMNS, ROWS)
        self.rowhaul.copy(self.with_tls(postgres), self.with_tls(mysql)).ok()
        assert mysql.rows("items") == ROWS
        for database in (postgres, mysql):
            result = self.rowhaul.run("select", self.with_tls(database), CIPHER[database.engine])
            assert "TLS_" in result.stdout, result.stderr

        file = self.folder / "again.parquet"
        self.rowhaul.copy(self.with_tls(mysql), file).ok()
        assert [tuple(row.values()) for row in pyarrow.parquet.read_table(file).to_pylist()] == ROWS
        self.rowhaul.copy(file, self.with_tls(postgres)).ok()
        assert postgres.rows("again") == ROWS

    def loads_latin_1_through_odbc(self):
        """The system's drivers bring their own libpq, Connector/C, SQLite and OpenSSL."""
        file = self.folder / "old.csv"
        file.write_bytes("id,name\n1,Zoë €\n".encode("iso-8859-15"))
        for engine in ("postgres", "mariadb", "sqlite"):
            target = self.new_database(engine)
            self.rowhaul.copy(file, through_odbc(target.url), "--encoding=iso-8859-15").ok()
            assert target.rows("old") == [(1, "Zoë €")]

    def opens_the_dashboard(self):
        server = Server(self.rowhaul)
        server.write("loads: {one: {from: a, to: b}}", a="a.db", b="b.db")
        server.start("--time-zone", "Europe/Berlin")
        assert 'src="/app.js"' in server.call("GET", "/").text
        assert "/api/" in server.call("GET", "/app.js").text
        assert '"one"' in server.call("GET", "/api/project").text

    def trusts_the_systems_authorities(self, prefix):
        """Where Debian keeps them, and where Red Hat does."""
        certificate = self.authority.certificate
        digest = run("openssl", "x509", "-hash", "-noout", "-in", certificate).strip()
        postgres = address(self.secured("postgres"), "verify_identity", "system")
        mysql = address(self.secured("mysql"), "verify_identity")
        for place in (None, f"/etc/ssl/certs/{digest}.0", "/etc/pki/tls/cert.pem"):
            mounts = ["--tmpfs", "/etc", "--ro-bind", "/etc/passwd", "/etc/passwd"]
            mounts += ["--ro-bind", certificate, place] if place else []
            self.use(prefix / "bin/rowhaul", *mounts)
            for url in (postgres, mysql):
                result = self.rowhaul.run("select", url, "SELECT 1")
                assert (result.code == 0) if place else ("certificate" in result.error), result

    def tries_python(self, prefix, *orders):
        python = prefix / "bin/python"
        assert self.run(python, "-m", "rowhaul", "--version") == f"rowhaul {VERSION}\n"
        postgres = self.secured("postgres")
        postgres.create("items", COLUMNS, ROWS)
        script = shutil.copy(Path(__file__).with_name("neighbours.py"), self.folder)
        for order in orders:
            mysql = self.secured("mysql")
            printed = self.run(python, script, order, *map(self.with_tls, (postgres, mysql)))
            assert printed.splitlines() == [VERSION, *[repr(ROWS)] * 3]
            assert mysql.rows("items") == ROWS

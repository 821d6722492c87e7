"""Each package of dist/, and each way to install from source, as its user meets it."""

import os
import shutil

import pytest

from harness.runner import binary
from harness.servers import ROOT
from packages.user import VERSION, built, nothing_activated, run

ORDERS = (
    "rowhaul",
    "pyarrow.parquet,psycopg,ssl,sqlite3",
    "libstdc++.so.6,libssl.so.3,libpq.so.5,libsqlite3.so.0",
)
PSYCOPG = "psycopg[binary]==3.3.3"


# Arrow of another version than the bundled one, and of the same.
@pytest.mark.parametrize(("python", "pyarrow"), [("3.11", "21.0.0"), ("3.13", "25.0.0")])
def test_the_wheel(user, python, pyarrow):
    venv = user.new_venv(python)
    user.pip(venv, "--no-index", built("*.whl"))
    user.tries_the_program(venv)
    user.trusts_the_systems_authorities(venv)
    user.pip(venv, f"pyarrow=={pyarrow}", PSYCOPG)
    user.tries_python(venv, *ORDERS)


def test_the_wheels_command_finds_its_package(user, tmp_path):
    user.pip(user.new_venv("3.13"), "--target", tmp_path / "target", built("*.whl"))
    command = tmp_path / "target/bin/rowhaul"
    (tmp_path / "link").symlink_to(command)
    assert user.run(tmp_path / "link", "--version") == f"rowhaul {VERSION}\n"
    user.use(shutil.copy(command, tmp_path / "copy"))
    assert "link to this command" in user.rowhaul.run("--version").error


def test_pip_builds_from_git_with_nothing_activated(user, tmp_path):
    repository = tmp_path / "repository"
    # The files as they are now, committed or not.
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", repository)
    run(*git, f"--git-dir={repository}/.git", "add", "-A", cwd=ROOT)
    run(*git, "commit", "-m", "All", cwd=repository)

    venv = user.new_venv("3.11")
    user.pip(venv, f"git+{repository.as_uri()}", "pyarrow==21.0.0", PSYCOPG)
    shutil.rmtree(repository)
    user.tries_the_program(venv)
    user.tries_python(venv, "rowhaul")


def test_the_conda_package(user, tmp_path):
    prefix = tmp_path / "environment"
    installer = os.environ.get("ROWHAUL_TEST_INSTALLER", "micromamba")
    channels = ["--override-channels", "-c", built("conda").as_uri(), "-c", "conda-forge"]
    # A later Python than the one it was built with.
    packages = ["rowhaul", "python=3.13", "pyarrow-core", "libparquet", "pip"]
    run(installer, "create", "-y", "-p", prefix, *channels, *packages, env=nothing_activated())
    user.tries_the_program(prefix)
    user.pip(prefix, PSYCOPG)
    user.tries_python(prefix, "rowhaul")


def test_the_archive(user, tmp_path):
    run("tar", "-xf", built("*.tar.gz"), "-C", tmp_path)
    (prefix,) = tmp_path.glob(f"rowhaul-{VERSION}-linux-*")
    user.tries_the_program(prefix)


def test_cmake_installs_again_over_its_own_files_and_they_can_move(user, tmp_path):
    for _ in range(2):
        run("cmake", "--install", binary().parent.parent, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    user.tries_the_program(prefix)
    assert (prefix / "share/doc/rowhaul/licenses/unixodbc/COPYING").is_file()

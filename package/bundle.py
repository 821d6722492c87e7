"""Makes an installed rowhaul independent of the toolchain, by copying in the libraries it needs.

`cmake --install` runs this with the toolchain's Python:

    bundle.py PREFIX NOTICES_FOLDER

auditwheel does not do this job: it leaves libstdc++ to the system, renames no symbols, and knows
nothing of plugins or of the paths that conda writes into libraries.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from notices import LESSER_GPL, Environment, LicenceError, write_notices

TOOLCHAIN = Path(sys.prefix).resolve()
#: What every Linux with glibc has. A second libgcc_s would be a second unwinder in the process.
SYSTEM = (
    "ld-linux",
    "libc.",
    "libdl.",
    "libm.",
    "libpthread.",
    "libresolv.",
    "librt.",
    "libgcc_s.",
)
#: The defaults that conda points into the toolchain, and where they point in the bundle.
PATHS = {
    # OpenSSL trusts both: Red Hat and its kin keep the file, the other systems the folder.
    "/ssl/cert.pem": "/etc/pki/tls/cert.pem",
    "/ssl/certs": "/etc/ssl/certs",
    # Of libpq's pg_service.conf.
    "/etc": "/etc",
    # The loader expands this when Connector/C opens a plugin.
    "/lib/mariadb/plugin": "$ORIGIN/mariadb",
}
#: For all other paths. The system's openssl.cnf and plugins are made for other builds, and a path
#: that someone could create would let them supply code.
NOWHERE = b"/dev/null"


def tool(name: str, *arguments: str | Path, given: str = "") -> str:
    return subprocess.check_output([TOOLCHAIN / "bin" / name, *arguments], input=given, text=True)


def needs(file: Path) -> list[str]:
    names = tool("patchelf", "--print-needed", file).split()
    return [name for name in names if not name.startswith(SYSTEM)]


def find_library(name: str) -> Path:
    for folder in ("lib", "lib/mariadb"):
        if (file := TOOLCHAIN / folder / name).exists():
            return file
    sys.exit(f"bundle.py: {name} is needed, but is not in {TOOLCHAIN}")


def libraries_of(files: list[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    waiting = list(files)
    while waiting:
        for name in set(needs(waiting.pop())) - found.keys():
            found[name] = find_library(name)
            waiting.append(found[name])
    return found


def own_name(name: str) -> str:
    """A soname that no other copy of the library in the process has."""
    return name.replace(".so", "-rowhaul.so", 1)


def symbols(files: list[Path]) -> list[tuple[str, str, str]]:
    """The name, version and `nm` type of each dynamic symbol."""
    listing = tool("nm", "--dynamic", "--portability", *files)
    return re.findall(r"^([^ @\n]+)@*(\S*) (\w) ", listing, re.MULTILINE)


def private_symbols(libraries: list[Path], ours: list[Path]) -> set[str]:
    """Those to rename.

    A soname of its own does not keep a library apart. The loader prefers the symbols of a libpq or
    OpenSSL that is global in the process, gives ours to ODBC drivers, and merges C++'s unique
    symbols even with those of pyarrow's Arrow. Libraries under the LGPL keep their interface.
    """
    environment = Environment(TOOLCHAIN)
    lesser = [file for file in libraries if environment.owner(file).licence in LESSER_GPL]
    found = symbols(libraries)
    private = {name for name, _, kind in found if kind not in "UwvA"}
    private |= {name for name, _, kind in symbols(ours) if kind in "WVu" and name.startswith("_Z")}
    private -= {name for name, version, _ in found if version.startswith(("GLIBC_", "GCC_"))}
    return private - {name for name, _, kind in symbols(lesser) if kind not in "Uwv"}


def relocated(found: re.Match[bytes]) -> bytes:
    """A C string may grow into the zeros that are left of conda's own, much longer prefix."""
    prefix, old, room = os.fsencode(TOOLCHAIN), found[1], len(found[0])
    known = PATHS.get(os.fsdecode(old.removeprefix(prefix)))
    new = known.encode() if known else old.replace(prefix, NOWHERE)
    if len(new) >= room:
        sys.exit(f"bundle.py: there is no room for {new!r} in place of {old!r}")
    return new.ljust(room, b"\0")


def copy_library(source: Path, copy: Path) -> Path:
    copy.parent.mkdir(parents=True, exist_ok=True)
    tool("strip", "--strip-unneeded", source, "-o", copy)
    paths = b"(" + re.escape(os.fsencode(TOOLCHAIN)) + rb"[^\0]*)\0+"
    copy.write_bytes(re.sub(paths, relocated, copy.read_bytes()))
    return copy


def relink(file: Path, private: set[str], folders: list[Path], *options: str) -> None:
    """Gives `file` the new names of libraries and symbols, and `folders` as its run path."""
    if names := sorted(private & {name for name, _, _ in symbols([file])}):
        renames = "".join(f"{name} rowhaul_{name}\n" for name in names)
        tool("patchelf", "--rename-dynamic-symbols", "/dev/stdin", file, given=renames)
    needed = [word for name in needs(file) for word in ("--replace-needed", name, own_name(name))]
    if needed or options:
        tool("patchelf", *needed, *options, file)
    path = ":".join(f"$ORIGIN/{os.path.relpath(folder, file.parent)}" for folder in folders)
    tool("patchelf", "--set-rpath", path, file)


def bundle(prefix: Path, notices: Path) -> None:
    ours = [
        prefix / "bin/rowhaul",
        *prefix.glob("lib/librowhaul_*.so"),
        *prefix.glob("_native.*so"),
    ]
    # Connector/C loads these to sign in. remote_io would let it read files from URLs.
    plugins = [file for file in TOOLCHAIN.glob("lib/mariadb/plugin/*") if file.stem != "remote_io"]
    libraries = libraries_of(ours + plugins)
    write_notices(TOOLCHAIN, [*libraries.values(), *plugins], notices)

    shared = prefix / "lib/rowhaul/shared"
    if shared.exists():
        shutil.rmtree(shared)
    private = private_symbols(list(libraries.values()), ours)
    for name, source in libraries.items():
        copy = copy_library(source, shared / own_name(name))
        relink(copy, private, [shared], "--set-soname", copy.name)
    for source in plugins:
        relink(copy_library(source, shared / "mariadb" / source.name), private, [shared])
    for file in ours:
        relink(file, private, [shared, prefix / "lib"])


if __name__ == "__main__":
    try:
        bundle(Path(sys.argv[1]), Path(sys.argv[2]))
    except LicenceError as error:
        sys.exit(f"bundle.py: {error}")
